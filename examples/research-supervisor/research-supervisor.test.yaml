graph: research-supervisor.graph.yaml

inputs:
  question: Is wind or solar power cheaper?

mocks:
  supervise:
    - tool_calls:
        - {name: research, args: {topic: wind}}
        - {name: research, args: {topic: solar}}
    - tool_calls: [{name: think, args: {thought: I have both.}}]
    - result: Solar power is cheaper.
  supervise/research/investigate: # the researchers' turns mingle, so `when` tells them apart
    - when: len(request.turns) == 0
      tool_calls: [{name: search, args: {query: "cost of ${{ inputs.topic }}"}}]
    - result: The price of ${{ inputs.topic }} power is falling.
  supervise/research/investigate/search: {result: [A study of prices], takes: 2s}

tests:
  - name: each topic gets a researcher
    expect:
      status: completed
      outputs: {report: Solar power is cheaper., complete: true}
      ran: [supervise/think]
      assert:
        - map(calls["supervise/research/investigate/search"], .query.q) == ["cost of wind", "cost of solar"]
        - last(calls.supervise[1].turns).content contains "solar power is falling"

  - name: a researcher that fails leaves a gap, and the report goes out
    mocks:
      supervise/research/investigate:
        when: inputs.topic == "wind"
        error: {code: http, status: 503}
    expect:
      status: degraded
      outputs: {report: Solar power is cheaper.}
      assert:
        - map(state.dead_letters, .source) == ["supervise/research/investigate"]
        - calls.supervise[1].turns[1].content contains "Nothing could be found out"

  - name: a supervisor that keeps asking is made to answer
    mocks:
      supervise:
        - when: len(request.turns) < 8
          tool_calls: [{name: research, args: {topic: tides}}]
        - result: I know little about tides.
      supervise/research: {result: {topic: tides, findings: Little.}} # the whole subgraph
    expect:
      outputs: {report: I know little about tides., complete: false}
      assert:
        - len(calls["supervise/research"]) == 4

  - name: the researchers spend the budget, and their notes are handed in
    mocks:
      supervise/research/investigate:
        result: It is cheap.
        meta: {usage: {prompt_tokens: 90000, completion_tokens: 10000}}
    expect:
      status: completed
      outputs: {complete: false}
      assert:
        - state.failures[0].code == "budget" and len(calls.supervise) == 1
        - outputs.report contains "It is cheap."
