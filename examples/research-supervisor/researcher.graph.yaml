name: researcher
description: Searches for one topic, and sums up what it finds.

inputs:
  topic: string
  api: string

state:
  findings: {type: string, default: Nothing could be found out.}

providers:
  local:
    base_url: ${{ inputs.api }}/v1

tools:
  search:
    description: Search the library.
    parameters:
      type: object
      properties:
        query: string
      required: [query]
    timeout: 10s
    http:
      url: ${{ inputs.api }}/search
      query:
        q: ${{ args.query }}

start: investigate

nodes:
  investigate:
    llm:
      model: local/small
      system: Search for the topic, and sum up what you find in a few sentences. Name your sources.
      prompt: ${{ inputs.topic }}
      tools: [search]
      max_turns: 4
      last_turn: answer
    timeout: 1m
    set:
      findings: ${{ result }}
    next: end
    fallback: dead_letter # the report goes out without this topic, and a repair can add it

outputs:
  topic: ${{ inputs.topic }}
  findings: ${{ state.findings }}
  failed: ${{ len(state.dead_letters) > 0 }}
