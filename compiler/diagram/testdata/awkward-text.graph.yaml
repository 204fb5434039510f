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
      - when: inputs.word == "x"
        to: subgraph
      - else: edge
  subgraph:
    description: "%%{init: {}}%% direction TB #35; `a` **b** _c_"
    next: style
  style:
    description: "$$x$$ fa:fa-car www.a.org ﬂ°°35¶ß [l](u) style a:#f00; ::: --> end"
    next: end
  graph:
    description: "tab\there\nbell\a 日本語 שלום"
    next: end
  edge:
    description: " "
    fail: "</td></tr></table>>"
