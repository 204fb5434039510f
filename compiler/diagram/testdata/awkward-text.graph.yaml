name: awkward-text
inputs:
  word: string
start: node
nodes:
  node:
    description: "<b>&amp;</b> \"q\" 'a' \\N \\n \\\\ \\"
    next:
      - when: inputs.word == "]>;{}|" || len(inputs.word) < 2
        to: graph
      - else: edge
  graph:
    description: "tab\there\nbell\a 日本語 שלום"
    next: end
  edge:
    description: " "
    fail: "</td></tr></table>>"
