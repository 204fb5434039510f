name: pasted
inputs: {api: string}
start: fetch
nodes:
  fetch:
    http:
      url: “${{ inputs.api }}/registry” # want schema
    timeout: ‘5s’ # want schema
    next: end
