name: shelves
start: shelves
nodes:
  shelves:
    foreach: "[{name: 'top', books: ['a', 'bb!']}, {name: 'low', books: ['ccc', 'dddd!']}]"
    concurrency: 2
    graph: {file: shelf.graph.yaml, inputs: {books: "${{ item.books }}"}}
    next: end
