name: agent
inputs: {question: string}
state:
  history: {type: array, reducer: append}
  city: {type: string, default: ""}
limits: {max_tokens: 90000, deadline: 10m}
providers: {local: {base_url: "http://127.0.0.1:8099/v1"}}
tools:
  research:
    parameters: {type: object, properties: {topic: string}, required: [topic]}
    concurrency: 2
    graph: {file: researcher.yaml, inputs: {topic: "${{ args.topic }}"}}
  book:
    parameters: {type: object, properties: {price: number}, required: [price]}
    approve: args.price > 100
    http: {url: "https://example.com/book", json: "${{ args }}"}
  note: {result: "Noted: ${{ args.text }}"}
  to_hotel: {parameters: {type: object, properties: {city: string}, required: [city]}, exit: true}
start: desk
nodes:
  desk:
    llm:
      model: local/small
      messages: ["${{ state.history }}"]
      prompt: ${{ inputs.question }}
      tools: [research, book, note, to_hotel]
      last_turn: answer
    set:
      history: ${{ meta.messages }}
      city: "${{ meta.exit == 'to_hotel' ? meta.args.city : '' }}"
    next: [{when: meta.exit == "to_hotel", to: hotel}, {else: end}]
    fallback: sorry
  hotel:
    llm: {model: local/small, prompt: "Find a hotel in ${{ state.city }}."}
    next: end
  sorry:
    set: {history: "${{ error.messages }}"}
    next: end
