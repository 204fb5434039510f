graph: nightly-sync.graph.yaml

started_at: 2027-01-31T02:00:00Z
thread: {watermark: "2027-01-30T02:00:00Z"}

mocks: # they need no token, and wait for no rate
  take_lock: {result: null}
  release_lock: {result: null}
  list:
    - when: request.url startsWith "/customers?"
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
      thread: {watermark: "2027-01-31T02:00:00Z"}
      ran: [release_lock]
      assert:
        - calls.list[0].url == "/customers?changed_since=2027-01-30T02:00:00Z"
        - map(calls.store, .url) == ["/customers/c1", "/customers/c2", "/customers/c3"]

  - name: the first night copies everyone
    thread: {}
    expect:
      assert:
        - calls.list[0].url == "/customers?changed_since=1970-01-01T00:00:00Z"

  - name: a customer who cannot be read is set aside
    mocks:
      read:
        when: item == "c2"
        error: {code: http, status: 404}
    expect:
      status: degraded
      outputs: {stored: 2, missed: [c2]}

  - name: a page that cannot be read fails the run, which keeps its place and releases the lock
    mocks:
      list:
        when: request.url == "/v2/customers?page=2"
        error: {code: http, status: 503}
    expect:
      error: {node: list, cause: {attempts: 5}}
      thread: {watermark: "2027-01-30T02:00:00Z"}
      ran: [release_lock]
      assert:
        - state.link == "/v2/customers?page=2" and state.stored == 2

  - name: a lock that cannot be released does not hide
    mocks:
      release_lock: {error: connection}
    expect:
      status: degraded
      outputs: {stored: 3, missed: []}
      thread: {watermark: "2027-01-31T02:00:00Z"}
