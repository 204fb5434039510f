name: fetch
inputs: {doc: string, round: integer}
secrets: [API]
state:
  text: {type: string, default: none}
start: get
nodes:
  get:
    http:
      url: ${{ secrets.API }}/doc/${{ inputs.doc }}/${{ inputs.round }}
      headers: {Idempotency-Key: "${{ node.key }}"}
    retry: {max_attempts: 2, delay: 10ms}
    set: {text: "${{ result.v }}"}
    next: end
    fallback: dead_letter
outputs: {text: "${{ state.text }}", gaps: "${{ len(state.dead_letters) }}"}
