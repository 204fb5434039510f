graph: paginated-ingest.graph.yaml

mocks:
  fetch: # each page is chosen by the request, as a server would
    - when: request.query.cursor == nil
      result: {contacts: [{id: 1}, {id: 2}, {id: 3}], next_cursor: b}
    - when: request.query.cursor == "b"
      result: {contacts: [], next_cursor: c}
    - when: request.query.cursor == "c"
      result: {contacts: [{id: 4}]}
  store: {result: null}

tests:
  - name: every page is read, past an empty one
    expect:
      status: completed
      outputs: {stored: 4, rejected: []}

  - name: a rate limit is waited out
    mocks:
      fetch:
        when: attempt < 3
        error: {code: http, status: 429}
    expect:
      outputs: {stored: 4}
      assert:
        - len(calls.fetch) == 9

  - name: a bad record is set aside
    mocks:
      store:
        when: item.id == 2
        error: {code: http, status: 422}
    expect:
      status: degraded
      outputs: {stored: 3, rejected: [{id: 2}]}

  - name: a warehouse that is down stops the run after one page
    mocks:
      store: {error: connection}
    expect:
      error: {node: too_many_rejects}
      assert:
        - len(calls.fetch) == 1

  - name: a page that cannot be read fails the run, which keeps its place
    mocks:
      fetch:
        when: request.query.cursor == "c"
        result: <html>Down for maintenance</html>
    expect:
      error: {node: fetch, cause: {code: bad_result, attempts: 5}}
      assert:
        - state.cursor == "c" and state.stored == 3

  - name: cursors that go in a circle meet the step limit
    mocks:
      fetch: {result: {contacts: [], next_cursor: again}}
    expect:
      error: step_limit
