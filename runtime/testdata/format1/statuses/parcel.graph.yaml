name: parcel
inputs:
  ask: {type: boolean, default: false}
  core: {type: boolean, default: false}
secrets: [API]
state:
  done: {type: array, reducer: append}
start: pack
nodes:
  pack: {http: {url: "${{ secrets.API }}/pack/${{ run.id }}"}, set: {done: ["${{ result }}"]}, next: ask}
  ask: {if: inputs.ask, interrupt: {message: Ship?}, returns: boolean, expect: result, next: ship}
  ship:
    http: {url: "${{ secrets.API }}/ship/${{ run.id }}"}
    set: {done: ["${{ result }}"]}
    next: end
    fallback: [{when: inputs.core, to: fail}, {else: dead_letter}]
