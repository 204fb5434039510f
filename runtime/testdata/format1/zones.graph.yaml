# Each kind of expression here reads a date whose hour in UTC is 6 under semantics 1, and 10 under semantics 2.
name: zones
inputs:
  at: {type: string, default: "Mon, 21 Apr 2025 06:00:00 EDT"}
  pause: {type: boolean, default: false}
  core: {type: boolean, default: false}
secrets: [API]
state:
  seen: {type: array, reducer: append}
  reduced: {default: 0, reducer: {expr: date(update).UTC().Hour()}}
start: [{when: date(inputs.at).UTC().Hour() == 6, to: six}, {else: ten}]
nodes:
  six: {set: {seen: [start 6]}, next: each}
  ten: {set: {seen: [start 10]}, next: each}
  each:
    foreach: 6..date(inputs.at).UTC().Hour()
    set: {seen: ["item ${{ item }}"]}
    next: ask
  ask: {if: inputs.pause, interrupt: {message: "Go on?"}, next: get}
  get:
    http:
      url: ${{ secrets.API }}/echo/${{ date(inputs.at).UTC().Hour() }}/${{ len(node.key) * 0 + date(inputs.at).UTC().Hour() }}
    expect: result.hour == date(inputs.at).UTC().Hour()
    set: {seen: ["${{ result.path }}"], reduced: "${{ inputs.at }}"}
    next: end
    fallback: [{when: inputs.core, to: fail}, {else: dead_letter}]
outputs:
  seen: ${{ state.seen }}
  reduced: ${{ state.reduced }}
  hour: ${{ date(inputs.at).UTC().Hour() }}
