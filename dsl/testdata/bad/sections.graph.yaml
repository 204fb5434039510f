name: ../up  # want schema
version: 2  # want schema
author: someone  # want schema
timeout: 5s  # want schema
Inputs:  # want schema
  my-input: string  # want schema
  count: int  # want schema
  nothing:  # want schema
  flag: {type: boolean, required: true}  # want schema
  summed: {type: integer, reducer: sum}  # want schema
  user: {name: string}  # want schema
  typo: {type: object, propertys: {a: string}}  # want schema
  deep:
    properties:
      a: {type: object, requierd: [b]}  # want schema
  maybe: {type: [string, null]}  # want schema
  short:
    type: string
    minLength: -1  # want schema
  outside:
    items:
      $ref: other.json  # want schema
  noted: {type: string, unit: metres, x-order: 1}
state:
  failures: array  # want schema
  log: {type: array, reduce: append, keep: 3}  # want schema
  last: {type: array, keep: 3}  # want schema
  total: {type: integer, reducer: summ}  # want schema
  best: {reducer: {expr: current +}}  # want bad-expression
  plain: string
  huge: {default: .inf}  # want schema
secrets: {API_KEY: the-value}  # want schema
defaults:
  timeout: 30  # want schema
  retries: 3  # want schema
limits:
  maxSteps: 10  # want schema
  concurrency: 0  # want schema
  deadline: 2 days  # want schema
providers:
  local:  # want schema
    models:
      small: {accepts: [imgae]}  # want schema
tools:
  idle: {description: Does nothing.}  # want schema
  both:
    mcp: {command: [server], url: "http://127.0.0.1:8099"}  # want schema
start: a
nodes:
  a:
    reset: [plain, log, total]  # want schema
    next: end
  end:  # want schema
    next: a
