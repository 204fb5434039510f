graph: submit-poll.graph.yaml

inputs: {dataset: orders}

x-answers:
  - &running {result: {status: running}}
  - &done {result: {status: done, url: /files/orders.csv}}

mocks:
  submit: {result: {id: job-1}}
  poll: [*running, *running, *done]
  cancel: {result: null}

tests:
  - name: the third poll finds it done
    expect:
      outputs: {url: /files/orders.csv, polls: 3}

  - name: an outage of the status page is waited out
    mocks:
      poll:
        - when: state.polls < 5
          error: {code: http, status: 503}
        - *done
    expect:
      status: completed
      outputs: {polls: 5}
      assert:
        - len(calls.submit) == 1

  - name: a job that fails ends the run
    mocks:
      poll: [*running, {result: {status: failed}}]
    expect:
      error: {node: export_failed, message: export job-1 failed}

  - name: a job that has vanished is not polled again
    mocks:
      poll: {error: {code: http, status: 404}}
    expect:
      error: {node: poll, cause: {status: 404}}
      assert:
        - len(calls.poll) == 1

  - name: a job is cancelled after an hour, which passes at once here
    mocks:
      poll: *running
    expect:
      ran: [cancel]
      error: {node: too_slow, cause: {at: "2000-01-01T01:01:00Z"}}

  - name: so is one whose status never comes back
    mocks:
      poll: {error: connection}
    expect:
      ran: [cancel]
      error: {node: too_slow}
