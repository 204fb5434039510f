graph: due-diligence.graph.yaml

inputs: {company: Acme}

mocks:
  registry: &found {result: {found: true}}
  sanctions: *found
  enrich: {result: {staff: 42}}
  enrich_backup: {result: {staff: 40}}
  filings: *found
  litigation: *found
  news: *found
  patents: *found
  ownership: *found
  reviews: *found
  summarize: {result: A thorough summary.}
  summarize_cheap: {result: A plain summary.}
  publish: {result: null}
  hold_and_alert: {result: null}

tests:
  - name: blips are retried, and leave no mark on the report
    mocks:
      registry: [{error: {code: http, status: 503}}, *found]
      news: [{error: timeout}, *found]
    expect:
      status: completed
      outputs: {outcome: published}
      assert:
        - len(state.sections) == 9 and state.failures == []

  - name: a 200 with an empty body is a failure, so the backup answers
    mocks:
      enrich: {result: null}
    expect:
      status: completed
      assert:
        - state.sections.enrich.staff == 40
        - state.failures[0].code == "bad_result"

  - name: the report ships with a supplementary gap, and names it
    mocks:
      litigation: &down {error: connection}
    expect:
      status: degraded
      outputs: {outcome: published}
      assert:
        - 'calls.publish[0].body contains "GAP: litigation, 4 attempts"'

  - name: a core gap holds the report and raises an alert
    mocks:
      sanctions: *down
    expect:
      outputs: {outcome: held}
      skipped: [publish]
      assert:
        - calls.hold_and_alert[0].json.gaps[0].source == "sanctions"

  - name: the large model is overloaded, so the cheap one writes the summary
    mocks:
      summarize: {error: {code: http, status: 529}}
    expect:
      status: completed
      assert:
        - len(calls.summarize) == 4
        - outputs.report contains "A plain summary."

  - name: with no model at all, the findings still ship
    mocks:
      summarize: *down
      summarize_cheap: *down
    expect:
      status: degraded
      outputs: {outcome: published}
      assert:
        - outputs.report contains "(no summary)"

  - name: with every source down, each has one gap
    mocks:
      registry: *down
      sanctions: *down
      enrich: *down
      enrich_backup: *down
      filings: *down
      litigation: *down
      news: *down
      patents: *down
      ownership: *down
      reviews: *down
    expect:
      outputs: {outcome: held}
      assert:
        - len(state.dead_letters) == 9

  - name: a report that cannot be published fails the run
    mocks:
      publish: {error: {code: http, status: 403}}
    expect:
      error: {code: node_failed, node: publish}
