# want {"status": "failed", "error": {"code": "edge_condition", "node": "ask"}}
name: edge-condition
start: ask
nodes:
  ask:
    call: {func: echo, with: {value: "yes"}}
    next:
      - {when: result, to: end}
      - else: end
