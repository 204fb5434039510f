package temporal

import (
	"fmt"
	"time"

	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/converter"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/journal"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/store"
)

// execution is one execution of a run's workflow.
type execution struct {
	host     *host
	id, self string   // the run's id, and Temporal's for this execution
	origin   snapshot // what it opened with

	plan    *plan.Plan
	program *sched.Program
	machine *sched.Machine // nil until the run is restored
	journal []event.Event
	packed  packed // kept for its other pages
	since   int64  // the event at which the run last started or went on

	request     *request // accepted, and not yet given to the machine
	inbox       []event.Event
	queue       []*sched.Attempt // started, as the machine sees it, and not yet scheduled
	flying      map[int]workflow.CancelFunc
	uncollected []sentResult
	busy        struct{ large, small, fetching int } // the activities in flight

	activityEnded bool
	now, wake     time.Time
	alarm         alarm
	task          taskUsage
	// restoredAt is the history's size once the run was restored.
	restoredAt int
}

// run is the workflow.
func (h *host) run(cancellable workflow.Context, input converter.RawValue) (converter.RawValue, error) {
	ctx, _ := workflow.NewDisconnectedContext(cancellable) // to cancel the workflow is to stop the run
	var o *opening
	var err *event.Error
	allowSlow(ctx, func() { o, err = decode[opening](input) })
	if err != nil {
		return converter.RawValue{}, err
	}
	ids := workflow.GetInfo(ctx).WorkflowExecution
	x := &execution{host: h, id: ids.ID, self: ids.RunID, origin: o.Snapshot, request: o.Request, uncollected: o.Uncollected}
	x.flying = map[int]workflow.CancelFunc{}
	if err := x.listen(ctx, cancellable); err != nil {
		return converter.RawValue{}, err
	}
	if o.Format > latestFormat {
		err = &event.Error{Code: event.SchemaVersion, Message: fmt.Sprintf("run `%s` has format %d, and this worker reads up to %d: upgrade it", x.id, o.Format, latestFormat)}
	}
	if err == nil && x.request != nil {
		err = journal.CheckSemantics(x.id, x.request.Settings)
	}
	if err == nil {
		err = x.restore(ctx)
	}
	if err == nil && x.request != nil {
		err = x.admitRecorded(ctx, x.request)
	}
	if err != nil {
		return converter.RawValue{}, failure(err.Code, err.Message, encode(closing{Status: event.Failed, Refusal: err, Snapshot: x.origin}))
	}
	for {
		ended := x.drive(ctx)
		switch s, err := x.lastSnapshot(ctx); {
		case err != nil:
			return converter.RawValue{}, cutShort(s, err)
		case ended:
			return x.finish(ctx, s)
		case x.dueToContinue(ctx): // unless a stop has come meanwhile
			return converter.RawValue{}, x.continueAsNew(ctx, s)
		}
	}
}

func (x *execution) restore(ctx workflow.Context) *event.Error {
	record, err := x.origin.gather(func(want span) (page converter.RawValue, _ *event.Error) {
		if err := scheduleFetch(ctx, want).Get(ctx, &page); err != nil {
			return page, &event.Error{Code: event.StorageTransient, Message: clip("the run's journal cannot be read: " + err.Error())}
		}
		return page, nil
	})
	if err == nil {
		allowSlow(ctx, func() { err = x.load(record) })
	}
	x.restoredAt = workflow.GetInfo(ctx).GetCurrentHistorySize()
	return err
}

func (x *execution) load(record store.Record) (err *event.Error) {
	if x.plan, x.program, err = loadPlan(x.id, x.origin.Plan); err != nil {
		return err
	}
	if x.request != nil && x.request.Type == event.RunStarted {
		x.machine = sched.New(x.program, x.id)
		return nil
	}
	if x.journal, err = unpack(x.id, record); err != nil {
		return err
	}
	ended := map[int]bool{}
	for _, result := range x.uncollected {
		ended[result.AttemptID] = true
	}
	for i := range x.journal {
		x.note(&x.journal[i])
		if e := &x.journal[i]; e.AttemptID != 0 && e.Type != event.AttemptStarted {
			ended[e.AttemptID] = true
		}
	}
	options := sched.RestoreOptions{ForRepair: x.request != nil && x.request.Type == event.RepairStarted}
	if x.request == nil { // the attempts that were queued still are, and a step tells when to wake
		x.wake = x.now
		options.OnAttempt = func(attempt *sched.Attempt) {
			if !ended[attempt.ID] {
				x.queue = append(x.queue, attempt)
			}
		}
	}
	x.machine, err = sched.Restore(x.program, x.id, x.journal, options)
	return err
}

func loadPlan(id string, record []byte) (*plan.Plan, *sched.Program, *event.Error) {
	p, err := journal.DecodePlan(id, record)
	if err != nil {
		return nil, nil, err
	}
	program, err := sched.Load(p)
	return p, program, err
}

func (x *execution) continueAsNew(ctx workflow.Context, s snapshot) error {
	if err := s.checkSize(x.id); err != nil {
		return cutShort(s, err)
	}
	next := newOpening(x.request, s)
	next.Uncollected = x.uncollected
	return workflow.NewContinueAsNewError(workflow.WithWorkflowTaskTimeout(ctx, s.taskTimeout()), runWorkflow, encode(next))
}

func cutShort(s snapshot, err *event.Error) error {
	return failure(err.Code, err.Message, encode(closing{Status: event.Failed, CutShort: err, Snapshot: s}))
}

// finish closes the workflow in the way that Temporal shows most like the run's status.
func (x *execution) finish(ctx workflow.Context, s snapshot) (none converter.RawValue, _ error) {
	outcome := x.machine.Outcome()
	if count := len(outcome.DeadLetters); count > 0 {
		if err := workflow.UpsertMemo(ctx, map[string]any{deadLettersMemo: count}); err != nil {
			return none, err
		}
	}
	result := closing{Status: outcome.Status, Snapshot: s}
	allowSlow(ctx, func() {
		const smallOutputs = 64 << 10
		if sizeOf(encode(outcome.Outputs)) <= smallOutputs {
			result.Outputs = outcome.Outputs
		}
	})
	switch outcome.Status {
	case event.Failed:
		return none, failure(outcome.Error.Code, outcome.Error.Message, encode(result))
	case event.Stopped:
		return none, sdk.NewCanceledError(encode(result))
	}
	return encode(result), nil
}

// allowSlow does work that never blocks, but may outlast the second after which
// the SDK suspects a deadlock. The SDK offers that only to data converters.
func allowSlow(ctx workflow.Context, work func()) {
	patient := workflow.DataConverterWithoutDeadlockDetection(workConverter{work: work})
	_, _ = patient.(workflow.ContextAware).WithWorkflowContext(ctx).ToPayload(nil) // it has neither result nor error
}

type workConverter struct {
	converter.DataConverter
	work func()
}

func (c workConverter) ToPayload(any) (*commonpb.Payload, error) {
	c.work()
	return nil, nil
}
