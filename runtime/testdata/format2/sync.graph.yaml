name: sync
include: [shared.yaml]
inputs: {id: integer}
state:
  code: integer
  newest: {type: string, reducer: max}
  reply: any
start: probe
nodes:
  probe:
    exec: {command: [sh, -c, exit 3], ok: [3]}
    set: {code: "${{ meta.status }}", newest: "2025-04-21T12:00:00+02:00"}
    next: past
  past: {wait: "2020-01-01T00:00:00Z", next: ask}
  ask:
    interrupt: {message: Go on?}
    set: {newest: "${{ fromUnix(1745233200) }}"}
    next: send
  send:
    http: {service: crm, url: "/ids/${{ inputs.id + 1 }}", query: {limit: "${{ env.LIMIT }}"}, read: text}
    set: {reply: "${{ [result, meta.url] }}"}
    next: end
