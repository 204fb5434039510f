# Three layers of failure handling, from the inside out: a tool that fails gives
# the model an error to react to, a model that fails hands over to the next, and
# when no model is left a person takes over.
name: support-agent
description: Answers a customer's question with tools, or opens a ticket.

inputs:
  customer: string
  question: string
  api: {type: string, default: "http://127.0.0.1:8099"}

secrets: [MODEL_KEY]

state:
  reply: {type: string, default: ""}
  ticket: string

providers:
  hosted:
    base_url: ${{ inputs.api }}/hosted/v1
    api_key: ${{ secrets.MODEL_KEY }}
  local: # another provider, since an outage tends to take all the models of one
    base_url: ${{ inputs.api }}/local/v1

tools:
  get_order:
    description: Get the status and contents of one of the customer's orders.
    parameters:
      type: object
      properties:
        number: {type: string, pattern: "^[0-9]{6}$"}
      required: [number]
    timeout: 10s
    http: # the customer comes from the inputs, so no prompt can reach another's orders
      url: ${{ inputs.api }}/customers/${{ inputs.customer }}/orders/${{ args.number }}
  search_help:
    description: Search the help articles.
    parameters:
      type: object
      properties:
        query: string
      required: [query]
    timeout: 10s
    http:
      url: ${{ inputs.api }}/help
      query:
        q: ${{ args.query }}

start: answer

nodes:
  answer:
    llm:
      model: hosted/large
      fallback_models: [local/small]
      system: |
        You answer the customers of an online shop. State only what a tool has told you.
        If the tools cannot settle the question, say why in `reply` and set `settled` to false.
      prompt: ${{ inputs.question }}
      tools: [get_order, search_help]
      max_turns: 6
    timeout: 60s # for each request to a model
    breaker: true # during an outage, later runs go straight to the fallback model
    returns:
      type: object
      properties:
        reply: string
        settled: boolean
      required: [reply, settled]
    set:
      reply: ${{ result.reply }}
    next:
      - when: result.settled
        to: end
      - else: open_ticket
    fallback: open_ticket

  open_ticket:
    http:
      url: ${{ inputs.api }}/tickets
      headers:
        Idempotency-Key: ${{ node.key }} # a retry opens no second ticket
      json:
        customer: ${{ inputs.customer }}
        question: ${{ inputs.question }}
        reason: ${{ error?.message ?? state.reply }}
    timeout: 10s
    retry: true
    returns:
      type: object
      properties:
        id: string
      required: [id]
    set:
      ticket: ${{ result.id }}
      reply: A colleague will get back to you. Your ticket is ${{ result.id }}.
    next: end

outputs:
  reply: ${{ state.reply }}
  ticket: ${{ state.ticket ?? nil }}
  failures: ${{ map(state.failures, .message) }}
