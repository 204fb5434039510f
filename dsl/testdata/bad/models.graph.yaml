name: models
providers:
  local:
    base_url: http://127.0.0.1:8099/v1
    models:
      a: {price: {input: $0.15, output: 1}}  # want schema
      b: {price: {input: -1, output: 1}}  # want schema
      c: {price: {input: 1}}  # want schema
      d: {price: 3}  # want schema
      e: {structured: json_schema}  # want schema
      f: {temperature: 0}  # want schema
      g: {params: {stream: true}}  # want schema
      h: {params: {stop: ["${{ inputs.stop }}"]}}  # want schema
      i: {params: [seed]}  # want schema
start: ask
nodes:
  ask:
    llm: {model: local/a, prompt: Hello}
    next: end
