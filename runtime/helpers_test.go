package runtime_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema/jsonvalue"
)

type object = map[string]any

// compile takes a graph without its name, and passes the plan through its JSON.
func compile(t testing.TB, source string) *plan.Plan {
	t.Helper()
	p, err := compiler.CompileSource("test.graph.yaml", []byte("name: test\n"+source)).Plan()
	if err != nil {
		t.Fatal(err)
	}
	if p, err = plan.Parse(p.JSON()); err != nil {
		t.Fatal(err)
	}
	return p
}

func runGraph(t *testing.T, source string, inputs object, funcs map[string]runtime.Func) *runtime.Run {
	t.Helper()
	run, err := runtime.New(runtime.Config{Funcs: funcs}).Run(t.Context(), compile(t, source), runtime.Options{Inputs: inputs})
	if (err != nil) != (run.Status == event.Failed) {
		t.Fatalf("the run is %s, with the error %v", run.Status, err)
	}
	return run
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// wantJSON compares a value with JSON. An object may have more fields than it names.
func wantJSON(t *testing.T, got any, want string) {
	t.Helper()
	gotValue, err := jsonvalue.From(got)
	if err != nil {
		t.Fatal(err)
	}
	wantValue, err := jsonvalue.Parse([]byte(want))
	if err != nil {
		t.Fatal(err)
	}
	if !contains(gotValue, wantValue) {
		t.Fatalf("got  %s\nwant %s", jsonvalue.Text(gotValue), jsonvalue.Text(wantValue))
	}
}

func contains(got, want any) bool {
	switch want := want.(type) {
	case object:
		got, ok := got.(object)
		for key := range want {
			field, present := got[key]
			ok = ok && present && contains(field, want[key])
		}
		return ok && (len(want) > 0 || len(got) == 0)
	case []any:
		got, ok := got.([]any)
		ok = ok && len(got) == len(want)
		for i := 0; ok && i < len(want); i++ {
			ok = contains(got[i], want[i])
		}
		return ok
	}
	return got == want
}

func wantError(t *testing.T, err error, code event.Code, text string) {
	t.Helper()
	if !errors.Is(err, code) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got the error %v, want %s with %q", err, code, text)
	}
}

func echo(_ context.Context, with object) (any, error) { return with["value"], nil }

func hang(ctx context.Context, _ object) (any, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func broken(context.Context, object) (any, error) { return nil, errors.New("broken") }

var commonFuncs = map[string]runtime.Func{"echo": echo, "hang": hang, "broken": broken}
