package runtime

import (
	"context"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/action"
	"github.com/graphc/graphc/runtime/internal/chat"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// Attempt is one request of a stored run with its reply, or a question with its answer.
type Attempt struct {
	Node   string          `json:"node"` // or "node/tool", or "node/child" inside a subgraph
	Visit  int             `json:"visit"`
	Index  *int            `json:"index,omitempty"`
	Label  string          `json:"label,omitempty"`
	Number int             `json:"attempt"` // 1 for the first try
	Action plan.ActionKind `json:"action"`
	// Request has the rendered arguments, and for a model the body that was posted.
	// An expression that names a secret stands as it was written.
	Request any `json:"request"`
	// Status is "succeeded", "failed", "reused" from an earlier run, or "unfinished".
	Status  string         `json:"status"`
	Result  any            `json:"result"`
	Meta    map[string]any `json:"meta,omitempty"`
	Fault   *event.Fault   `json:"fault,omitempty"`
	Usage   *event.Usage   `json:"usage,omitempty"`
	Started time.Time      `json:"started_at"`
	Ended   time.Time      `json:"ended_at,omitzero"`
}

// Attempts returns the attempts of a node, with those of its tools or its subgraph,
// in the order in which they started. The node may be a path such as "a/b".
func (e *Engine) Attempts(ctx context.Context, id, node string) ([]Attempt, error) {
	return orNoError(e.attempts(ctx, id, node))
}

func (e *Engine) attempts(ctx context.Context, id, node string) ([]Attempt, *event.Error) {
	stored, err := e.readByID(ctx, id)
	if err != nil {
		return nil, err
	}
	program, err := sched.Load(stored.plan)
	if err == nil {
		err = program.CheckPath(node)
	}
	if err != nil {
		return nil, err
	}
	_, exchanges, err := sched.Exchanges(program, id, stored.events)
	attempts, secrets := []Attempt{}, action.KnownSecrets(program.Secrets, e.secret)
	for _, x := range exchanges {
		if sched.Within(x.Path, node) {
			a := attemptOf(x)
			a.Request, a.Result = secrets.MaskValue(a.Request), secrets.MaskValue(a.Result)
			attempts = append(attempts, a)
		}
	}
	return attempts, err
}

func attemptOf(x sched.Exchange) Attempt {
	a := Attempt{
		Node: x.Path, Visit: x.Start.Visit, Index: x.Start.Index, Label: x.Start.Label, Number: max(x.Start.Attempt, 1),
		Action: x.Kind, Request: x.Value, Status: "unfinished", Started: x.Start.At,
	}
	switch x.Kind {
	case plan.LLM:
		a.Request = chat.Shown(x.Value)
	case plan.Interrupt:
		args, _ := x.Value.(map[string]any)
		a.Request = map[string]any{"message": args["message"], "data": args["data"]}
	}
	switch end := x.End; {
	case x.Reused != nil:
		a.Status, a.Result, a.Meta = "reused", x.Reused.Result, x.Reused.Meta
	case end != nil:
		a.Result, a.Meta, a.Fault, a.Usage, a.Ended = end.Result, end.Meta, end.Fault, end.Usage, end.At
		if end.Fault != nil {
			a.Status = "failed"
		} else if end.Type != event.AttemptLost {
			a.Status = "succeeded"
		}
	}
	return a
}

// State returns the keys of a stored run's main graph that are set, with every write so far.
func (e *Engine) State(ctx context.Context, id string) (map[string]any, error) {
	stored, err := e.readByID(ctx, id)
	if err != nil {
		return nil, err
	}
	m, err := stored.restore(sched.RestoreOptions{})
	if err != nil {
		return nil, err
	}
	state, _ := action.KnownSecrets(stored.program.Secrets, e.secret).MaskValue(m.State()).(map[string]any)
	return state, nil
}
