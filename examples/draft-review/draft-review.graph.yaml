# A loop with a person in it. The run pauses at `approve`, and no process has to
# stay up until the answer comes:
#
#   graphc resume ID --answer '{"approved": false, "note": "Shorter, please."}'
name: draft-review
description: A model drafts an announcement, another reviews it, and a person approves it.

inputs:
  brief: string
  max_drafts: {type: integer, minimum: 1, maximum: 10, default: 4}
  api: {type: string, default: "http://127.0.0.1:8099"}

state:
  text: {type: string, default: ""}
  drafts: {type: integer, reducer: sum}
  notes: {type: array, items: string, reducer: append}
  outcome: {type: string, enum: [published, shelved, unanswered]}

limits:
  max_steps: 40 # three for each draft, and some to spare

providers:
  main:
    base_url: ${{ inputs.api }}/v1

rules:
  - name: Nothing is published before a person has answered
    for: [publish]
    after: [approve]

start: draft

nodes:
  draft:
    llm:
      model: main/large
      system: Write an announcement from the brief. If there is a last draft, revise it to meet the notes.
      prompt: |
        Brief: ${{ inputs.brief }}
        Last draft: ${{ state.text }}
        Notes: ${{ state.notes }}
    set:
      text: ${{ result }}
      drafts: 1
    next: review

  review:
    description: Spares the approver the drafts with plain faults.
    llm:
      model: main/small
      system: List each claim in the draft that the brief does not support.
      prompt: |
        Brief: ${{ inputs.brief }}
        Draft: ${{ state.text }}
    returns:
      type: object
      properties:
        faults: {type: array, items: string}
      required: [faults]
    set:
      notes: ${{ result.faults }}
    next:
      - when: len(result.faults) > 0 and state.drafts < inputs.max_drafts
        to: draft
      - else: approve
    fallback: approve # a person can do without the review, if told so

  approve:
    interrupt:
      message: Publish draft ${{ state.drafts }}?
      data:
        text: ${{ state.text }}
        notes: ${{ state.notes }}
        reviewed: ${{ error == nil }}
    timeout: 72h
    returns:
      type: object
      properties:
        approved: boolean
        note: string
      required: [approved]
    set:
      notes: "${{ result.note == nil ? [] : [result.note] }}"
    next:
      - when: result.approved
        to: publish
      - when: state.drafts < inputs.max_drafts
        to: draft
      - else: shelve
    fallback: expire # silence is not approval

  publish:
    http:
      url: ${{ inputs.api }}/announcements
      headers:
        Idempotency-Key: ${{ node.key }}
      body: ${{ state.text }}
    retry: true
    set:
      outcome: published
    next: end

  shelve:
    set:
      outcome: shelved
    next: end

  expire:
    set:
      outcome: unanswered
    next: end

outputs:
  outcome: ${{ state.outcome }}
  text: ${{ state.text }}
  drafts: ${{ state.drafts }}
