graph: map-reduce.graph.yaml

inputs:
  documents: [q1, q2, q3]

mocks: # inside the subgraph, `inputs` and `state` are the subgraph's
  each/fetch: {result: "Text of ${{ inputs.id }}"}
  each/fetch_archived: {result: "Archived text of ${{ inputs.id }}"}
  each/summarize: {result: "On: ${{ state.text }}"}
  combine: {result: "A digest of ${{ len(state.summaries) }}"}

tests:
  - name: summaries keep their order, though the first is the slowest
    mocks:
      each/fetch:
        when: inputs.id == "q1" and attempt == 1 # for the rest, the shared mock answers
        error: timeout
    expect:
      status: completed
      outputs: {digest: A digest of 3, missing: []}
      assert:
        - map(state.summaries, .id) == ["q1", "q2", "q3"]

  - name: each document takes its own fallback
    mocks:
      each/fetch:
        when: inputs.id == "q1"
        error: {code: http, status: 404}
      each/summarize:
        when: inputs.id == "q3"
        error: model
    expect:
      status: completed
      assert:
        - state.summaries[0].summary endsWith "Archived text of q1"
        - map(state.summaries, .method) == ["model", "model", "opening"]

  - name: a lost document is named as a gap
    mocks:
      each/fetch: &lost
        when: inputs.id == "q2"
        error: {code: http, status: 404}
      each/fetch_archived: *lost
    expect:
      status: degraded
      outputs: {digest: A digest of 2, missing: [q2]}

  - name: no digest is made from less than half
    mocks:
      each/fetch: {when: inputs.id != "q1", error: connection}
      each/fetch_archived: {error: connection}
    expect:
      error: {code: node_failed, node: too_few, message: only 1 of 3}
      skipped: [combine]
