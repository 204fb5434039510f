# want {"status": "failed", "error": {"code": "reducer", "context": {"key": "total", "nodes": ["left", "right"]}}}
name: reducer-fails
state:
  total: {type: integer, reducer: sum}
start: [left, right]
nodes:
  left: {set: {total: 9000000000000000000}, next: end}
  right: {set: {total: 9000000000000000000}, next: end}
