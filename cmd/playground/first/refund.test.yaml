# A scenario runs the graph with mocks: made-up results in place of its actions.
graph: refund.graph.yaml

inputs:
  order: A-1001

mocks:
  find_order: {result: {total: 25}}
  search_archive: {result: {total: 25}}
  approve: {approved: true} # a question's mock is its answer
  pay_back: {result: {paid: 25}}

tests:
  - name: an approved refund is paid
    expect:
      ran: [pay_back]
      skipped: [search_archive]

  - name: the shop is down, and the archive stands in
    mocks:
      find_order: {error: timeout}
    expect:
      ran: [search_archive, pay_back]

  - name: a refused refund is not paid
    mocks:
      approve: {approved: false}
    expect:
      skipped: [pay_back]
