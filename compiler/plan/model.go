package plan

// Model has the settings of one of a provider's models.
type Model struct {
	// Params are fields for its requests, over those of the node. They hold no template.
	Params map[string]any `json:"params,omitempty"`
	// Structured is how `returns` is asked for: "schema", "strict", "tool" or "prompt". Empty means "schema".
	Structured string `json:"structured,omitempty"`
	Price      *Price `json:"price,omitempty"`
}

// Price is what a million tokens cost.
type Price struct {
	Input       float64 `json:"input"`
	CachedInput float64 `json:"cached_input"`
	Output      float64 `json:"output"`
}
