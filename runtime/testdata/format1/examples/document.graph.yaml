# `foreach` takes its fallback once, for all the items that failed. To give each
# item a fallback of its own, put its steps in a subgraph, like this one.
name: document
description: Summarizes one document, from the archive or by its opening if need be.

inputs:
  id: string
  api: string

state:
  text: string
  summary: string
  method: {type: string, enum: [model, opening]}

defaults:
  timeout: 30s
  retry: {max_attempts: 3}

providers:
  main:
    base_url: ${{ inputs.api }}/v1

start: fetch

nodes:
  fetch:
    http:
      url: ${{ inputs.api }}/documents/${{ inputs.id }}
    returns: {type: string, minLength: 1}
    set:
      text: ${{ result }}
    next: summarize
    fallback: fetch_archived

  fetch_archived: # no fallback: the subgraph fails, and the parent decides
    http:
      url: ${{ inputs.api }}/archive/${{ inputs.id }}
    returns: {type: string, minLength: 1}
    set:
      text: ${{ result }}
    next: summarize

  summarize:
    llm:
      model: main/small
      system: Summarize the document in two sentences.
      prompt: ${{ state.text }}
    set:
      summary: ${{ result }}
      method: model
    next: end
    fallback: take_opening

  take_opening:
    set:
      summary: ${{ state.text[:200] }}
      method: opening
    next: end

outputs:
  id: ${{ inputs.id }}
  summary: ${{ state.summary }}
  method: ${{ state.method }}
