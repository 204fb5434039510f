graph: order-saga.graph.yaml

inputs:
  order: "204815"
  items: [kettle]
  cents: 3900

mocks:
  reserve: &done {result: null}
  charge: *done
  ship: *done
  recall: *done
  refund: *done
  release: *done

tests:
  - name: a retried charge still ships
    mocks:
      charge: [{error: timeout}, *done]
    expect:
      outputs: {outcome: shipped}
      skipped: [recall, refund, release]

  - name: out of stock, so nothing is charged
    mocks:
      reserve: {error: {code: http, status: 409}}
      release: {error: {code: http, status: 404}}
    expect:
      status: completed
      outputs: {outcome: cancelled, reason: not reserved (http)}
      skipped: [charge, refund]

  - name: a declined card is neither retried nor refunded
    mocks:
      charge: {error: {code: http, status: 402}}
    expect:
      ran: [release]
      skipped: [ship, refund]
      assert:
        - len(calls.charge) == 1

  - name: a charge that timed out may have gone through, so it is refunded
    mocks:
      charge: {error: timeout}
    expect:
      ran: [refund, release]
      skipped: [ship, recall]

  - name: when shipping fails, all is undone
    mocks:
      ship: {error: {code: http, status: 503}}
    expect:
      status: completed
      outputs: {outcome: cancelled, reason: shipping failed (http), not_undone: []}
      ran: [recall, refund, release]

  - name: an undo that fails is recorded, and does not hold up the others
    mocks:
      ship: &down {error: connection}
      recall: *down
      refund: *down
      release: *down
    expect:
      status: degraded
      outputs: {outcome: cancelled, not_undone: [recall, refund, release]}
      assert:
        - len(calls.refund) == 8
