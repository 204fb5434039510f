name: digest
inputs:
  review: {type: boolean, default: false}
secrets: [API]
providers:
  local: {base_url: "${{ secrets.API }}/v1"}
tools:
  search:
    parameters: {type: object, properties: {q: string}}
    http: {url: "${{ secrets.API }}/doc/search"}
state:
  round: {type: integer, reducer: sum}
  texts: {type: array, reducer: append}
  digest: string
limits: {max_steps: 50}
start: settle
nodes:
  settle: {wait: 10ms, next: each}
  each:
    foreach: '["a", "b"]'
    graph: {file: fetch.graph.yaml, inputs: {doc: "${{ item }}", round: "${{ state.round }}"}}
    set: {texts: ["${{ result.text }}"]}
    next: again
  again:
    set: {round: 1}
    next: [{when: state.round < 2, to: each}, {else: write}]
  write:
    llm: {model: local/big, fallback_models: [local/small], prompt: "${{ state.texts }}", tools: [search]}
    retry: false
    set: {digest: "${{ result }}"}
    next: approve
  approve:
    if: inputs.review
    interrupt: {message: "Publish?"}
    returns: boolean
    next: publish
  publish:
    http:
      url: ${{ secrets.API }}/doc/publish
      headers: {Idempotency-Key: "${{ node.key }}"}
      json: ${{ state.texts }}
    next: end
outputs:
  texts: ${{ state.texts }}
  digest: ${{ state.digest }}
  gaps: ${{ len(state.dead_letters) }}
