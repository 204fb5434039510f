# One bad document costs one gap, not the run. `graphc repair` later fetches
# only what is missing, and writes the digest again.
name: map-reduce
description: Summarizes many documents side by side, and then writes one digest.

inputs:
  documents: {type: array, items: string, minItems: 1}
  api: {type: string, default: "http://127.0.0.1:8099"}

state:
  summaries: {type: array, reducer: append} # in the order of the inputs, however they finish
  digest: string

providers:
  main:
    base_url: ${{ inputs.api }}/v1

start: each

nodes:
  each:
    foreach: inputs.documents
    concurrency: 4
    graph:
      file: document.graph.yaml
      inputs:
        id: ${{ item }}
        api: ${{ inputs.api }}
    set:
      summaries:
        - ${{ result }}
    next:
      - when: len(state.summaries) * 2 >= len(inputs.documents)
        to: combine
      - else: too_few
    fallback: dead_letter # one gap for each item that failed, and on along `next`

  combine:
    llm:
      model: main/large
      system: Write one digest of these summaries. Cite each document by its id.
      prompt: ${{ toJSON(state.summaries) }}
    set:
      digest: ${{ result }}
    next: end

  too_few:
    fail: only ${{ len(state.summaries) }} of ${{ len(inputs.documents) }} documents could be read

outputs:
  digest: ${{ state.digest }}
  missing: ${{ map(state.dead_letters, .item) }}
