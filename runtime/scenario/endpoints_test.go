package scenario

import (
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"testing"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/action"
	"github.com/graphc/graphc/runtime/internal/chat"
	"github.com/graphc/graphc/runtime/internal/chattest"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// Every scenario of every example with a model must pass on each stand-in. A mock says what
// the model means to answer. The real executor then asks the stand-in, and the run gets its reply.
func TestEveryExamplePassesOnEveryEndpoint(t *testing.T) {
	paths, err := filepath.Glob("../../examples/*/*.test.yaml")
	if err != nil {
		t.Fatal(err)
	}
	examples := 0
	for _, path := range paths {
		suite, err := Load(path)
		if err != nil || len(suite.Diagnostics) > 0 {
			t.Fatalf("%s cannot be loaded: %v", path, err)
		}
		if !slices.ContainsFunc(suite.plan.Graphs, hasModel) {
			continue
		}
		examples++
		for _, endpoint := range chattest.Endpoints {
			t.Run(filepath.Base(path)+"/"+endpoint.Name, func(t *testing.T) { passOn(t, suite, endpoint) })
		}
	}
	if examples == 0 {
		t.Fatal("no example has a model")
	}
}

func hasModel(g *plan.Graph) bool {
	return slices.ContainsFunc(g.Nodes, func(n plan.Node) bool { return n.Action != nil && n.Action.Kind == plan.LLM })
}

func passOn(t *testing.T, suite *Suite, endpoint chattest.Endpoint) {
	var intent chattest.Intent
	server := endpoint.Serve(t, func(*chattest.Request) chattest.Intent { return intent })
	executor := action.NewExecutor(nil, onlyTo(server.URL))
	secrets, _ := action.ReadSecrets(suite.plan.Main().Secrets, func(name string) string { return "secret-" + name })
	relayed := 0
	suite.relay = func(a *sched.Attempt, mocked *event.Event) {
		if a.Kind != plan.LLM || mocked.Type != event.AttemptSucceeded {
			return
		}
		relayed++
		intent = intentOf(a, mocked.Result)
		ended := executor.Execute(t.Context(), &action.Run{Secrets: secrets}, withSettings(a, endpoint.Settings), nil)
		if ended.Fault != nil {
			t.Errorf("`%s`: %s", a.Node, ended.Fault.Message)
			return
		}
		mocked.Result = ended.Result
	}
	for _, result := range suite.Run() {
		for _, problem := range result.Problems {
			t.Errorf("%s: %+v", result.Name, problem)
		}
	}
	if relayed == 0 {
		t.Error("no scenario asks a model")
	}
}

func intentOf(a *sched.Attempt, message any) chattest.Intent {
	returns, _ := a.Request.Value.(map[string]any)[chat.ArgReturns].(map[string]any)
	intent := chattest.Intent{Text: chat.Answer(message, nil, expression.LatestSemantics).(string), Shaped: returns["properties"] != nil}
	for _, call := range chat.ToolCalls(message) {
		intent.Calls = append(intent.Calls, chattest.Function{Name: call.Name, Arguments: call.Arguments})
	}
	return intent
}

// withSettings gives the model what the manual says that it needs on an endpoint.
func withSettings(a *sched.Attempt, settings plan.Model) *sched.Attempt {
	changed := *a
	changed.Request = a.Request.
		With(chat.ArgStructured, expression.Prepared{Value: settings.Structured}).
		With(chat.ArgModelParams, expression.Prepared{Value: settings.Params})
	return &changed
}

// onlyTo sends every request to one address, whatever host an example names.
type onlyTo string

func (address onlyTo) RoundTrip(request *http.Request) (*http.Response, error) {
	target, err := url.Parse(string(address))
	if err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	request.URL = target
	return http.DefaultTransport.RoundTrip(request)
}
