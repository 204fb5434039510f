name: endings
inputs: {customer: string}
state:
  watermark: {type: string, default: ""}
  quote: string
thread: {id: "${{ inputs.customer }}", keys: [watermark]}
defaults: {timeout: 30s}
start: take_lock
finally:
  - when: run.status == "failed"
    to: page
  - else: release_lock
nodes:
  take_lock: {exec: {command: [lock]}, next: ask_vendors}
  ask_vendors:
    foreach: '["main", "backup"]'
    enough: 1
    exec: {command: [quote, "${{ item }}"]}
    set: {quote: "${{ result }}"}
    next: submit
  submit:
    exec: {command: [submit, "${{ state.quote }}", "${{ state.watermark }}", "${{ callback('finished') }}"]}
    next: finished
  finished:
    interrupt: {message: Waiting for the job., form: true}
    returns: string
    set: {watermark: "${{ result }}"}
    next: end
  page: {exec: {command: [page, "${{ run.error.message }}"]}, next: release_lock}
  release_lock: {exec: {command: [unlock]}, undoes: [take_lock], next: end}
