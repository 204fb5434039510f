package expression

// Scope gives an expression the values of its names. They are JSON values,
// as package jsonvalue defines them.
type Scope interface {
	// Value returns a top-level name such as `inputs` or `result`, or nil.
	// It is asked for `state` only by an expression that reads all of it.
	Value(name string) any
	// State returns one state key, or nil if it is unset.
	State(key string) any
}
