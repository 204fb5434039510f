# want {"status": "failed", "error": {"code": "deadline"}, "failures": []}
name: no-timeout
defaults: {timeout: 5s}
limits: {deadline: 1m}
start: slow
nodes:
  slow: {call: {func: hang}, timeout: 0, next: end}
