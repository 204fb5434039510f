# want {"status": "failed", "failures": [], "error": {"code": "deadline"}}
name: deadline
limits: {deadline: 1m}
start: [slow, sleeper]
nodes:
  slow: {call: {func: hang}, next: end, fallback: dead_letter}
  sleeper: {wait: 2h, next: end}
