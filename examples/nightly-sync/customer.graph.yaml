# Under one `graphc serve`, this graph and the nightly sync share a token and the five requests a second.
name: customer
description: Gives the name of one customer.

include: [platform.yaml]

inputs:
  id: string

state:
  name: string

start: read

nodes:
  read:
    http:
      service: crm
      url: /customers/${{ inputs.id }}
    set:
      name: ${{ result.name }}
    next: end
