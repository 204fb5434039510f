# Change anything: the diagram follows, and mistakes are marked.
# Try misspelling a node's name. Then open Run, and approve the refund.
# To start afresh, pick "Your own graph" above.
name: refund
description: Finds an order, and asks a person before it is refunded.

inputs:
  order: string
  shop: {type: string, default: "https://shop.example"}

start: find_order

nodes:
  find_order:
    http:
      url: ${{ inputs.shop }}/orders/${{ inputs.order }}
    retry: {max_attempts: 3, delay: 200ms}
    next: approve
    fallback: search_archive # when every attempt has failed

  search_archive:
    http:
      url: ${{ inputs.shop }}/archive/${{ inputs.order }}
    next: approve

  approve:
    interrupt: # the run waits here for a person
      message: Refund order ${{ inputs.order }}?
    returns:
      type: object
      properties: {approved: boolean}
      required: [approved]
    next:
      - when: result.approved
        to: pay_back
      - else: end

  pay_back:
    http:
      url: ${{ inputs.shop }}/refunds
      json: {order: "${{ inputs.order }}"}
    next: end
