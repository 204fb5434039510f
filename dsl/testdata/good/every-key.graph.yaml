name: every-key
description: Each key of the language, once or more.
version: 1
x-shared: &shared {tier: core, repair: false}
inputs:
  topic: string
  urls: {type: array, items: string, minItems: 1, default: ["http://127.0.0.1:8099"]}
  person:
    type: object
    properties: {age: {type: [integer, "null"], minimum: 0}, kind: {enum: [a, b]}}
    required: [age]
    additionalProperties: false
state:
  pages: {type: array, reducer: append, keep: 10}
  best: {type: number, default: 0, reducer: {expr: "max(current, update)"}}
  answer: any
secrets: [API_KEY]
defaults:
  timeout: 1m30s
  retry: {max_attempts: 3, delay: 10ms, factor: 1.5, max_delay: 1s, jitter: false, errors: [timeout, 429, 5xx]}
  breaker: {threshold: 2, reset: 5s}
limits: {max_steps: 0, concurrency: 4, deadline: 1h, max_tokens: 9000, max_cost: 0.5}
providers:
  local:
    base_url: http://127.0.0.1:8099/v1
    api_key: ${{ secrets.API_KEY }}
    models:
      small: {accepts: [text, image/png]}
      large:
      tuned: {params: {temperature: null, seed: 7}, price: {input: 0.15, cached_input: 0.05, output: 1}, structured: strict}
tools:
  search:
    description: Search the web.
    parameters: {type: object, properties: {query: string}}
    timeout: 5s
    http:
      url: http://127.0.0.1:8099/search
      form: {q: "${{ args.query }}"}
  files:
    mcp: {command: [server, --stdio], env: {LEVEL: 1}, dir: data, tools: [read]}
  remote:
    mcp: {url: "http://127.0.0.1:8099/mcp", headers: {X-Key: "${{ secrets.API_KEY }}"}}
  research: {concurrency: 2, graph: {file: child.graph.yaml, inputs: {topic: "${{ args.topic }}"}}}
  note: {approve: args.text != "", result: {noted: "${{ args.text }}"}}
  leave: {approve: true, exit: true}
start: [fetch, count]
nodes:
  fetch:
    <<: *shared
    description: Read each page.
    foreach: inputs.urls
    concurrency: 2
    http:
      url: ${{ item }}
      method: post
      query: {tags: [a, b], page: 1}
      headers: {Accept: text/html}
      json: {topic: "${{ inputs.topic }}"}
      ok: [404]
    expect: ${{ result != nil }}
    reset: [pages]
    set:
      pages: ["${{ result }}"]
    next: ask
    fallback:
      - when: error.code == "timeout"
        to: dead_letter
      - else: fail
  count:
    exec: {command: [wc, -c], env: {LANG: C}, stdin: "${{ inputs.topic }}", dir: .}
    timeout: 0
    retry: true
    breaker: false
    returns: number
    next: ask
    fallback: {choose: error.code, among: [refuse, dead_letter]}
  ask:
    llm:
      model: local/small
      fallback_models: [local/large]
      system: Be brief.
      messages: [{role: user, content: "${{ inputs.topic }}"}, [{role: assistant, content: Hello}]]
      prompt: Go on.
      last_turn: answer
      attachments: ["http://127.0.0.1:8099/a.png", {data: aGk=, media_type: text/plain, name: hi.txt}]
      tools: [search, files, remote]
      max_turns: 3
      params: {temperature: 0}
      stream: true
    retry: false
    next:
      - when: result == ""
        to: [pause, lookup]
      - else: approve
  pause: {wait: 1s, next: end}
  lookup:
    call: {func: lookup, with: {id: 1}}
    next: child
  child:
    graph: {file: child.graph.yaml, inputs: {topic: "${{ inputs.topic }}"}}
    next: end
  approve:
    interrupt: {message: Publish?, data: "${{ state.pages }}"}
    next: {choose: result, among: [guard, end]}
  guard: {if: len(state.pages) == 0, fail: no pages, next: end}
  refuse:
    fail: cannot count ${{ inputs.topic }}
    fallback: pause
outputs:
  pages: ${{ state.pages }}
