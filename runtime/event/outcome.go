package event

import "math"

// Status is where a run stands.
type Status string

// A run that has not ended is Running while a process holds it, and Killed
// once that process is gone.
const (
	Completed Status = "completed"
	Degraded  Status = "degraded" // it finished, with dead letters
	Failed    Status = "failed"
	Paused    Status = "paused"
	Stopped   Status = "stopped"
	Running   Status = "running"
	Killed    Status = "killed"
)

// Outcome is what a run has come to. Only Error and Usage are ever nil.
type Outcome struct {
	Status      Status         `json:"status"`
	Outputs     map[string]any `json:"outputs"`
	Failures    []Failure      `json:"failures"`
	DeadLetters []Failure      `json:"dead_letters"`
	Interrupts  []Interrupt    `json:"interrupts"`
	Error       *Error         `json:"error"`
	// Usage is by "provider/model", over the whole run. It is nil until a model has reported some.
	Usage map[string]Usage `json:"usage,omitempty"`
}

// Usage is what the replies of one model took, also those that were refused or cut short.
type Usage struct {
	Requests         int `json:"requests"`
	PromptTokens     int `json:"prompt_tokens"`
	CachedTokens     int `json:"cached_tokens"` // among the prompt's
	CompletionTokens int `json:"completion_tokens"`
	TotalTokens      int `json:"total_tokens"`
	// Cost is nil if a reply came without counts, or from a graph in which the model has no `price`.
	Cost *float64 `json:"cost"`
}

// Plus returns the sum. It has a cost only if both parts do, or one has no requests.
// The cost is rounded, so that it does not depend on the order of the parts.
func (u Usage) Plus(more Usage) Usage {
	switch {
	case u.Requests == 0:
		u.Cost = more.Cost
	case more.Requests == 0:
	case u.Cost != nil && more.Cost != nil:
		u.Cost = new(math.Round((*u.Cost+*more.Cost)*1e12) / 1e12)
	default:
		u.Cost = nil
	}
	u.Requests += more.Requests
	u.PromptTokens += more.PromptTokens
	u.CachedTokens += more.CachedTokens
	u.CompletionTokens += more.CompletionTokens
	u.TotalTokens += more.TotalTokens
	return u
}

// Interrupt is a question that a run waits to have answered.
type Interrupt struct {
	ID      string `json:"id"`
	Node    string `json:"node"`
	Message string `json:"message"`
	Data    any    `json:"data"`
	// Approval says that it asks whether a tool may be called. Data has the arguments.
	Approval bool `json:"approval,omitempty"`
}

// Statuses lists every status.
func Statuses() []Status {
	return []Status{Completed, Degraded, Failed, Paused, Stopped, Running, Killed}
}
