# want {"status": "degraded", "outputs": {"n": 7}, "dead_letters": [{"node": "wrong", "code": "bad_result"}]}
name: returns-parses-text
state:
  n: integer
start: [right, wrong]
nodes:
  right:
    call: {func: echo, with: {value: '{"n": 7}'}}
    returns: &shape {type: object, properties: {n: {type: integer}}, required: [n]}
    set: {n: "${{ result.n }}"}
    next: end
  wrong:
    call: {func: echo, with: {value: '{"m": 7}'}}
    returns: *shape
    next: end
    fallback: dead_letter
