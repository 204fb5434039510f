name: services
description: The keys for settings, named schemas, services and bodies.
env:
  URL: {type: string, default: "http://127.0.0.1:8099"}
  PAGES: integer
secrets: [KEY]
schemas:
  Order: {type: object, properties: {id: string}, required: [id]}
services:
  plain: {base_url: "${{ env.URL }}", headers: {X-Team: a}, rate: 5/s, concurrency: 2, openapi: specs/plain.yaml, auth: {bearer: "${{ secrets.KEY }}"}}
  old: {base_url: "http://127.0.0.1:8099", auth: {basic: {user: me, password: "${{ secrets.KEY }}"}}}
  crm:
    base_url: http://127.0.0.1:8099
    auth:
      oauth2: {token_url: "${{ env.URL }}/token", client_id: me, client_secret: "${{ secrets.KEY }}", scopes: [read], params: {audience: crm}}
  own: {base_url: "http://127.0.0.1:8099", auth: {login: {http: {url: "${{ env.URL }}/login", json: {a: 1}}, token: "${{ result.token }}"}}}
  cloud: {base_url: "http://127.0.0.1:8099", auth: {login: {exec: {command: [token]}, token: "${{ result }}"}}}
providers:
  local: {base_url: "http://127.0.0.1:8099/v1", headers: {X-Team: a}, rate: 10/m, concurrency: 1, auth: {bearer: "${{ secrets.KEY }}"}}
tools:
  remote:
    mcp: {url: "http://127.0.0.1:8099/mcp", auth: {bearer: "${{ secrets.KEY }}"}}
start: fetch
nodes:
  fetch:
    http: {service: crm, url: /export, read: file, redirects: false}
    next: compare
  compare:
    exec: {command: [diff, a, b], ok: [1]}
    next: send
  send:
    http: {url: "http://127.0.0.1:8099/a", body_file: out/a.csv}
    next: attach
  attach:
    http: {url: "http://127.0.0.1:8099/b", files: {report: out/a.csv}, form: {name: a}}
    next: later
  later: {wait: "2027-01-31T09:30:00Z", next: end}
