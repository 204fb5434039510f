# want {"status": "failed", "outputs": {}, "error": {"code": "output"}}
name: output-fails
inputs:
  list: {type: array, default: []}
start: only
nodes:
  only: {next: end}
outputs:
  third: ${{ inputs.list[2] }}
