# want {"status": "completed", "outputs": {"seen": ["head", "again", "leave", "after"]}}
name: leaving-wins
state:
  seen: {type: array, reducer: append}
start: head
nodes:
  head: {set: {seen: [head]}, next: [again, leave]}
  again: {wait: 1s, set: {seen: [again]}, next: head}
  leave:
    set: {seen: [leave]}
    next:
      - {when: len(state.seen) > 0, to: after}
      - else: head
  after: {set: {seen: [after]}, next: end}
