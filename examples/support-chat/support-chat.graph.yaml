# Each message of the customer is one run. The thread carries the conversation, and
# which assistant has it. A large refund waits for a person.
name: support-chat
description: Two assistants share a chat, and hand it over to each other.

inputs:
  customer: string
  text: string
  api: {type: string, default: "http://127.0.0.1:8099"}

thread:
  id: ${{ inputs.customer }}
  keys: [messages, desk]

state:
  messages: {type: array, reducer: append, keep: 200}
  desk: {type: string, enum: [front, billing], default: front}
  handovers: {type: integer, reducer: sum}
  reply: {type: string, default: ""}

providers:
  local:
    base_url: ${{ inputs.api }}/v1

tools:
  get_order:
    description: Get the status and price of one of the customer's orders.
    parameters:
      type: object
      properties:
        number: &number {type: string, pattern: "^[0-9]{6}$"}
      required: [number]
    timeout: 10s
    http:
      url: ${{ inputs.api }}/customers/${{ inputs.customer }}/orders/${{ args.number }}
  refund:
    description: Pay back all or part of an order.
    parameters:
      type: object
      properties:
        number: *number
        amount: {type: number, minimum: 0}
      required: [number, amount]
    approve: args.amount > 50
    timeout: 10s
    http:
      url: ${{ inputs.api }}/customers/${{ inputs.customer }}/refunds
      headers:
        Idempotency-Key: ${{ node.key }} # a call that a crash cut off pays only once
      json: ${{ args }}
  to_billing:
    description: Hand the chat to the billing assistant, for refunds and invoices.
    exit: true
  to_front:
    description: Hand the chat back, for anything that is not about money.
    exit: true

start: listen

nodes:
  listen:
    set:
      messages: [{role: user, content: "${{ inputs.text }}"}]
    next: route

  route:
    next:
      - when: state.handovers > 2 # they are passing the customer to and fro
        to: apologise
      - when: state.desk == "billing"
        to: billing
      - else: front

  front:
    llm:
      model: local/small
      system: You are the front desk of an online shop. State only what a tool has told you.
      messages: ${{ state.messages }}
      tools: [get_order, to_billing]
    timeout: 60s
    set:
      messages: ${{ meta.messages }}
      reply: ${{ result }}
      desk: '${{ meta.exit == nil ? "front" : "billing" }}'
      handovers: "${{ meta.exit == nil ? 0 : 1 }}"
    next:
      - when: meta.exit == "to_billing"
        to: route
      - else: end
    fallback: apologise

  billing:
    llm:
      model: local/large
      system: You handle the refunds of an online shop. Look the order up first. If a refund is refused, say why.
      messages: ${{ state.messages }}
      tools: [get_order, refund, to_front]
    timeout: 60s
    set:
      messages: ${{ meta.messages }}
      reply: ${{ result }}
      desk: '${{ meta.exit == nil ? "billing" : "front" }}'
      handovers: "${{ meta.exit == nil ? 0 : 1 }}"
    next:
      - when: meta.exit == "to_front"
        to: route
      - else: end
    fallback: apologise

  apologise:
    set:
      # The turns of a model that failed are kept, so that the next one knows of a refund that was paid.
      messages: '${{ concat(error?.messages ?? [], [{role: "assistant", content: "Sorry, I cannot help just now."}]) }}'
      reply: Sorry, I cannot help just now.
    next: end

outputs:
  reply: ${{ state.reply }}
  desk: ${{ state.desk }}
