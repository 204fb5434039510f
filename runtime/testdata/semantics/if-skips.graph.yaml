# want {"status": "completed", "outputs": {"seen": ["first", "after"]}}
name: if-skips
inputs:
  wanted: {type: boolean, default: false}
state:
  seen: {type: array, reducer: append}
start: first
nodes:
  first: {set: {seen: [first]}, next: optional}
  optional: {if: inputs.wanted, call: {func: broken}, reset: [seen], set: {seen: [optional]}, next: after}
  after: {set: {seen: [after]}, next: end}
