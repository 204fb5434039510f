# want {"status": "degraded", "outputs": {"held": true}, "dead_letters": [{"source": "news", "node": "cache", "tier": "supplementary"}, {"source": "registry", "node": "cache", "tier": "core"}]}
name: chains-meet
state:
  held: {type: boolean, default: false}
start: [news, registry]
nodes:
  news: {call: {func: broken}, next: review, fallback: cache}
  registry: {call: {func: broken}, tier: core, next: review, fallback: cache}
  cache: {call: {func: broken}, next: review, fallback: dead_letter}
  review:
    set: {held: '${{ any(state.dead_letters, .tier == "core") }}'}
    next:
      - {when: state.held, to: end}
      - else: end
