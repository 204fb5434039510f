# The job's id and each wait are stored, so a run that is killed and resumed goes
# on polling the same job.
name: submit-poll
description: Starts an export, and polls until it is ready or an hour has passed.

inputs:
  dataset: string
  api: {type: string, default: "http://127.0.0.1:8099"}

state:
  job: string
  polls: {type: integer, reducer: sum}
  url: string

defaults:
  timeout: 10s
  retry: {max_attempts: 3}

limits:
  max_steps: 100 # two for each poll; a graph with a loop gets only 25 by default

start: submit

nodes:
  submit:
    http:
      url: ${{ inputs.api }}/exports
      headers:
        Idempotency-Key: ${{ node.key }} # a retry starts no second job
      json:
        dataset: ${{ inputs.dataset }}
    returns:
      type: object
      properties:
        id: string
      required: [id]
    set:
      job: ${{ result.id }}
    next: pause

  pause:
    wait: ${{ min(5 * (state.polls + 1), 120) }}s # soon at first, then every two minutes
    set:
      polls: 1 # counted here, since a poll that fails writes nothing
    next: poll

  poll:
    http:
      url: ${{ inputs.api }}/exports/${{ state.job }}
    returns:
      type: object
      properties:
        status: {type: string, enum: [running, done, failed]}
        url: string
      required: [status]
    expect: result.status != "done" or result.url != nil
    set:
      url: ${{ result.url ?? "" }}
    next:
      - when: result.status == "done"
        to: end
      - when: result.status == "failed"
        to: export_failed
      - when: state.polls < 42
        to: pause
      - else: cancel
    fallback: # a status page that is down says nothing of the job, but a 404 does
      - when: error.status == 404
        to: fail
      - when: state.polls < 42
        to: pause
      - else: cancel

  cancel:
    http:
      method: DELETE
      url: ${{ inputs.api }}/exports/${{ state.job }}
    next: too_slow

  too_slow:
    fail: export ${{ state.job }} was not ready after ${{ state.polls }} polls, and was cancelled

  export_failed:
    fail: export ${{ state.job }} failed

outputs:
  url: ${{ state.url }}
  polls: ${{ state.polls }}
