# A record that cannot be stored is a gap, and the run goes on. A page that cannot
# be fetched fails the run, since the next cursor is on it: `graphc resume` then
# starts at that page, and stores nothing twice.
name: paginated-ingest
description: Copies every contact from a paged API into a warehouse.

inputs:
  api: {type: string, default: "http://127.0.0.1:8099"}

secrets: [CRM_TOKEN]

state:
  cursor: {type: [string, "null"], default: null}
  page: array # replaced on each pass, so the state stays small
  stored: {type: integer, reducer: sum}

defaults:
  timeout: 30s
  retry: {max_attempts: 5, max_delay: 2m} # a 429's Retry-After is obeyed up to `max_delay`

limits:
  max_steps: 2000 # 1,000 pages: a bound for a server whose cursors go in a circle

start: fetch

nodes:
  fetch:
    http:
      url: ${{ inputs.api }}/contacts
      headers:
        Authorization: Bearer ${{ secrets.CRM_TOKEN }}
      query:
        limit: 100
        cursor: ${{ state.cursor }} # nil is left out
    returns:
      type: object
      properties:
        contacts: array
        next_cursor: {type: [string, "null"]}
      required: [contacts]
    set:
      page: ${{ result.contacts }}
      cursor: ${{ result.next_cursor }}
    next: store

  store:
    foreach: state.page
    concurrency: 8
    http:
      method: PUT
      url: ${{ inputs.api }}/warehouse/contacts/${{ item.id }}
      json: ${{ item }}
    set:
      stored: 1
    next:
      - when: len(state.dead_letters) > 2 + state.stored / 10
        to: too_many_rejects
      - when: state.cursor != nil
        to: fetch
      - else: end
    fallback: dead_letter # one for each record, which `graphc repair` can store later

  too_many_rejects:
    description: So many rejects are the fault of the warehouse, not of the records.
    fail: ${{ len(state.dead_letters) }} records were rejected, and only ${{ state.stored }} stored

outputs:
  stored: ${{ state.stored }}
  rejected: ${{ map(state.dead_letters, .item) }}
