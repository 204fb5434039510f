# No node logs in or slows down: platform.yaml says once how each service is reached.
# A token that expires, in the run or before a `graphc resume`, is fetched again.
name: nightly-sync
description: Copies every customer from the CRM into the warehouse.

include: [platform.yaml]

state:
  link: {type: [string, "null"], default: null}
  ids: {type: array, items: string}
  customers: {type: array, items: crm.Customer, reducer: append}
  stored: {type: integer, reducer: sum}

limits:
  max_steps: 3000 # 1,000 pages

start: list

nodes:
  list:
    http:
      service: crm
      url: ${{ state.link ?? "/customers" }} # a link to any other host would fail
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
      - else: end

outputs:
  stored: ${{ state.stored }}
  missed: ${{ map(state.dead_letters, .item) }}
