name: subgraphs
inputs:
  companies: {type: array, items: {type: string}}
providers:
  local: {base_url: "http://127.0.0.1:8080/v1"}
start: [research, summarize]
nodes:
  research:
    foreach: inputs.companies
    graph:
      file: lookup.yaml
      inputs:
        company: ${{ item }}
    next: approve
    fallback: dead_letter
  summarize:
    llm:
      model: local/large
      fallback_models: [local/small]
      prompt: Summarize the market.
    next: approve
  approve:
    interrupt: {message: "Publish?"}
    next: end
outputs:
  gaps: ${{ state.dead_letters }}
