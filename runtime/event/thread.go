package event

// Thread says which thread a run is part of, and how it found it.
type Thread struct {
	ID      string `json:"id"`
	Version int64  `json:"version"` // how often the thread had changed
	// Values are the carried keys that the thread had. They are not recorded: a
	// store has them once, under the version.
	Values map[string]any `json:"-"`
}
