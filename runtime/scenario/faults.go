package scenario

import (
	"errors"
	"fmt"
	"slices"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
)

// maxFaultActions bounds a sweep, whose cost grows with the cube of the actions.
const maxFaultActions = 150

// FaultRun is a run in which some actions failed at every attempt.
type FaultRun struct {
	Failing []string
	// Reached says that each of them was tried.
	Reached bool
	// Outcome is nil if the run could not be taken to its end. Problem says why.
	Outcome *event.Outcome
	Problem string
}

// Faults fails each action and tool in turn, and then each pair, under the
// file's shared inputs and mocks. It stops at a run that does not end, and
// returns the runs so far with the error.
func (s *Suite) Faults() ([]FaultRun, error) {
	if len(s.Diagnostics) > 0 {
		return nil, errors.New("the file has errors")
	}
	var actions []target
	for t := range s.nodes.actions(s.mockedGraphs(&test{})) {
		if actions = append(actions, t); len(actions) > maxFaultActions {
			return nil, fmt.Errorf("the graph has more than %d actions, which is the limit for trying every pair; try its subgraphs one by one", maxFaultActions)
		}
	}
	switch calm := s.play(&test{}); {
	case calm.stuck != nil:
		return nil, fmt.Errorf("it needs a whole run under the file's shared `mocks`, but %s", calm.stuck.Message)
	case calm.machine == nil:
		section := "inputs"
		if calm.outcome.Error.Context["env"] != nil {
			section = "env"
		} else if calm.outcome.Error.Context["keys"] != nil {
			section = "thread"
		}
		return nil, fmt.Errorf("it needs a run with the file's shared `%s`, but %s", section, calm.outcome.Error.Message)
	}
	var sets [][]target
	for _, t := range actions {
		sets = append(sets, []target{t})
	}
	for i, first := range actions {
		for _, second := range actions[i+1:] {
			sets = append(sets, []target{first, second})
		}
	}
	var runs []FaultRun
	for _, failing := range sets {
		run, endless := s.fail(failing)
		if runs = append(runs, run); endless {
			return runs, errors.New("a run did not end, so the rest were not tried")
		}
	}
	return runs, nil
}

func (s *Suite) fail(failing []target) (run FaultRun, endless bool) {
	mocks := map[string]*mock{}
	for _, t := range failing {
		run.Failing = append(run.Failing, t.path)
		mocks[t.path] = &mock{t, []*sequence{{entries: []*entry{{fault: outage(t)}}}}}
	}
	r := s.play(&test{setting: setting{mocks: mocks}})
	run.Reached = true
	for _, t := range failing {
		run.Reached = run.Reached && len(r.calls[t.path]) > 0
	}
	if r.stuck != nil {
		run.Problem = r.stuck.Message
	} else {
		run.Outcome = r.outcome
	}
	return run, r.endless
}

// outage is how an action fails when what it needs is down.
func outage(t target) *event.Fault {
	fault := &event.Fault{Code: event.Connection}
	switch t.kind() {
	case plan.Exec:
		fault.Code, fault.Status = event.ExitStatus, 1
		accepted, _ := t.action().Args["ok"].([]any)
		for slices.Contains(accepted, any(fault.Status)) {
			fault.Status++
		}
	case plan.Call:
		fault.Code = event.ActionFailed
	case plan.Subgraph:
		fault.Code = event.Subgraph
	}
	fault.Message = mockedMessage(fault)
	return fault
}
