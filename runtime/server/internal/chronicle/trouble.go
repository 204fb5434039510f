package chronicle

// A run's outcome says which failures and dead letters count. This finds the
// step of each, and says what came of it.

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/story"
)

// trouble is an entry of an outcome's failures or dead letters.
type trouble struct {
	*event.Failure
	moment *moment // nil if no node's event has it, as for a `finally` that was cut short
	repair int     // that began with it, if it is an earlier gap
}

// failureKey is what an outcome keeps of where a failure happened. Several may share one.
type failureKey struct {
	node, message string
	at            int64
	index         int // of the nearest item around it, or -1
}

func keyOf(failure *event.Failure, index *int) failureKey {
	key := failureKey{node: failure.Node, message: failure.Message, at: failure.At.UnixMicro(), index: -1}
	if index != nil {
		key.index = *index
	}
	return key
}

func (t *tree) noteFailure(m *moment, failure *event.Failure) {
	var index *int
	for around := range m.step.outwards() {
		if index = around.index; index != nil {
			break
		}
	}
	key, failed := keyOf(failure, index), t.latestWalk().failed
	failed[key] = append(failed[key], m)
}

// locate gives each failure a moment of its own, from the latest walk that has one.
func (t *tree) locate(failures []event.Failure, areGaps bool) []trouble {
	troubles := make([]trouble, len(failures))
	type chain struct {
		failureKey
		source string // one failure leaves a gap for each chain that led to it
	}
	remaining := map[chain][]*moment{}
	for i := range failures {
		failure := &failures[i]
		key := chain{keyOf(failure, failure.Index), failure.Source}
		if len(remaining[key]) == 0 {
			remaining[key] = t.candidates(key.failureKey, areGaps)
		}
		troubles[i] = trouble{Failure: failure, repair: len(t.walks)}
		if found := remaining[key]; len(found) > 0 {
			troubles[i].moment, remaining[key] = found[0], found[1:]
		}
	}
	return troubles
}

func (t *tree) candidates(key failureKey, ofGap bool) []*moment {
	for _, walk := range slices.Backward(t.walks) {
		found := walk.failed[key]
		if ofGap {
			found = slices.DeleteFunc(slices.Clone(found), func(m *moment) bool { return m.step.itsVisit().visit.State != story.DeadLettered })
		}
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

func (t trouble) place() string {
	if t.moment == nil {
		return t.Node
	}
	return t.moment.step.fullName()
}

// healed lists the dead letters of earlier walks that the run no longer has.
func (t *tree) healed(gaps []trouble) []trouble {
	// A chain may end at another node in the next walk, so a gap is known by its source.
	identity := func(gap trouble) string {
		if gap.moment == nil {
			return gap.Source
		}
		s := gap.moment.step
		if gap.Source == gap.Node {
			return s.fullName()
		}
		around := s.itsVisit().parent.fullName()
		return strings.TrimPrefix(around+" › "+gap.Source[strings.LastIndex(gap.Source, "/")+1:], " › ")
	}
	if len(t.earlierGaps) == 0 {
		return nil
	}
	latest := map[string]int{} // the last repair that began with the gap, or -1 if it is still there
	for _, gap := range t.earlierGaps {
		latest[identity(gap)] = gap.repair
	}
	for _, gap := range gaps {
		latest[identity(gap)] = -1
	}
	return slices.DeleteFunc(slices.Clone(t.earlierGaps), func(gap trouble) bool { return latest[identity(gap)] != gap.repair })
}

// origin is the innermost step whose failure made this one fail.
func (s *step) origin() *step {
	for _, inner := range slices.Backward(s.inside) {
		if inner.ending() == story.Failed && inner.call == 0 { // a tool's failure does not fail its node
			return inner.origin()
		}
	}
	return s
}

// sequel says in words what came of a failure that is no dead letter, and whether that made up for it.
func (v *view) sequel(m *moment) (text string, covered bool) {
	s, visit := m.step, m.step.itsVisit()
	switch {
	case m.kind == event.PartFailed && isModel(m.label):
		if model := s.modelAfter(m); model != "" {
			return "Covered by the model " + model, true
		}
		return "The next model was asked", false
	case m.kind == event.PartFailed:
		return "The model went on without it", true
	case len(visit.fellTo) > 0:
		return v.fallbackSequel(visit)
	case visit.ending() == story.DeadLettered:
		return "Left a dead letter", false
	case visit.ending() == story.FellBack:
		return "Fell back to " + strings.Join(visit.visit.Fallback, ", "), false
	case visit.ending() == story.Succeeded:
		return "Enough other items succeeded", true
	case visit.ending() == story.Failed && visit.parent.walk == nil:
		return "Failed the subgraph of " + visit.parent.fullName(), false
	}
	return "", false
}

func (v *view) fallbackSequel(visit *step) (text string, covered bool) {
	var names []string
	covered, failedToo := true, false
	for _, next := range visit.fellTo {
		names = append(names, next.node[strings.LastIndex(next.node, "/")+1:])
		state := v.stateOf(next)
		covered = covered && state == story.Succeeded
		failedToo = failedToo || state == story.Failed || state == story.FellBack || state == story.DeadLettered
	}
	targets := strings.Join(names, ", ")
	switch {
	case covered:
		return "Covered by " + targets, true
	case failedToo:
		return "Fell back to " + targets + ", which failed too", false
	}
	return "Fell back to " + targets, false
}

func isModel(label string) bool {
	return label != "" && !strings.HasPrefix(label, sched.ToolLabel) && !strings.HasPrefix(label, sched.ServerLabel)
}

// modelAfter names the first model that answered after a moment, if one has.
func (s *step) modelAfter(after *moment) string {
	for _, m := range s.moments {
		if m.seq > after.seq && m.attempt != nil && m.attempt.State == story.Succeeded && isModel(m.attempt.Label) {
			return m.attempt.Label
		}
	}
	return ""
}
