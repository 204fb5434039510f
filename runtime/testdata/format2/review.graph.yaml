name: review
inputs: {until: string}
state: {ok: boolean}
start: [ask, remind]
nodes:
  ask:
    interrupt: {message: Is this right?, data: "${{ repeat('draft ', 1000) }}"}
    returns: boolean
    set: {ok: "${{ result }}"}
    next: end
  remind: {wait: "${{ inputs.until }}", next: end}
