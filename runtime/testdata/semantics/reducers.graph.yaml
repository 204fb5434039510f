# want {"status": "completed", "outputs": {"recent": [2, 3], "fields": {"a": 2, "b": 1}, "total": 4, "low": "a", "high": 2.5, "latest": "second", "joined": "x+y", "big": 9007199254740993}}
name: reducers
state:
  recent: {type: array, reducer: append, keep: 2}
  fields: {type: object, reducer: merge}
  total: {type: number, reducer: sum}
  low: {type: string, reducer: min}
  high: {type: number, reducer: max}
  latest: {type: string, reducer: last}
  joined: {type: string, reducer: {expr: current + "+" + update}}
  big: {type: integer, reducer: sum, default: 9007199254740992}
start: [first, second]
nodes:
  first:
    wait: 1h
    set: {recent: [1, 2], fields: {a: 1, b: 1}, total: 1.5, low: b, high: 2.5, latest: first, joined: x}
    next: end
  second:
    set: {recent: [3], fields: {a: 2}, total: 2.5, low: a, high: 2, latest: second, joined: y, big: 1}
    next: end
