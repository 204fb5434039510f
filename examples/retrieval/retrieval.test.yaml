graph: retrieval.graph.yaml

inputs:
  question: When do I get my money?

mocks: # they need no Python
  search: {result: [returns, delivery]}
  read: {result: "All about ${{ request.args.name }}."}
  reword: {result: refund}
  answer: {result: Within five working days.}

tests:
  - name: the model answers from the articles that were found
    expect:
      outputs: {answer: Within five working days., sources: [returns, delivery]}
      skipped: [reword]
      assert:
        - calls.search[0].args.query == inputs.question
        - calls.answer[0].prompt contains "All about delivery."

  - name: a search that finds nothing is reworded
    mocks:
      search: [{result: []}, {result: [returns]}]
    expect:
      outputs: {sources: [returns]}
      assert:
        - calls.search[1].args.query == "refund"

  - name: after two rewordings it says that it found nothing
    mocks:
      search: {result: []}
    expect:
      outputs: {answer: I found nothing about that., sources: []}
      skipped: [answer]
      assert:
        - len(calls.search) == 3

  - name: a retriever that dies is asked again
    mocks:
      search: [{error: connection}, {result: [returns]}]
    expect:
      status: completed
      outputs: {sources: [returns]}
