# want {"status": "completed", "outputs": {"why": "expression in greet"}}
name: expression-fails
inputs:
  who: {type: any, default: null}
state:
  why: {type: string, default: ""}
start: greet
nodes:
  greet:
    call: {func: echo, with: {value: "hello ${{ inputs.who }}"}}
    next: end
    fallback: explain
  explain: {set: {why: "${{ error.code }} in ${{ error.node }}"}, next: end}
