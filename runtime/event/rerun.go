package event

import "time"

// Rerun is what a run has taken over from an earlier one. It is all in the
// run's first event, so the earlier run may be deleted.
type Rerun struct {
	Of string `json:"of"`
	// Outcomes are the earlier run's successes, each under a digest of its place and request.
	Outcomes map[string]*Reusable `json:"outcomes,omitempty"`
}

// Reusable is how an action of an earlier run succeeded.
type Reusable struct {
	Result   any            `json:"result,omitempty"`
	Meta     map[string]any `json:"meta,omitempty"`
	Attempts int            `json:"attempts"`
	At       time.Time      `json:"at"`
	// Parsed says that the result may have been text, which `returns` had read as JSON.
	Parsed bool `json:"parsed,omitempty"`
}
