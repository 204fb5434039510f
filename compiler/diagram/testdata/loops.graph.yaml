name: loops
state:
  score: {type: number, default: 0}
  done: {type: boolean, default: false}
limits: {max_steps: 40}
start: draft
nodes:
  draft:
    description: Writes the next version of the article
    call: {func: draft}
    retry: {max_attempts: 3}
    timeout: 1m
    next: poll
    fallback:
      - when: error.code == "timeout"
        to: cool_off
      - else: fail
  cool_off:
    wait: 30s
    next: draft
  poll:
    http: {url: "http://127.0.0.1:8099/status"}
    set:
      done: ${{ result.done }}
      score: ${{ result.score }}
    next:
      - when: state.done
        to: judge
      - else: poll
  judge:
    next:
      - when: state.score > 0.8
        to: triage
      - when: state.score < 0.1
        to: give_up
      - else: draft
  triage:
    call: {func: classify}
    next: {choose: result.team, among: [billing, support, end]}
  billing: {next: end}
  support:
    if: state.score < 1
    exec: {command: [notify, support]}
    breaker: {threshold: 3}
    next: end
    fallback: end
  give_up:
    fail: the article is beyond help
