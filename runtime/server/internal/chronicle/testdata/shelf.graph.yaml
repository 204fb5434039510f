name: shelf
inputs: {books: {type: array, items: string}}
start: books
nodes:
  books:
    foreach: inputs.books
    concurrency: 2
    call: {func: act, with: {book: "${{ item }}"}}
    next: end
    fallback: dead_letter
