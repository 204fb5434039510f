# The run is paused while the vendor works, and holds no process. It needs
# `graphc serve` on its store, and GRAPHC_PUBLIC_URL.
name: submit-callback
description: Orders a transcript, waits for the vendor to call back, and reminds it while it is late.

inputs:
  recording: string
  api: {type: string, default: "http://127.0.0.1:8099"}

state:
  job: string
  reminders: {type: integer, reducer: sum}
  transcript: string

defaults:
  timeout: 10s
  retry: {max_attempts: 3}

start: submit

nodes:
  submit:
    http:
      url: ${{ inputs.api }}/transcripts
      headers:
        Idempotency-Key: ${{ node.key }} # a retry starts no second job
      json:
        recording: ${{ inputs.recording }}
        notify: ${{ callback("finished") }} # and has the same URL
    returns:
      type: object
      properties:
        id: string
      required: [id]
    set:
      job: ${{ result.id }}
    next: finished

  finished:
    interrupt:
      message: Waiting for transcript ${{ state.job }}
    timeout: 1h
    returns: # the vendor's own body, which may have more fields
      type: object
      properties:
        status: {type: string, enum: [done, failed]}
        url: string
      required: [status]
    expect: result.status != "done" or result.url != nil
    set:
      transcript: ${{ result.url ?? "" }}
    next:
      - when: result.status == "done"
        to: end
      - else: job_failed
    fallback:
      - when: error.code != "timeout"
        to: fail
      - when: state.reminders < 3
        to: count
      - else: too_late

  count: # apart from `remind`, since a node that fails writes nothing
    set:
      reminders: 1
    next: remind

  remind: # `submit` does not run again, so the vendor's URL stays good
    http:
      method: POST
      url: ${{ inputs.api }}/transcripts/${{ state.job }}/reminders
      headers:
        Idempotency-Key: ${{ node.key }}
    next: finished
    fallback: finished # the job may end all the same

  too_late:
    fail: transcript ${{ state.job }} did not come after ${{ state.reminders }} reminders

  job_failed:
    fail: transcript ${{ state.job }} failed

outputs:
  transcript: ${{ state.transcript }}
  reminders: ${{ state.reminders }}
