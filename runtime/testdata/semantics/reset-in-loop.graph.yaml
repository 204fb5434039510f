# want {"status": "completed", "outputs": {"round": 3, "notes": [2]}}
name: reset-in-loop
state:
  round: {type: integer, reducer: sum}
  notes: {type: array, reducer: append}
start: work
nodes:
  work:
    reset: [notes]
    set: {round: 1, notes: ["${{ state.round }}"]}
    next:
      - {when: state.round < 3, to: work}
      - else: end
