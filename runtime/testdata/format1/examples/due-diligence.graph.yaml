# Nine sources in parallel, two fallbacks, explicit gaps, and a hold when a core source is missing.
name: due-diligence
description: A company report that ships with its gaps shown, or is held.

inputs:
  company: string
  api: {type: string, default: "http://127.0.0.1:8099"}

state:
  sections: {type: object, reducer: merge}
  summary: {type: string, default: "(no summary)"}
  report: string
  outcome: {type: string, enum: [published, held]}

defaults:
  timeout: 2s
  retry: {max_attempts: 4, delay: 50ms}

providers:
  models:
    base_url: ${{ inputs.api }}/v1

start: [registry, sanctions, enrich, filings, litigation, news, patents, ownership, reviews]

nodes:
  registry:
    tier: core
    http:
      url: ${{ inputs.api }}/registry
      query:
        company: ${{ inputs.company }}
    expect: result != nil
    set:
      sections:
        registry: ${{ result }}
    next: summarize
    fallback: dead_letter

  sanctions:
    tier: core
    http:
      url: ${{ inputs.api }}/sanctions
      query:
        company: ${{ inputs.company }}
    expect: result != nil
    set:
      sections:
        sanctions: ${{ result }}
    next: summarize
    fallback: dead_letter

  enrich:
    http:
      url: ${{ inputs.api }}/enrich
      query:
        company: ${{ inputs.company }}
    expect: result != nil
    set:
      sections:
        enrich: ${{ result }}
    next: summarize
    fallback: enrich_backup

  enrich_backup:
    http:
      url: ${{ inputs.api }}/enrich_backup
      query:
        company: ${{ inputs.company }}
    expect: result != nil
    set:
      sections:
        enrich: ${{ result }}
    next: summarize
    fallback: dead_letter

  filings:
    http:
      url: ${{ inputs.api }}/filings
      query:
        company: ${{ inputs.company }}
    expect: result != nil
    set:
      sections:
        filings: ${{ result }}
    next: summarize
    fallback: dead_letter

  litigation:
    http:
      url: ${{ inputs.api }}/litigation
      query:
        company: ${{ inputs.company }}
    expect: result != nil
    set:
      sections:
        litigation: ${{ result }}
    next: summarize
    fallback: dead_letter

  news:
    http:
      url: ${{ inputs.api }}/news
      query:
        company: ${{ inputs.company }}
    expect: result != nil
    set:
      sections:
        news: ${{ result }}
    next: summarize
    fallback: dead_letter

  patents:
    http:
      url: ${{ inputs.api }}/patents
      query:
        company: ${{ inputs.company }}
    expect: result != nil
    set:
      sections:
        patents: ${{ result }}
    next: summarize
    fallback: dead_letter

  ownership:
    http:
      url: ${{ inputs.api }}/ownership
      query:
        company: ${{ inputs.company }}
    expect: result != nil
    set:
      sections:
        ownership: ${{ result }}
    next: summarize
    fallback: dead_letter

  reviews:
    http:
      url: ${{ inputs.api }}/reviews
      query:
        company: ${{ inputs.company }}
    expect: result != nil
    set:
      sections:
        reviews: ${{ result }}
    next: summarize
    fallback: dead_letter

  summarize:
    llm:
      model: models/large
      system: &brief Summarize these findings for a compliance officer, in one paragraph.
      prompt: ${{ toJSON(state.sections) }}
    set:
      summary: ${{ result }}
    next: compile
    fallback: summarize_cheap

  summarize_cheap:
    llm:
      model: models/cheap
      system: *brief
      prompt: ${{ toJSON(state.sections) }}
    set:
      summary: ${{ result }}
    next: compile
    fallback: dead_letter

  compile:
    set:
      report: |
        # ${{ inputs.company }}
        ${{ state.summary }}
        Sources: ${{ join(keys(state.sections), ", ") }}
        ${{ join(map(state.dead_letters, "GAP: " + .source + ", " + string(.attempts) + " attempts, " + .at), "\n") }}
    next:
      - when: any(state.dead_letters, .tier == "core")
        to: hold_and_alert
      - else: publish

  publish:
    http:
      method: PUT
      url: ${{ inputs.api }}/reports/${{ inputs.company }}
      body: ${{ state.report }}
    set:
      outcome: published
    next: end

  hold_and_alert:
    http:
      method: POST
      url: ${{ inputs.api }}/alerts
      headers:
        Idempotency-Key: ${{ node.key }}
      json:
        company: ${{ inputs.company }}
        gaps: ${{ state.dead_letters }}
    set:
      outcome: held
    next: end

outputs:
  outcome: ${{ state.outcome }}
  report: ${{ state.report }}
