graph: nightly-sync.graph.yaml

mocks: # they need no token, and wait for no rate
  list:
    - when: request.url == "/customers"
      result: {ids: [c1, c2], next: "/v2/customers?page=2"}
    - when: request.url == "/v2/customers?page=2"
      result: {ids: [c3], next: null}
  read: {result: {id: "${{ item }}", name: Acme}}
  store: {result: null}

tests:
  - name: every customer is stored once
    expect:
      status: completed
      outputs: {stored: 3, missed: []}
      assert:
        - map(calls.store, .url) == ["/customers/c1", "/customers/c2", "/customers/c3"]

  - name: a customer who cannot be read is set aside
    mocks:
      read:
        when: item == "c2"
        error: {code: http, status: 404}
    expect:
      status: degraded
      outputs: {stored: 2, missed: [c2]}

  - name: a page that cannot be read fails the run, which keeps its place
    mocks:
      list:
        when: request.url != "/customers"
        error: {code: http, status: 503}
    expect:
      error: {node: list, cause: {attempts: 5}}
      assert:
        - state.link == "/v2/customers?page=2" and state.stored == 2
