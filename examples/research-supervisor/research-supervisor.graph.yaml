# The model decides how many researchers it needs. Each is a subgraph, with a
# conversation and fallbacks of its own, so the supervisor reads only its findings.
name: research-supervisor
description: Splits a question into topics, has each researched, and writes a report.

inputs:
  question: string
  api: {type: string, default: "http://127.0.0.1:8099"}

state:
  report: {type: string, default: ""}
  complete: {type: boolean, default: false}

providers:
  local:
    base_url: ${{ inputs.api }}/v1

limits:
  max_tokens: 200000 # the researchers' tokens count too

tools:
  research:
    description: Have a researcher look into one topic. Call it several times at once for several topics.
    parameters:
      type: object
      properties:
        topic: string
      required: [topic]
    concurrency: 3
    timeout: 10m
    graph:
      file: researcher.graph.yaml
      inputs:
        topic: ${{ args.topic }}
        api: ${{ inputs.api }}
  think:
    description: Note what you know and what is missing, before you go on.
    parameters:
      type: object
      properties:
        thought: string
      required: [thought]
    result: Noted.

start: supervise

nodes:
  supervise:
    llm:
      model: local/large
      system: |
        You lead a team of researchers. Have each part of the question researched, and then write a short report.
        State only what a researcher has found, and say what could not be found.
      prompt: ${{ inputs.question }}
      tools: [research, think]
      max_turns: 5
      last_turn: answer
    timeout: 2m # for each request to the model
    set:
      report: ${{ result }}
      complete: ${{ !meta.cut_short }}
    next: end
    fallback: hand_in_notes

  hand_in_notes: # it asks no model, so it also works when the budget is spent
    set:
      report: |-
        No report could be written. These are the notes so far:
        ${{ join(map(filter(error.messages, .role == "tool"), .content), "\n") }}
    next: end

outputs:
  report: ${{ state.report }}
  complete: ${{ state.complete }}
