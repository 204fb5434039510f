name: edges
start: dead_letter  # want schema
nodes:
  a:
    next: [b, b]  # want schema
    fallback: [b, dead_letter]  # want schema
  b:
    next: []  # want schema
    fallback:  # want schema
  c:
    next: a, b  # want schema
    fallback: ${{ error.code }}  # want schema
  d:
    next:  # want missing-else
      - when: "true"
        to: a
    fallback:
      - else: a
      - when: "true"  # want schema
        to: b
  e:
    next:
      - when: "true"
        to: a
        else: b  # want schema
    fallback:
      - when: "true"  # want schema
      - else:
        to: a  # want schema
  f:
    next:
      - if: "true"  # want schema
        then: a  # want schema
      - b  # want schema
    fallback:  # want schema
      when: "true"
      to: a
  g:
    next: {choose: result}  # want schema
    fallback: {choose: error.code, among: a}  # want schema
