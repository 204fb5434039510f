name: researcher
inputs: {topic: string}
start: search
nodes:
  search:
    http: {url: "https://example.com/search", query: {q: "${{ inputs.topic }}"}}
    timeout: 5s
    next: rank
    fallback: cache
  cache:
    http: {url: "https://example.com/cache"}
    timeout: 2s
    next: rank
    fallback: dead_letter
  rank:
    exec: {command: [rank]}
    timeout: 3s
    next: end
outputs: {gaps: "${{ state.dead_letters }}"}
