graph: support-chat.graph.yaml

inputs:
  customer: c-81
  text: Order 204815 arrived broken. I want my money back.

mocks:
  front:
    result: My colleague will help you.
    tool_calls: [{name: to_billing}]
  front/get_order: &order {result: {status: delivered, price: 80}}
  billing:
    - tool_calls: [{name: get_order, args: {number: "204815"}}]
    - tool_calls: [{name: refund, args: {number: "204815", amount: 80}}]
    - result: I have paid it back.
  billing/get_order: *order
  billing/refund: {result: {id: R-1}}

approvals:
  billing/refund: true

tests:
  - name: the front desk hands over, and a person approves the refund
    expect:
      outputs: {reply: I have paid it back., desk: billing}
      thread: {desk: billing}
      assert:
        - map(approvals["billing/refund"], .amount) == [80]
        - calls["billing/refund"][0].url endsWith "/customers/c-81/refunds"
        - calls.billing[0].messages[0].content == inputs.text

  - name: a refusal reaches the model, and nothing is paid
    approvals:
      billing/refund: {approved: false, note: Ask for a photo first.}
    expect:
      status: completed
      skipped: [billing/refund]
      assert:
        - last(calls.billing[2].turns).content contains "Ask for a photo first."

  - name: a small refund needs nobody, and the next message goes straight to billing
    thread:
      desk: billing
      messages: [{role: user, content: I have a question.}, {role: assistant, content: Go ahead.}]
    mocks:
      billing:
        - tool_calls: [{name: refund, args: {number: "204815", amount: 5}}]
        - result: Done.
    expect:
      ran: [billing/refund]
      skipped: [front]
      assert:
        - approvals["billing/refund"] == []
        - len(calls.billing[0].messages) == 3

  - name: billing hands the chat back
    inputs: {text: When do you open?}
    thread: {desk: billing}
    mocks:
      billing: {tool_calls: [{name: to_front}]}
      front: {result: At nine.}
    expect:
      outputs: {reply: At nine., desk: front}

  - name: assistants that pass the customer to and fro are stopped
    mocks:
      billing: {tool_calls: [{name: to_front}]}
    expect:
      ran: [apologise]
      assert:
        - len(calls.front) + len(calls.billing) == 3

  - name: the front desk's model is down
    mocks:
      front: {error: connection}
    expect:
      outputs: {reply: "Sorry, I cannot help just now."}

  - name: a refund stays in the chat, though the model fails after it
    mocks:
      billing:
        - tool_calls: [{name: refund, args: {number: "204815", amount: 80}}]
        - error: {code: http, status: 503}
    expect:
      ran: [apologise]
      assert:
        - any(state.messages, .role == "tool" and .content contains "R-1")
