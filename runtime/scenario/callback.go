package scenario

import (
	"github.com/graphc/graphc/runtime/internal/callback"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// withStandIns returns an attempt in whose request each `callback()` is a URL that ends in its node's name.
func withStandIns(a *sched.Attempt) *sched.Attempt {
	if a.Request.Callbacks() == nil {
		return a
	}
	value, err := a.Request.Preview(func(node string) string { return "https://graphc.example" + callback.Path + node })
	if err != nil { // it stays as it is written, like one with a secret
		return a
	}
	shown := *a
	shown.Request.Value = value
	return &shown
}
