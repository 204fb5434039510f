graph: customer.graph.yaml

tests:
  - name: a customer is found
    inputs: {id: c1}
    mocks:
      read:
        when: request.url == "/customers/c1"
        result: {id: c1, name: Acme}
    expect:
      outputs: {name: Acme}
