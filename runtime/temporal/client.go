package temporal

import (
	"cmp"
	"context"
	"fmt"
	"os"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/internal/journal"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// Client starts and follows runs. Its methods behave as those of
// [runtime.Engine], except that a run outlives the process that started it, and
// waits for a worker if there is none. It is safe for concurrent use.
type Client struct {
	// OnNoWorker, if it is set before use, is told when a run that is being followed waits for a worker.
	OnNoWorker func(taskQueue string)
	// Env is as in [runtime.Config]. Settings are read here, where a run starts, and not on the worker.
	Env func(name string) string

	temporal  client.Client
	taskQueue string
}

// NewClient starts runs on a task queue, or on [DefaultTaskQueue] if that is empty.
func NewClient(c client.Client, taskQueue string) *Client {
	return &Client{temporal: c, taskQueue: cmp.Or(taskQueue, DefaultTaskQueue), Env: os.Getenv}
}

// Run runs a plan until it ends, pauses or stops. Cancelling ctx is a clean stop.
// Events come a moment after they happen, and tokens do not come.
func (c *Client) Run(ctx context.Context, p *plan.Plan, options runtime.Options) (*runtime.Run, error) {
	run := &runtime.Run{ID: cmp.Or(options.ID, admit.NewRunID())}
	outcome, err := c.start(ctx, run, p, options)
	return settle(run, outcome, err)
}

func (c *Client) start(ctx context.Context, run *runtime.Run, p *plan.Plan, options runtime.Options) (*event.Outcome, *event.Error) {
	program, err := sched.Load(p)
	if err != nil {
		return nil, err
	}
	run.Graph = program.Name()
	if err := cmp.Or(refuseFolder(p), refuseThread(p)); err != nil {
		return nil, err
	}
	settings, err := admit.Start(program, run.ID, options.Inputs, admit.Limits{
		MaxSteps: options.MaxSteps, Concurrency: options.Concurrency, Timeout: options.Timeout, ToolTimeout: options.ToolTimeout,
	})
	if err != nil {
		return nil, err
	}
	if size := sizeOf(encode(settings.Inputs)); size > maxPayload {
		return nil, admit.InvalidInput("%s", tooLarge("the inputs' JSON", size, maxPayload))
	}
	if settings.Env, err = admit.Env(program, c.Env); err != nil {
		return nil, err
	}
	if size := sizeOf(encode(settings.Inputs)) + sizeOf(encode(settings.Env)); settings.Env != nil && size > maxPayload {
		return nil, admit.InvalidInput("%s", tooLarge("the JSON of the inputs and settings", size, maxPayload))
	}
	o := newOpening(&request{Type: event.RunStarted, Settings: settings}, snapshot{Graph: run.Graph, Dir: p.Dir})
	if o.Snapshot.Plan, err = journal.EncodePlan(p); err != nil {
		return nil, err
	}
	if size := len(o.Snapshot.Plan); size > maxPlan {
		return nil, &event.Error{Code: event.InvalidGraph, Message: tooLarge("the compressed plan", size, maxPlan)}
	}
	execution, err := c.open(ctx, run.ID, c.taskQueue, o, enumspb.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE)
	if err != nil && err.Code == event.RunExists {
		if earlier, problem := c.locate(ctx, run.ID); problem == nil && earlier.neverBegan() {
			execution, err = c.open(ctx, run.ID, c.taskQueue, o, enumspb.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE_FAILED_ONLY)
		}
	}
	if err != nil {
		return nil, err
	}
	return c.follow(ctx, &follower{id: run.ID, execution: execution, mayPause: mayPause(p), onEvent: options.OnEvent})
}

// open starts an execution, even if ctx has ended: the run then stops at once.
func (c *Client) open(ctx context.Context, id, taskQueue string, o opening, reuse enumspb.WorkflowIdReusePolicy) (execution string, _ *event.Error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	started, err := c.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: id, TaskQueue: taskQueue, WorkflowIDReusePolicy: reuse, WorkflowExecutionErrorWhenAlreadyStarted: true,
		WorkflowTaskTimeout: o.Snapshot.taskTimeout(), StaticSummary: clip(o.Snapshot.Graph),
	}, runWorkflow, encode(o))
	if err != nil {
		return "", serverError(id, err)
	}
	return started.GetRunID(), nil
}

// Resume continues a failed, stopped or paused run, or one whose workflow was terminated.
func (c *Client) Resume(ctx context.Context, id string, options runtime.ResumeOptions) (*runtime.Run, error) {
	run := &runtime.Run{ID: id}
	outcome, err := c.carryOn(ctx, run, event.RunResumed, options)
	return settle(run, outcome, err)
}

// Repair tries the dead letters of a run again, and redoes what depends on them.
func (c *Client) Repair(ctx context.Context, id string, options runtime.ResumeOptions) (*runtime.Run, error) {
	run := &runtime.Run{ID: id}
	if options.Answer != nil {
		return settle(run, nil, admit.AnswerToRepair())
	}
	outcome, err := c.carryOn(ctx, run, event.RepairStarted, options)
	return settle(run, outcome, err)
}

func newRequest(how event.Type, options runtime.ResumeOptions) (*request, *event.Error) {
	settings, refusal := admit.Limits{
		MaxSteps: options.MaxSteps, Concurrency: options.Concurrency, Timeout: options.Timeout, ToolTimeout: options.ToolTimeout,
	}.Settings()
	r := &request{Type: how, Settings: settings}
	if refusal != nil || options.Answer == nil {
		return r, refusal
	}
	value, err := jsonvalue.From(options.Answer.Value)
	if err != nil {
		return nil, admit.InvalidInput("the answer is not a JSON value: %v", err)
	}
	r.Answer = &answer{Interrupt: options.Answer.Interrupt, Value: value}
	if size := sizeOf(encode(r.Answer)); size > maxAnswer {
		return nil, admit.InvalidInput("%s", tooLarge("the answer", size, maxAnswer))
	}
	return r, nil
}

func (c *Client) carryOn(ctx context.Context, run *runtime.Run, how event.Type, options runtime.ResumeOptions) (*event.Outcome, *event.Error) {
	r, err := newRequest(how, options)
	if err != nil {
		return nil, err
	}
	stored, err := c.read(ctx, run.ID)
	if err != nil {
		return nil, err
	}
	run.Graph = stored.Graph
	f := &follower{id: run.ID, execution: stored.execution, seen: stored.Through, mayPause: true, onEvent: options.OnEvent}
	if stored.open {
		f.seen, err = c.update(ctx, f, r)
	} else {
		f.execution, err = c.reopen(ctx, stored, r)
	}
	if err != nil {
		return nil, err
	}
	if stored.open && r.Answer != nil {
		if standing, err := c.standingIfAnswered(ctx, f); standing != nil || err != nil {
			return standing, err
		}
	}
	return c.follow(ctx, f)
}

// update gives a request to a paused run, and returns the number of the last event before it.
func (c *Client) update(ctx context.Context, f *follower, r *request) (seq int64, _ *event.Error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), workerTimeout)
	defer cancel()
	handle, err := c.temporal.UpdateWorkflow(ctx, client.UpdateWorkflowOptions{
		WorkflowID: f.id, RunID: f.execution, UpdateName: resumeUpdate, Args: []any{encode(r)}, WaitForStage: client.WorkflowUpdateStageCompleted,
	})
	if err == nil {
		if err = handle.Get(ctx, &seq); err == nil {
			return seq, nil
		}
	}
	if details, refused := detailsOf(err); refused {
		refusal, problem := decode[event.Error](details)
		return 0, cmp.Or(problem, refusal)
	}
	problem := serverError(f.id, err)
	if problem.Code == event.RunNotFound { // that execution has closed meanwhile
		return 0, admit.Stale(f.id)
	}
	return 0, problem
}

// reopen starts the next execution of a run whose workflow has closed.
func (c *Client) reopen(ctx context.Context, stored *storedRun, r *request) (execution string, _ *event.Error) {
	if err := cmp.Or(admit.CarryOn(rowOf(stored.id, stored.recordedOutcome()), r.Type), stored.checkSize(stored.id)); err != nil {
		return "", err
	}
	// Reading may have taken long enough for another resume to come and go.
	latest, err := c.describe(ctx, stored.id)
	if err != nil {
		return "", err
	}
	if latest.execution != stored.execution {
		return "", admit.Stale(stored.id)
	}
	o := newOpening(r, *stored.snapshot)
	execution, err = c.open(ctx, stored.id, stored.taskQueue, o, enumspb.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE)
	if err != nil && err.Code == event.RunExists {
		return "", admit.Stale(stored.id)
	}
	return execution, err
}

// Stop stops a running or paused run, waits until it has stopped, and returns as [Client.Get] does.
func (c *Client) Stop(ctx context.Context, id string) (*runtime.Run, error) {
	at, err := c.describe(ctx, id)
	if err == nil && at.open {
		err = c.stop(ctx, at)
	}
	if err != nil {
		return settle(&runtime.Run{ID: id}, nil, err)
	}
	run, problem := c.Get(ctx, id)
	if !at.open && (run.Status == event.Completed || run.Status == event.Degraded) {
		return settle(run, nil, admit.StopFinished(id))
	}
	return run, problem
}

func (c *Client) stop(ctx context.Context, at *location) *event.Error {
	if err := c.signalStop(ctx, at.id); err != nil {
		return err
	}
	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	closed := make(chan *event.Error, 1)
	go func() {
		_, err := c.awaitClosing(waiting, at.id, at.execution)
		closed <- err
	}()
	select {
	case taskQueue := <-c.unattended(waiting, at.id, giveUpAfter):
		return stopAwaitsWorker(at.id, taskQueue)
	case err := <-closed:
		if err != nil && ctx.Err() != nil {
			return admit.StopPending(at.id, ctx.Err())
		}
		return err
	}
}

func (c *Client) signalStop(ctx context.Context, id string) *event.Error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := c.temporal.SignalWorkflow(ctx, id, "", stopSignal, nil); err != nil {
		if problem := serverError(id, err); problem.Code != event.RunNotFound { // unless it has closed meanwhile
			problem.Message = fmt.Sprintf("run `%s` could not be asked to stop: %s", id, problem.Message)
			return problem
		}
	}
	return nil
}

// settle fills in how the run came out. With an error, it was refused or cut short.
func settle(run *runtime.Run, outcome *event.Outcome, err *event.Error) (*runtime.Run, error) {
	if err != nil {
		outcome = admit.Refused(err)
	}
	if run.Outcome = *outcome; run.Error != nil {
		return run, run.Error
	}
	return run, nil
}
