name: lookup
inputs:
  company: string
start: search
nodes:
  search:
    http:
      url: http://127.0.0.1:8099/search/${{ inputs.company }}
    timeout: 5s
    retry: true
    next: end
    fallback: cache
  cache:
    call: {func: cache}
    next: end
