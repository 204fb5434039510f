# Scenarios run the graph with mocks in place of its actions.
graph: hello.graph.yaml

mocks:
  look_up: {result: alex}

tests:
  - name: the user is greeted by name
    inputs: {greeting: Hi}
    expect:
      outputs: {message: "Hi, alex!"}
      skipped: [guess]

  - name: a timeout is retried
    mocks:
      look_up: # one entry for each attempt
        - error: timeout
        - result: alex
    expect:
      outputs: {message: "Hello, alex!"}

  - name: after three failed attempts, the fallback answers
    mocks:
      look_up: {error: exit}
    expect:
      status: completed
      outputs: {message: "Hello, stranger!"}
      assert:
        - state.failures[0].attempts == 3
