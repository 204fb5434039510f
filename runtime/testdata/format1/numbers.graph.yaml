# Every result depends on whether numbers are rounded, or on how timestamps compare.
name: numbers
inputs:
  ids: {type: array, items: integer, default: [12345678901234567891, 12345678901234567892]}
state:
  seen: {type: array, reducer: append}
  total: {type: number, reducer: sum, default: 12345678901234567000}
  newest: {type: string, reducer: max, default: "2025-04-21T12:00:00+02:00"}
start: each
nodes:
  each:
    foreach: uniq(inputs.ids)
    set: {seen: ["${{ string(item) }}"], total: 1, newest: "2025-04-21T11:00:00Z"}
    next: ask
  ask:
    interrupt: {message: "Which?"}
    returns: integer
    set: {seen: ["${{ string(result) }}", "${{ type(result) }}"]}
    next: echo
  echo:
    exec: {command: [echo, "12345678901234567893"]}
    returns: integer
    set: {seen: ["${{ string(result) }}", "${{ string(fromJSON('12345678901234567894')) }}"]}
    next: end
outputs: {seen: "${{ state.seen }}", total: "${{ state.total }}", newest: "${{ state.newest }}"}
