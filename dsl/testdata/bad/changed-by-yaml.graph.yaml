name: changed-by-yaml
x-once: &once
  tier: gold  # want schema
start: a
nodes:
  a:
    <<: *once
    if: !state.done  # want bad-expression
    expect: ! state.done  # want bad-expression
    foreach: filter(inputs.xs, # > 1)  # want bad-expression
    set:
      a: ${{ all(inputs.xs, # > 1) }}  # want bad-expression
      b: Issue #${{ inputs.n }}  # want bad-expression
      c:
        - ${{ state.done ? 1 : 2 }}  # want bad-expression
      d: {{ inputs.n }}  # want syntax
      e: {note: hello, world}  # want syntax
      f: !important  # want syntax
      g: !!int text  # want syntax
      h: {"${{ item }}": 1}  # want schema
      i: ${{ inputs.n  # want bad-expression
      j: |
        The first line is fine: ${{ inputs.n }}.
        The second is not: ${{ inputs.n + }}.  # want bad-expression
      j: again  # want duplicate-key
  b:
    <<: *once
    if: ${{ inputs.n }} > 1  # want bad-expression
    expect: inputs.n > 1 # a real comment
    next:
      - {when: any(inputs.xs, .ok), to: a}  # want bad-expression
      - else: end
  c: {wait:5s}  # want syntax
  d:
    <<: text  # want syntax
  e:
    if: inputs.tag == "a #1"  # want bad-expression
    expect: ${{ inputs.n > 1  # want bad-expression
