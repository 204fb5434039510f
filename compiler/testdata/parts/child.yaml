name: child
inputs:
  n: integer
start: count
nodes:
  count:
    exec: {command: [echo, "${{ inputs.n }}"]}
    next: end
outputs:
  n: ${{ inputs.n }}
