# Type or paste a graph here. Ctrl+Space lists what can come next.
name: my
start: first
nodes:
  first:
    wait: 1s
    next: end
