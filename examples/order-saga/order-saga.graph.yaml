# A saga: when a step fails, the steps so far are undone in reverse order. The one
# that failed is undone too, since a timeout does not say whether it took effect.
# So each undo accepts a 404: there was nothing to undo.
name: order-saga
description: Reserves, charges and ships an order, or undoes all that it did.

inputs:
  order: string
  items: {type: array, items: string, minItems: 1}
  cents: {type: integer, minimum: 1}
  api: {type: string, default: "http://127.0.0.1:8099"}

state:
  outcome: {type: string, enum: [shipped, cancelled]}
  reason: {type: string, default: ""}

defaults:
  timeout: 10s
  retry: {max_attempts: 3}

rules:
  - name: Nothing ships unpaid
    for: [ship]
    after: [charge]
  - name: A retry never charges twice
    for: node.method == "POST" and node.attempts > 1
    require: node.idempotent

x-undo: &undo
  retry: {max_attempts: 8, max_delay: 5m} # an undo is worth more patience
  fallback: dead_letter # go on with the others; `graphc repair` tries this one again

start: reserve

nodes:
  reserve:
    http:
      method: PUT
      url: ${{ inputs.api }}/orders/${{ inputs.order }}/reservation
      json: ${{ inputs.items }}
    next: charge
    fallback: not_reserved

  charge:
    http:
      url: ${{ inputs.api }}/orders/${{ inputs.order }}/payment
      headers:
        Idempotency-Key: ${{ node.key }} # the same on a retry or a resume, so the card is charged once
      json:
        cents: ${{ inputs.cents }}
    next: ship
    fallback:
      - when: error.status == 402 # declined: certainly nothing to refund
        to: declined
      - else: not_charged

  ship:
    http:
      method: PUT
      url: ${{ inputs.api }}/orders/${{ inputs.order }}/shipment
      json: ${{ inputs.items }}
    set:
      outcome: shipped
    next: end
    fallback: not_shipped

  # A repair starts again from the first node of a chain of failures. These four
  # succeed, and so end the chain: a repair retries an undo, and never ships an
  # order that has been refunded.

  not_reserved:
    set:
      reason: not reserved (${{ error.code }})
    next: release

  declined:
    set:
      reason: card declined
    next: release

  not_charged:
    set:
      reason: payment failed (${{ error.code }})
    next: refund

  not_shipped:
    set:
      reason: shipping failed (${{ error.code }})
    next: recall

  recall:
    <<: *undo
    http:
      method: DELETE
      url: ${{ inputs.api }}/orders/${{ inputs.order }}/shipment
      ok: [404]
    next: refund

  refund:
    <<: *undo
    http:
      method: DELETE
      url: ${{ inputs.api }}/orders/${{ inputs.order }}/payment
      ok: [404]
    next: release

  release:
    <<: *undo
    http:
      method: DELETE
      url: ${{ inputs.api }}/orders/${{ inputs.order }}/reservation
      ok: [404]
    next: cancelled

  cancelled:
    set:
      outcome: cancelled
    next: end

outputs:
  outcome: ${{ state.outcome }}
  reason: ${{ state.reason }}
  not_undone: ${{ map(state.dead_letters, .source) }}
