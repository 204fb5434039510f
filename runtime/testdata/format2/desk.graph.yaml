name: desk
inputs:
  chat: string
thread:
  id: ${{ inputs.chat }}
  keys: [notes]
state:
  notes: {type: array, reducer: append}
  vendor: string
services:
  desk: {base_url: "http://127.0.0.1:18611"}
providers:
  local:
    base_url: http://127.0.0.1:18611/v1
    models:
      small: {price: {input: 1, output: 2}}
tools:
  book:
    description: Book it.
    approve: true
    http: {service: desk, url: /book}
start: take
finally: release
nodes:
  take:
    http: {service: desk, url: /take}
    next: quote
  quote:
    foreach: '["slow", "quick"]'
    enough: 1
    http: {service: desk, url: "/${{ item }}"}
    set: {vendor: "${{ item }}"}
    next: submit
  submit:
    http: {service: desk, url: "/submit/${{ inputs.chat }}", json: {notify: '${{ callback("done") }}'}}
    next: agent
  agent:
    llm: {model: local/small, prompt: "Book ${{ state.vendor }}.", tools: [book]}
    next: done
  done:
    interrupt: {message: Waiting for the vendor}
    set: {notes: ["${{ result }}"]}
    next: end
  release:
    http: {service: desk, url: /release}
    undoes: [take]
    next: end
