# want {"status": "degraded", "outputs": {"gaps": ["gate: expression", "each: expression"]}}
name: if-and-foreach-fail
inputs:
  vague: {type: any, default: 7}
start: gate
nodes:
  gate: {if: inputs.vague, call: {func: hang}, next: each, fallback: dead_letter}
  each: {foreach: inputs.vague, call: {func: hang}, next: end, fallback: dead_letter}
outputs:
  gaps: '${{ map(state.dead_letters, .source + ": " + .code) }}'
