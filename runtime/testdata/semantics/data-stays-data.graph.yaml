# want {"status": "completed", "outputs": {"text": "got ${{ 1 + 1 }}"}}
name: data-stays-data
inputs:
  sly: {type: string, default: "${{ 1 + 1 }}"}
state:
  text: string
start: relay
nodes:
  relay:
    call: {func: echo, with: {value: "${{ inputs.sly }}", key: "${{ node.key }}"}}
    set: {text: "got ${{ result }}"}
    next: end
