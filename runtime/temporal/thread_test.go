package temporal

import (
	"testing"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

func TestAPlanWithAThreadIsRefused(t *testing.T) {
	p := compile(t, "thread: {id: c, keys: [n]}\nstate: {n: integer}\nstart: a\nnodes: {a: {set: {n: 1}, next: end}}")
	want(t, holding(NewClient(nil, "").Run(t.Context(), p, runtime.Options{})), event.Failed, "invalid_graph", "has a `thread`")
	if newHost(Config{}).check(p, nil) == nil {
		t.Error("a worker takes it")
	}
}
