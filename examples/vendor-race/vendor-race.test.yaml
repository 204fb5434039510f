graph: vendor-race.graph.yaml
inputs: {sku: A-1}
mocks:
  quote:
    - {when: item == "main", result: 10, takes: 1s}
    - {when: item == "backup", result: 12, takes: 3s}
tests:
  - name: the main vendor is usually first
    expect:
      outputs: {price: 10, vendor: main}
  - name: the backup wins on a slow day, and the other call is cancelled
    mocks:
      quote: {when: item == "main", result: 10, takes: 15s}
    expect:
      status: completed
      outputs: {price: 12, vendor: backup}
      assert: len(state.failures) == 0
  - name: a quick failure does not win, and stays on record
    mocks:
      quote: {when: item == "main", error: {code: http, status: 503}, takes: 100ms}
    expect:
      status: completed
      outputs: {vendor: backup}
      assert: state.failures[0].item == "main"
  - name: both are slower than the timeout
    mocks:
      quote: {result: 10, takes: 1m}
    expect:
      error: {node: quote, cause: {code: timeout}}
