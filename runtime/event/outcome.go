package event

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

// Outcome is what a run has come to. Only Error is ever nil.
type Outcome struct {
	Status      Status         `json:"status"`
	Outputs     map[string]any `json:"outputs"`
	Failures    []Failure      `json:"failures"`
	DeadLetters []Failure      `json:"dead_letters"`
	Interrupts  []Interrupt    `json:"interrupts"`
	Error       *Error         `json:"error"`
}

// Interrupt is a question that a run waits to have answered.
type Interrupt struct {
	ID      string `json:"id"`
	Node    string `json:"node"`
	Message string `json:"message"`
	Data    any    `json:"data"`
}

// Statuses lists every status.
func Statuses() []Status {
	return []Status{Completed, Degraded, Failed, Paused, Stopped, Running, Killed}
}
