# want {"status": "failed", "error": {"code": "node_failed", "node": "slow", "cause": {"code": "timeout", "attempts": 3, "status": null}}}
name: timeout
defaults: {timeout: 5s, retry: {max_attempts: 3}}
start: slow
nodes:
  slow: {call: {func: hang}, next: end}
