# Parallel branches with a loop each, and one handler for nearly all failures.
name: imports
inputs: {api: string}
defaults: {timeout: 30s, retry: {max_attempts: 3}}
limits: {max_steps: 100}
start: login
nodes:
  login: {http: {url: "${{ inputs.api }}/token"}, next: [ask_orders, ask_stock], fallback: page}
  ask_orders: {http: {url: "${{ inputs.api }}/orders", json: {}}, next: poll_orders, fallback: page}
  poll_orders:
    http: {url: "${{ inputs.api }}/orders/status"}
    next: [{when: result.done == true, to: load_orders}, {else: wait_orders}]
    fallback: page
  wait_orders: {wait: 30s, next: poll_orders}
  load_orders: {exec: {command: [python3, load.py, orders]}, timeout: 10m, next: publish, fallback: page}
  ask_stock: {http: {url: "${{ inputs.api }}/stock", json: {}}, next: poll_stock, fallback: page}
  poll_stock:
    http: {url: "${{ inputs.api }}/stock/status"}
    next: [{when: result.done == true, to: load_stock}, {else: wait_stock}]
    fallback: [{when: error.status == 404, to: fail}, {else: page}]
  wait_stock: {wait: 30s, next: poll_stock}
  load_stock: {exec: {command: [python3, load.py, stock]}, retry: false, next: publish, fallback: dead_letter}
  publish: {http: {url: "${{ inputs.api }}/publish", json: {}}, next: end, fallback: page}
  page: {http: {url: "${{ inputs.api }}/page", json: {}}, next: end}
