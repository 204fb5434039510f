package scenario

// Mocks on an engine. A run's first event keeps the text of its scenario, so nothing
// that happens to the file later can change the run.

import (
	"maps"
	"slices"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/internal/mocking"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// Scenario is one test of a suite, for [Mocks]. The zero Scenario has no mocks, so
// every node that reaches outside fails.
type Scenario struct {
	Name string
	// Inputs are the test's, over those of its file. Give them, or others, to the run.
	Inputs map[string]any

	text string // of the whole file
}

// Scenarios returns the tests in the order of the file, or none if it has errors.
func (s *Suite) Scenarios() (list []Scenario) {
	if len(s.Diagnostics) > 0 {
		return nil
	}
	for _, t := range s.tests {
		inputs := maps.Clone(s.shared.inputs)
		maps.Copy(inputs, t.inputs)
		list = append(list, Scenario{Name: t.name, Inputs: inputs, text: s.text})
	}
	return list
}

// Mocks returns a value for the Mocks of an engine's configuration. Choose is asked
// about each new run, by the name of its graph, and gives nil for a real one.
//
// A mocked run stays so, and never makes a real call. It needs no secrets, and has the
// scenario's `env`. Its questions are left to a person. Its clock jumps over a mock's
// `takes`, a back-off and a `wait`, but timers take real time while a question is open.
func Mocks(choose func(graph string) (*Scenario, error)) mocking.Source { return chooser(choose) }

type chooser func(graph string) (*Scenario, error)

func (choose chooser) Choose(p *plan.Plan, settings *event.Settings) *event.Error {
	chosen, err := choose(p.Main().Name)
	if err != nil {
		return admit.InvalidInput("%v", err)
	}
	if chosen == nil {
		return nil
	}
	r, refused := chosen.against(p)
	if refused != nil {
		return refused
	}
	if settings.Env, refused = r.suite.program.CheckEnv(r.readSetting); refused != nil {
		return refused
	}
	settings.Folder = runDir
	sched.SetMocks(settings, sched.Mocks{Name: chosen.Name, Text: chosen.text, Graphs: r.suite.mockedGraphs(r.test)})
	return nil
}

func (chooser) Open(p *plan.Plan, settings *event.Settings) (mocking.Player, *event.Error) {
	recorded := sched.MocksOf(settings)
	r, refused := (&Scenario{Name: recorded.Name, text: recorded.Text}).against(p)
	if refused != nil {
		return nil, refused
	}
	return &player{run: r}, nil
}

// against reads the scenario for the plan that runs, which need not be what its `graph` compiles to now.
func (c *Scenario) against(p *plan.Plan) (*run, *event.Error) {
	program, refused := sched.Load(p)
	if refused != nil {
		return nil, refused
	}
	s := &Suite{plan: p, program: program, nodes: newCatalog(p)}
	if c.text == "" {
		return &run{suite: s, test: new(test)}, nil
	}
	root, source, diagnostics := dsl.ParseData("scenario", []byte(c.text))
	if s.Diagnostics = diagnostics; len(diagnostics) == 0 {
		(&reader{suite: s, source: source, hasPlan: true}).file(root)
	}
	if len(s.Diagnostics) > 0 {
		first := s.Diagnostics[0]
		return nil, admit.InvalidInput("the scenario `%s` does not fit `%s`: line %d: %s", c.Name, program.Name(), first.Line, first.Message)
	}
	i := slices.IndexFunc(s.tests, func(t *test) bool { return t.name == c.Name })
	if i < 0 {
		return nil, admit.InvalidInput("the file has no scenario `%s`", c.Name)
	}
	return &run{suite: s, test: s.tests[i]}, nil
}
