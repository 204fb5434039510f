# Every key of the language, and every way in which a default is filled in.
name: everything
description: Plans, then thinks and checks until it is done.
inputs:
  topic: string
  big: {type: integer, default: 9007199254740993}
secrets: [KEY]
state:
  notes: {type: array, reducer: append, keep: 10}
  rounds: {type: integer, reducer: sum}
  best: {type: number, default: 0.5, reducer: {expr: "max(current, update)"}}
  answer: string
defaults:
  timeout: 1m
  retry: {delay: 10ms}
  breaker: {threshold: 2}
limits: {deadline: 1h}
providers:
  local:
    base_url: http://127.0.0.1:8099/v1
    api_key: ${{ secrets.KEY }}
    models:
      small: {accepts: [image]}
tools:
  search:
    description: Looks a phrase up.
    parameters: {type: object, properties: {phrase: {type: string}}}
    http: {url: "http://127.0.0.1:8099/search/${{ args.phrase }}"}
start: plan
nodes:
  approve:
    interrupt: {message: "Publish ${{ state.answer }}?"}
    returns: {enum: [pause, refuse]}
    next: {choose: result, among: [pause, refuse]}
  plan:
    http: {url: "http://127.0.0.1:8099/plan/${{ inputs.topic }}"}
    tier: core
    repair: false
    timeout: 0
    retry: {errors: [timeout, 503]}
    breaker: false
    reset: [notes]
    next: think
  think:
    llm: {model: local/small, prompt: "${{ inputs.topic }}", tools: [search]}
    expect: len(result) > 0
    set:
      answer: ${{ result }}
      rounds: 1
    next: [verify, count]
  verify:
    foreach: state.notes
    call: {func: verify, with: {note: "${{ item }}"}}
    retry: false
    set:
      best: ${{ result }}
    next: decide
    fallback: dead_letter
  count:
    if: state.rounds > 1
    graph: {file: parts/child.yaml, inputs: {n: "${{ inputs.big }}"}}
    set:
      notes: ["${{ result.n }}"]
    next: decide
  decide:
    next:
      - when: state.best > 0.9
        to: approve
      - when: len(state.dead_letters) > 0
        to: plan
      - else: think
  pause:
    wait: 90s
    next: end
  refuse:
    fail: not approved
