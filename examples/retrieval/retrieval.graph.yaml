# The retriever is Python, in library.py. It is started once, and its index stays
# loaded for every node, and under `graphc serve` for every run.
name: retrieval
description: Answers a question from help articles, and rewords a search that finds nothing.

inputs:
  question: string
  api: {type: string, default: "http://127.0.0.1:8099"}

env:
  PYTHON: {type: string, default: python3} # one that has the package `mcp`

state:
  query: string
  rewordings: {type: integer, reducer: sum}
  found: {type: array, items: string, default: []}
  articles: {type: array, reducer: append}
  answer: {type: string, default: I found nothing about that.}

providers:
  local:
    base_url: ${{ inputs.api }}/local/v1

tools:
  library:
    mcp:
      command: ["${{ env.PYTHON }}", library.py]
      tools: [search, read]
      shared: true

defaults:
  timeout: 60s
  retry: true # a server that has died is started again

start: search

nodes:
  search:
    mcp:
      server: library
      tool: search
      args:
        query: ${{ state.query ?? inputs.question }}
        limit: 2
    returns: {type: array, items: string}
    set:
      found: ${{ result }}
    next:
      - when: len(result) > 0
        to: read
      - when: state.rewordings < 2
        to: reword
      - else: end

  reword:
    llm:
      model: local/small
      system: A search of a shop's help articles found nothing. Reply with other words to search for, and nothing else.
      prompt: |
        Question: ${{ inputs.question }}
        Last search: ${{ state.query ?? inputs.question }}
    set:
      query: ${{ result }}
      rewordings: 1
    next: search

  read:
    foreach: state.found
    mcp:
      server: library
      tool: read
      args:
        name: ${{ item }}
    returns: string
    set:
      articles: [{name: "${{ item }}", text: "${{ result }}"}]
    next: answer

  answer:
    llm:
      model: local/small
      system: Answer from these articles alone. If they do not settle the question, say so.
      prompt: |
        Articles: ${{ toJSON(state.articles) }}
        Question: ${{ inputs.question }}
    set:
      answer: ${{ result }}
    next: end

outputs:
  answer: ${{ state.answer }}
  sources: ${{ state.found }}
