graph: support-agent.graph.yaml

inputs:
  customer: c-81
  question: Where is order 204815?

mocks:
  answer: # one entry for each request to a model
    - tool_calls: [{name: get_order, args: {number: "204815"}}]
    - result: {reply: It arrives on Friday., settled: true}
  answer/get_order: {result: {status: shipped, arrives: Friday}}
  answer/search_help: {result: []}
  open_ticket: {result: {id: T-7}}

tests:
  - name: the model looks up the order and answers
    expect:
      outputs: {reply: It arrives on Friday., ticket: null, failures: []}
      assert:
        - calls["answer/get_order"][0].url endsWith "/customers/c-81/orders/204815"
        - last(calls.answer[1].turns).content contains "shipped"

  - name: an overloaded model is tried four times, and the other provider finishes
    mocks:
      answer:
        when: model == "hosted/large"
        error: {code: http, status: 529}
    expect:
      status: completed
      skipped: [open_ticket]
      assert:
        - count(calls.answer, .model == "hosted/large") == 4
        - outputs.failures[0] contains "hosted/large"

  - name: bad arguments never reach the tool, and the model can correct them
    mocks:
      answer:
        - tool_calls: [{name: get_order, args: {number: ../../c-82}}]
        - tool_calls: [{name: get_order, args: {number: "204815"}}]
        - result: {reply: It arrives on Friday., settled: true}
    expect:
      assert:
        - len(calls["answer/get_order"]) == 1
        - state.failures[0].code == "bad_result"

  - name: the model is told that a tool is down, and hands over
    mocks:
      answer:
        - tool_calls: [{name: get_order, args: {number: "204815"}}]
        - result: {reply: I cannot see the order., settled: false}
      answer/get_order: {error: timeout}
    expect:
      outputs: {ticket: T-7}
      assert:
        - last(calls.answer[1].turns).content contains "timeout"
        - calls.open_ticket[0].json.reason == "I cannot see the order."

  - name: with no model left, a ticket is opened
    mocks:
      answer: {error: connection}
    expect:
      status: completed
      outputs: {reply: A colleague will get back to you. Your ticket is T-7.}
      assert:
        - calls.open_ticket[0].json.reason contains "local/small"
