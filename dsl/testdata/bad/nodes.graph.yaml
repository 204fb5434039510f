name: nodes
start: a
nodes:
  a:
    htp: {url: "http://127.0.0.1:8099"}  # want schema
    Timeout: 5s  # want schema
    retries: 3  # want schema
    on_error: b  # want schema
    nxet: b  # want schema
  b:
    http: http://127.0.0.1:8099  # want schema
    exec: {command: [ls]}  # want schema
    retry: 3  # want schema
    tier: critical  # want schema
    repair: no  # want schema
    concurrency: 2  # want schema
    depends_on: [a]  # want schema
  c:
    http:
      url: example.com  # want schema
      method: PSOT  # want schema
      headers: {Bad Name: x}  # want schema
      json: {}
      body: text  # want schema
      ok: 404  # want schema
      timeout: 5s  # want schema
    retry: {max_attempts: "3", errors: [timout, 42, expression]}  # want schema schema schema schema
  d:
    http: {link: "http://127.0.0.1:8099"}  # want schema
    method: GET  # want schema
  e:
    exec: {command: ls -l}  # want schema
  f:
    wait: 5 minutes  # want schema
    timeout: 1s  # want schema
  g:
    fail: stop
    next: a  # want schema
    fallback: dead_letter  # want schema
  h:
    llm:  # want schema
      model: small  # want schema
      attachments: [{data: aGk=}]  # want schema
      tools: ["${{ inputs.tool }}"]  # want schema
  h2:
    llm:
      model: local/small
      prompt: What is it?
      attachments: [./photo.png]  # want schema
      params: {stream: true}  # want schema
  i:
    call: {func: "${{ inputs.name }}"}  # want schema
  j:
    graph: {file: /child.graph.yaml}  # want schema
  k:
    timeout: 5s  # want unused
    returns: string  # want schema
    foreach: [a, b]  # want schema
  my-node: end  # want schema schema
  l: {if: inputs.bad, fail: stop}  # want dead-end
