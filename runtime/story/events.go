package story

// What each type of event means. No reader of a fold has to know the types.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
)

// handling is what the fold does with a type of event. It has either run or visit.
type handling struct {
	// run takes an event that opens no visit. The walk's Latest is still the time
	// of the event before.
	run func(*Fold, *event.Event)
	// visit takes an event of a node.
	visit func(*Fold, *Visit, *event.Event)
	// note words the event, if a person who looks at the node should read of it.
	note func(*event.Event) *Note
}

// handlingOf has a case for every type. A test holds it to the source of package event.
func handlingOf(kind event.Type) handling {
	switch kind {
	case event.RunStarted, event.TimerFired:
		return handling{run: onlyTimePasses}
	case event.RunResumed:
		return handling{run: runResumed}
	case event.RepairStarted:
		return handling{run: repairStarted}
	case event.RunForked:
		return handling{run: runForked}
	case event.StopRequested:
		return handling{run: stopRequested}
	case event.RunFinished:
		return handling{run: runFinished}
	case event.FinallyStarted:
		return handling{run: finallyStarted}
	case event.FinallyFinished:
		return handling{run: finallyFinished}
	case event.GraphRestarted:
		return handling{run: graphRestarted}
	case event.Token:
		return handling{run: tokenArrived}

	case event.NodeStarted:
		return handling{visit: nodeStarted}
	case event.ItemFinished:
		return handling{visit: itemFinished}
	case event.ItemCancelled:
		return handling{visit: itemCancelled}
	case event.NodeFailed:
		return handling{visit: nodeFailed, note: failureNote}
	case event.FellBack:
		return handling{visit: fellBack, note: fallbackNote}
	case event.DeadLettered:
		return handling{visit: deadLettered, note: deadLetterNote}
	case event.NodeFinished:
		return handling{visit: nodeFinished, note: finishNote}
	case event.WaitStarted:
		return handling{visit: waitStarted, note: waitNote}
	case event.Interrupted:
		return handling{visit: interrupted, note: questionNote}
	case event.Answered:
		return handling{visit: answered, note: answerNote}
	case event.ToolStarted:
		return handling{visit: toolStarted, note: toolCallNote}
	case event.ToolFinished:
		return handling{visit: toolFinished, note: toolReplyNote}

	case event.AttemptStarted:
		return handling{visit: attemptStarted}
	case event.AttemptSucceeded:
		return handling{visit: attemptSucceeded}
	case event.AttemptFailed:
		return handling{visit: attemptFailed}
	case event.AttemptLost:
		return handling{visit: attemptLost}
	case event.RetryScheduled:
		return handling{visit: retryScheduled}
	case event.OutcomeReused:
		return handling{visit: outcomeReused, note: reuseNote}
	case event.PartFailed:
		return handling{visit: partFailed, note: failureNote}
	}
	return handling{}
}

func onlyTimePasses(*Fold, *event.Event) {}

func runResumed(f *Fold, e *event.Event) {
	f.bookTime(e.At) // the time since a kill does not count
	f.cutOffAttempts()
	w := f.walk
	w.Resumes++
	w.Outcome, w.Healed, w.Stopping = nil, nil, false
	for _, v := range f.open {
		if w.InFinally && !v.ofFinally { // only `finally` goes on
			continue
		}
		if v.underWay && v.State == CutOff {
			v.State = Running
		}
		if v.underWay && v.Node.State == CutOff {
			v.Node.State = Running
		}
	}
}

func repairStarted(f *Fold, e *event.Event) {
	f.beginWalk(e, f.walk.Repair+1)
}

func runForked(f *Fold, e *event.Event) {
	f.bookTime(e.At) // the time between the fork's point and the fork does not count
	f.cutOffAttempts()
	f.walk.ForkedFrom = e.Label
}

func stopRequested(f *Fold, _ *event.Event) {
	f.walk.Stopping = true
}

// runFinished says how each visit that has not finished was left. The worst of
// a node's visits counts for the node.
func runFinished(f *Fold, e *event.Event) {
	f.cutOffAttempts()
	w := f.walk
	w.Latest, w.Outcome = e.At, e.Outcome
	w.Healed = healed(f.earlierGaps, e.Outcome.DeadLetters)
	f.bookTime(e.At)
	for _, v := range f.open {
		v.leaveAs(v.stateAt(e.Outcome))
	}
	w.dropEarlierGaps()
	unfinished := f.unfinished()
	for _, state := range []State{CutOff, Waiting, Failed} {
		for _, v := range unfinished {
			if v.stateAt(e.Outcome) == state {
				v.Node.State = state
			}
		}
	}
}

// tokenArrived opens no visit, since a token may come after its attempt was cut off.
func tokenArrived(f *Fold, e *event.Event) {
	const kept = 60
	v := f.open[e.Visit]
	if v == nil {
		return
	}
	f.change.Visit = v
	text := []rune(v.Doing.Streamed + fmt.Sprint(e.Result))
	v.Doing.Streamed = string(text[max(len(text)-kept, 0):])
}

// goOn notes that a visit is under way, perhaps again after a failure.
func (f *Fold) goOn(v *Visit, e *event.Event) {
	f.itemOf(v, e)
	if !v.underWay {
		v.failed = false
		f.startClock(v)
	}
	if v.Node.State == Waiting {
		for around := v.Parent; around != nil; around = around.Parent {
			around.Node.State = Waiting
		}
	}
}

// hearFrom is goOn for an event that begins nothing. A visit whose start was not
// seen is not under way until it begins something, since there is nothing to show of it.
func (f *Fold) hearFrom(v *Visit, e *event.Event) {
	if v.startSeen {
		f.goOn(v, e)
	} else {
		f.itemOf(v, e)
	}
}

// begin starts an activity, in which the visit is Running or Waiting.
func (f *Fold) begin(v *Visit, e *event.Event, state State, activity Activity) {
	v.Node.State = state
	f.goOn(v, e)
	v.State, v.Doing = state, activity
}

// nodeStarted comes again for a visit that is taken up after its `if`, its
// `foreach` or its arguments failed.
func nodeStarted(f *Fold, v *Visit, e *event.Event) {
	if !v.startSeen {
		v.startSeen = true
		v.Node.Runs++
	}
	f.begin(v, e, Running, Activity{})
	if e.Skipped {
		v.State = Skipped
	}
}

func itemFinished(f *Fold, v *Visit, e *event.Event) {
	f.goOn(v, e)
	if item := f.change.Item; item != nil {
		v.endItem(item, nil)
	}
}

func nodeFailed(f *Fold, v *Visit, e *event.Event) {
	n, failure := v.Node, f.ownFailure(v, e)
	n.State, n.Failure = Failed, failure
	n.Failures++
	if !slices.Contains(n.Codes, failure.Code) {
		n.Codes = append(n.Codes, failure.Code)
	}
	v.failed = true
	if v.Failure == nil {
		v.Failure = failure
	}
	f.change.Failure = failure
	if item := f.itemOf(v, e); item != nil {
		v.endItem(item, failure) // the other items go on
		return
	}
	v.State = Failed
	f.stopClock(v)
}

// ownFailure is why a node failed in this walk. Where a repair fails again, the
// event repeats the earlier failure, and only the attempt has the new cause.
func (f *Fold) ownFailure(v *Visit, e *event.Event) *event.Failure {
	latest := f.latestFault(v, e)
	fault := *latest
	*latest = nil
	if f.walk.Repair == 0 || fault == nil || (fault.Code == e.Failure.Code && strings.Contains(e.Failure.Message, fault.Message)) {
		return e.Failure
	}
	own := *e.Failure
	own.Code, own.Message, own.Status, own.Err = fault.Code, fault.Message, nil, fault.Err
	if fault.Status != 0 {
		own.Status = new(fault.Status)
	}
	return &own
}

// latestFault is where the event's item, or else its visit, keeps that.
func (f *Fold) latestFault(v *Visit, e *event.Event) **event.Fault {
	if item := f.itemOf(v, e); item != nil {
		return &item.fault
	}
	return &v.fault
}

func fellBack(f *Fold, v *Visit, e *event.Event) {
	v.Fallback = e.Next
	v.Node.Fallback = withAll(v.Node.Fallback, e.Next)
	v.State, v.failed = FellBack, true
	f.change.FellBack = true
	switch {
	case slices.Equal(e.Next, []string{plan.ToFail}):
		v.State = Failed
		f.stopClock(v)
	case slices.Equal(e.Next, []string{plan.ToDeadLetter}): // it goes on to finish
		f.stopClock(v)
	default:
		f.close(v)
	}
	v.Node.State, v.Node.settled = v.State, v.State
}

func deadLettered(_ *Fold, v *Visit, _ *event.Event) {
	v.State, v.Node.State = DeadLettered, DeadLettered
	v.Node.DeadLetters++
}

func nodeFinished(f *Fold, v *Visit, e *event.Event) {
	n := v.Node
	v.Next = e.Next
	n.Next = withAll(n.Next, e.Next)
	f.change.Finished = true
	f.close(v)
	if e.Skipped {
		v.State, n.State = Skipped, Skipped
		return
	}
	if v.State != DeadLettered {
		v.State = Succeeded
	}
	n.settled = v.State
	switch {
	case n.State == DeadLettered:
	case f.clocks[n].visits > 0:
		n.State = Running // for another item of the subgraph around it
	default:
		n.State = Succeeded
	}
}

func waitStarted(f *Fold, v *Visit, e *event.Event) {
	f.begin(v, e, Waiting, Activity{Until: e.Until})
}

func interrupted(f *Fold, v *Visit, e *event.Event) {
	v.Node.Questions++
	f.begin(v, e, Waiting, Activity{Question: e.Interrupt})
	if e.Interrupt.Approval {
		awaitApproval(v, e)
	}
}

func answered(f *Fold, v *Visit, e *event.Event) {
	f.hearFrom(v, e)
	if e.Interrupt.Approval {
		f.takeVerdict(v, e)
	}
}

func attemptStarted(f *Fold, v *Visit, e *event.Event) {
	a := f.newAttempt(v, e)
	f.attempts[a.ID] = a
	f.change.Attempts = append(f.change.Attempts, a)
	f.begin(v, e, Running, Activity{Attempt: a})
}

func (f *Fold) newAttempt(v *Visit, e *event.Event) *Attempt {
	return &Attempt{ID: e.AttemptID, Number: e.Attempt, Visit: v, Item: f.itemOf(v, e), Label: e.Label, Call: e.Call, State: Running, Started: e.At}
}

func (f *Fold) endAttempt(v *Visit, e *event.Event, state State) {
	a := f.attempts[e.AttemptID]
	if a == nil { // it started before the fold did
		a = f.newAttempt(v, e)
	}
	delete(f.attempts, a.ID)
	if state == CutOff && a.cancelled {
		state = Cancelled
	}
	a.State, a.Ended = state, e.At
	a.Result, a.Meta, a.Fault, a.Breaker = e.Result, e.Meta, e.Fault, e.Breaker
	f.change.Attempts = append(f.change.Attempts, a)
	if a.cancelled { // its visit may have ended
		f.change.Item = a.Item
		return
	}
	*f.latestFault(v, e) = e.Fault
	f.hearFrom(v, e)
}

func attemptSucceeded(f *Fold, v *Visit, e *event.Event) {
	f.endAttempt(v, e, Succeeded)
	v.Node.Attempts++
	if e.Label != "" {
		v.Node.part(e.Label).Attempts++
	}
}

func attemptFailed(f *Fold, v *Visit, e *event.Event) {
	f.endAttempt(v, e, Failed)
	n := v.Node
	n.Attempts++
	n.Faults++
	if n.Fault != nil && (n.Label != e.Label || cause(n.Fault.Code, n.Fault.Status) != cause(e.Fault.Code, e.Fault.Status)) {
		n.causesDiffer = true
	}
	n.Fault, n.Label = e.Fault, e.Label
	if e.Label != "" {
		p := n.part(e.Label)
		p.Attempts++
		p.Faults++
		p.Fault = e.Fault
	}
}

func attemptLost(f *Fold, v *Visit, e *event.Event) {
	f.endAttempt(v, e, CutOff)
}

func retryScheduled(f *Fold, v *Visit, e *event.Event) {
	v.Node.Retries++
	f.goOn(v, e)
	v.Doing = Activity{Retry: e.Attempt, Until: e.Until}
}

func outcomeReused(f *Fold, v *Visit, e *event.Event) {
	v.Node.Reused++
	*f.latestFault(v, e) = nil
	f.hearFrom(v, e)
}

func partFailed(f *Fold, v *Visit, e *event.Event) {
	f.hearFrom(v, e)
	f.change.Failure = e.Failure
	*f.latestFault(v, e) = nil
	v.Node.Lapse = e.Failure
	p := v.Node.part(e.Label)
	p.Failures++
	if p.Fault == nil { // it made no attempt, as for media that a model cannot take
		p.Fault = &event.Fault{Code: e.Failure.Code, Message: e.Failure.Message}
	}
}
