# want {"status": "degraded", "outputs": {"good": 0}, "dead_letters": [{"node": "write", "code": "bad_write", "attempts": 1}]}
name: bad-write
state:
  good: {type: integer, reducer: sum}
  small: {type: integer, maximum: 10}
start: write
nodes:
  write:
    call: {func: echo, with: {value: 11}}
    set: {good: 1, small: "${{ result }}"}
    next: end
    fallback: dead_letter
