graph: submit-callback.graph.yaml

inputs: {recording: call-17.mp3}

x-answers:
  - &done {result: {status: done, url: /files/call-17.txt}}
  - &late {error: timeout}

mocks:
  submit: {result: {id: job-1}}
  finished: *done
  remind: {result: null}

tests:
  - name: the vendor calls back in time
    expect:
      outputs: {transcript: /files/call-17.txt, reminders: 0}
      assert:
        - calls.submit[0].json.notify == "https://graphc.example/v1/callbacks/finished"

  - name: a late vendor is reminded, and the job is not submitted again
    mocks:
      finished: [*late, *late, *done]
    expect:
      outputs: {transcript: /files/call-17.txt, reminders: 2}
      assert:
        - len(calls.submit) == 1

  - name: a reminder that fails does not end the wait
    mocks:
      finished: [*late, *done]
      remind: {error: connection}
    expect:
      status: completed
      outputs: {reminders: 1}

  - name: the run gives up after three reminders
    mocks:
      finished: *late
    expect:
      error: {node: too_late, cause: {at: "2000-01-01T04:00:00Z"}}

  - name: a job that fails ends the run
    mocks:
      finished: {result: {status: failed}}
    expect:
      error: {node: job_failed, message: transcript job-1 failed}

  - name: a job that is done must say where its result is
    mocks:
      finished: {result: {status: done}}
    expect:
      error: {node: finished, cause: {code: bad_result}}
