package temporal

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/internal/sched"
)

const (
	// callTimeout bounds a call that the server answers by itself.
	callTimeout = 10 * time.Second
	// workerTimeout covers a change of worker, and the replay that follows.
	workerTimeout = 20 * time.Second
)

// Get returns where a run stands. One whose workflow is open, or was
// terminated, takes a worker to answer. The run is never nil. The error says that it
// could not be read: that of a run that failed is only in the run.
func (c *Client) Get(ctx context.Context, id string) (*runtime.Run, error) {
	run := &runtime.Run{ID: id}
	stored, err := c.read(ctx, id)
	if err != nil {
		return settle(run, nil, err)
	}
	outcome, err := stored.standing()
	if run.Graph = stored.Graph; err != nil {
		return settle(run, nil, err)
	}
	run.Outcome = *outcome
	return run, nil
}

// History returns a run's events whose Seq is above after.
func (c *Client) History(ctx context.Context, id string, after int64) ([]event.Event, error) {
	stored, err := c.read(ctx, id)
	if err != nil {
		return nil, err
	}
	return stored.events[min(max(after, 0), int64(len(stored.events))):], nil
}

// Repairable returns the ids of the task queue's runs that [Client.Repair] takes,
// the oldest first. Temporal lists a run a moment after it has ended.
func (c *Client) Repairable(ctx context.Context) ([]string, error) {
	began, err := c.listWithDeadLetters(ctx)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, id := range slices.SortedFunc(maps.Keys(began), func(a, b string) int { return began[a].Compare(began[b]) }) {
		at, err := c.locate(ctx, id)
		switch {
		case err != nil && err.Code != event.RunNotFound: // one that was deleted meanwhile is no error
			return nil, err
		case err != nil || at.result == nil || at.result.Status == event.Completed:
			continue
		}
		// One that cannot be read is listed, so that its repair says why.
		if stored, err := c.read(ctx, id); err != nil || admit.CarryOn(rowOf(id, stored.recordedOutcome()), event.RepairStarted) == nil {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// listWithDeadLetters gives the runs of which some execution closed with dead letters, and when the first such began.
func (c *Client) listWithDeadLetters(ctx context.Context) (map[string]time.Time, *event.Error) {
	began := map[string]time.Time{}
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: "WorkflowType = '" + runWorkflow + "' AND ExecutionStatus IN ('Completed', 'Failed')"}
	for {
		bounded, cancel := context.WithTimeout(ctx, callTimeout)
		page, err := c.temporal.ListWorkflow(bounded, request)
		cancel()
		if err != nil {
			return nil, serverError("", err)
		}
		for _, listed := range page.Executions {
			id, start := listed.Execution.WorkflowId, listed.StartTime.AsTime()
			if listed.TaskQueue == c.taskQueue && listed.Memo.GetFields()[deadLettersMemo] != nil && (began[id].IsZero() || start.Before(began[id])) {
				began[id] = start
			}
		}
		if request.NextPageToken = page.NextPageToken; len(page.NextPageToken) == 0 {
			return began, nil
		}
	}
}

// location is the latest execution of a run.
type location struct {
	id, execution, taskQueue string
	open                     bool
	result                   *closing // nil while it is open, and if it was terminated
}

// neverBegan reports a run that a worker refused. It does not count as one, and leaves its id free.
func (at *location) neverBegan() bool {
	return at.result != nil && at.result.Refusal != nil && at.result.Snapshot.Through == 0
}

func (c *Client) describe(ctx context.Context, id string) (*location, *event.Error) {
	if id == "" || admit.CheckRunID(id) != nil {
		return nil, &event.Error{Code: event.RunNotFound, Message: fmt.Sprintf("%.140q is not the id of a run", id)}
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	description, err := c.temporal.DescribeWorkflow(ctx, id, "")
	if err != nil {
		return nil, serverError(id, err)
	}
	if description.WorkflowType.Name != runWorkflow {
		return nil, notFound(id)
	}
	open := description.WorkflowCloseTime == nil || description.Status == enumspb.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW
	return &location{id: id, execution: description.WorkflowExecution.RunID, taskQueue: description.TaskQueueName, open: open}, nil
}

// locate is describe with the result.
func (c *Client) locate(ctx context.Context, id string) (*location, *event.Error) {
	at, err := c.describe(ctx, id)
	if err == nil && !at.open {
		at.result, err = c.awaitClosing(ctx, id, at.execution)
	}
	return at, err
}

// storedRun is all that Temporal has of a run.
type storedRun struct {
	*location
	*snapshot
	events []event.Event
}

func (c *Client) read(ctx context.Context, id string) (*storedRun, *event.Error) {
	at, err := c.locate(ctx, id)
	if err != nil {
		return nil, err
	}
	stored := &storedRun{location: at}
	if at.result != nil {
		stored.snapshot = &at.result.Snapshot
	} else if stored.snapshot, err = c.queryJournal(ctx, id, span{Execution: at.execution}); err != nil {
		return nil, err
	}
	if stored.events, err = c.events(ctx, id, stored.snapshot); err == nil && len(stored.events) == 0 {
		return nil, notFound(id)
	}
	return stored, err
}

func (c *Client) queryJournal(ctx context.Context, id string, want span) (*snapshot, *event.Error) {
	page, err := fetch(ctx, c.temporal, id, want)
	if err != nil {
		return nil, err
	}
	return decode[snapshot](page)
}

// events reads the span of which it is given the first page.
func (c *Client) events(ctx context.Context, id string, first *snapshot) ([]event.Event, *event.Error) {
	record, err := first.gather(func(want span) (converter.RawValue, *event.Error) { return fetch(ctx, c.temporal, id, want) })
	if err != nil {
		return nil, err
	}
	return unpack(id, record)
}

// recordedOutcome is nil unless the run has ended, paused or stopped.
func (r *storedRun) recordedOutcome() *event.Outcome { return r.events[len(r.events)-1].Outcome }

func (r *storedRun) standing() (*event.Outcome, *event.Error) {
	cutShort := r.result != nil && r.result.CutShort != nil
	if outcome := r.recordedOutcome(); outcome != nil && !cutShort {
		return outcome, nil
	}
	_, program, err := loadPlan(r.id, r.Plan)
	if err != nil {
		return nil, err
	}
	m, err := sched.Restore(program, r.id, r.events, sched.RestoreOptions{})
	switch {
	case err != nil:
		return nil, err
	case r.open:
		return m.Standing(event.Running), nil
	case cutShort:
		outcome := m.Standing(event.Failed)
		outcome.Error = r.result.CutShort
		return outcome, nil
	}
	return m.Standing(event.Killed), nil
}

func notFound(id string) *event.Error {
	return &event.Error{Code: event.RunNotFound, Message: fmt.Sprintf("Temporal has no run `%s`", id)}
}

func is[T error](err error) bool {
	_, found := errors.AsType[T](err)
	return found
}

func isTimeout(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || is[*serviceerror.DeadlineExceeded](err)
}

// isUnanswered reports a query that found no worker.
func isUnanswered(err error) bool { return isTimeout(err) || is[*serviceerror.FailedPrecondition](err) }

func serverError(id string, err error) *event.Error {
	switch {
	case is[*serviceerror.NotFound](err):
		return notFound(id)
	case is[*serviceerror.WorkflowExecutionAlreadyStarted](err):
		return admit.Exists(id)
	case errors.Is(err, context.Canceled) || is[*serviceerror.Canceled](err):
		return &event.Error{Code: event.StorageTransient, Message: "interrupted before Temporal had answered; the run is as it was", Err: err}
	case isTimeout(err) || is[*serviceerror.Unavailable](err) || is[*serviceerror.ResourceExhausted](err):
		return &event.Error{Code: event.StorageTransient, Message: "Temporal does not answer: " + err.Error(), Err: err}
	}
	return &event.Error{Code: event.Storage, Message: "Temporal: " + err.Error(), Err: err}
}
