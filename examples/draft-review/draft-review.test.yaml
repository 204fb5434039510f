graph: draft-review.graph.yaml

inputs:
  brief: Exports to CSV are available from Monday.

mocks:
  draft: {result: "Draft ${{ state.drafts + 1 }}"}
  review: {result: {faults: []}}
  approve: {approved: true} # a question's mock is its answer
  publish: {result: null}

tests:
  - name: the first draft is approved
    expect:
      outputs: {outcome: published, drafts: 1}

  - name: the review's faults and the approver's note both reach the next draft
    mocks:
      review: # a list goes on from one pass to the next
        - result: {faults: [The brief names no price.]}
        - result: {faults: []}
      approve:
        - {approved: false, note: "Shorter, please."}
        - {approved: true}
    expect:
      outputs: {outcome: published, drafts: 3}
      assert:
        - calls.draft[1].prompt contains "no price"
        - calls.draft[2].prompt contains "Shorter"
        - calls.publish[0].body == "Draft 3"

  - name: a review that is never satisfied still leaves the last word to a person
    mocks:
      review: {result: {faults: [Too bold.]}}
    expect:
      outputs: {outcome: published, drafts: 4}
      assert:
        - len(calls.approve) == 1

  - name: the most drafts that can be asked for fit within the step limit
    inputs: {max_drafts: 10}
    mocks:
      approve: {approved: false}
    expect:
      outputs: {outcome: shelved, drafts: 10}
      skipped: [publish]

  - name: the approver is told when the review failed
    mocks:
      review: {result: Looks fine to me!} # not the JSON that `returns` asks for
    expect:
      outputs: {outcome: published}
      assert:
        - calls.approve[0].data.reviewed == false

  - name: nothing is published without an answer
    mocks:
      approve: {error: timeout}
    expect:
      outputs: {outcome: unanswered}
      skipped: [publish]
