# want {"status": "failed", "error": {"node": "late"}, "failures": [{"node": "late"}, {"node": "early"}]}
# The one that fails last is first in canonical order, and was running, so it is recorded.
name: first-failure
start: [late, early]
nodes:
  late: {call: {func: hang}, timeout: 1s, next: never}
  early: {fail: at once}
  never: {fail: nothing new starts}
