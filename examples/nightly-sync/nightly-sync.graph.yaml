# No node logs in or slows down: platform.yaml says once how each service is reached.
# A token that expires, in the run or before a `graphc resume`, is fetched again.
name: nightly-sync
description: Copies the customers who changed since the last sync from the CRM into the warehouse.

include: [platform.yaml]

thread: # a run that fails or is stopped leaves the watermark where it was
  id: nightly
  keys: [watermark]

state:
  watermark: {type: string, default: "1970-01-01T00:00:00Z"}
  link: {type: [string, "null"], default: null}
  ids: {type: array, items: string}
  customers: {type: array, items: crm.Customer, reducer: append}
  stored: {type: integer, reducer: sum}

limits:
  max_steps: 3002 # 1,000 pages

start: take_lock

finally: release_lock # however the run ends

nodes:
  take_lock: # keeps the warehouse's other writers away
    http:
      service: warehouse
      method: PUT
      url: /locks/customers/${{ run.id }}
    next: list

  list:
    http:
      service: crm
      url: ${{ state.link ?? ("/customers?changed_since=" + state.watermark) }} # a link to any other host would fail
    returns: crm.Page
    reset: [customers]
    set:
      ids: ${{ result.ids }}
      link: ${{ result.next }}
    next: read

  read:
    foreach: state.ids
    http:
      service: crm
      url: /customers/${{ item }}
    set:
      customers: ["${{ result }}"]
    next: store
    fallback: dead_letter # one for each customer, which `graphc repair` can read later

  store:
    foreach: state.customers
    http:
      service: warehouse
      method: PUT
      url: /customers/${{ item.id }}
      json: ${{ item }}
    set:
      stored: 1
    next:
      - when: state.link != nil
        to: list
      - else: move_watermark

  move_watermark:
    set:
      watermark: ${{ run.started_at }} # not its end: a customer may have changed meanwhile
    next: end

  release_lock:
    undoes: [take_lock] # so a resume or a repair takes the lock again first
    http:
      service: warehouse
      method: DELETE
      url: /locks/customers/${{ run.id }}
    next: end

outputs:
  stored: ${{ state.stored }}
  missed: ${{ map(state.dead_letters, .item) }}
