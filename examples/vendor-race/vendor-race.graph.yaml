name: vendor-race
description: Ask a slow vendor and its backup at once, and take the first quote.
inputs:
  api: {type: string, default: "http://127.0.0.1:8099"}
  sku: string
state:
  # With `enough: 1` only one item writes, so these keys need no reducer.
  price: number
  vendor: string
start: quote
nodes:
  quote:
    foreach: '["main", "backup"]'
    enough: 1
    http:
      url: ${{ inputs.api }}/${{ item }}/prices/${{ inputs.sku }}
    timeout: 20s
    returns: number
    set:
      price: ${{ result }}
      vendor: ${{ item }}
    next: end
