package runtime

import (
	"context"
	"maps"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// RerunOptions are for a new run that builds on an earlier one.
type RerunOptions struct {
	// Options are the new run's. Its Inputs go over those of the earlier run.
	Options
	// From has nodes or tools, such as "a" or "a/b", that run anew in any case.
	From []string
}

// origin is the run that a rerun builds on.
type origin struct {
	rerun  *event.Rerun
	graph  string
	thread *event.Thread // nil if it had none
	mocked bool
}

// Rerun starts a new run of a plan, as a rule an edited one, with the inputs of a
// stored run. An action whose request is unchanged is not made: it takes the
// earlier success. The earlier run and its thread stay as they are, and the new
// run does not need the earlier one afterwards. It returns as [Engine.Run] does.
func (e *Engine) Rerun(ctx context.Context, id string, p *plan.Plan, options RerunOptions) (*Run, error) {
	run := newRun(options.ID, p)
	return run.settle(e.rerun(ctx, run, id, p, options))
}

func (e *Engine) rerun(ctx context.Context, run *Run, id string, p *plan.Plan, options RerunOptions) (*event.Outcome, *event.Error) {
	loaded, err := e.load(p)
	if err == nil && e.mocks == nil {
		err = loaded.refusal
	}
	for _, path := range options.From {
		if err == nil {
			err = loaded.program.CheckPath(path)
		}
	}
	if err != nil {
		return nil, err
	}
	earlier, err := e.readByID(ctx, id)
	if err != nil {
		return nil, err
	}
	m, err := earlier.restore(sched.RestoreOptions{ForRerun: true})
	if err != nil {
		return nil, err
	}
	inputs := map[string]any{}
	maps.Copy(inputs, earlier.settings.Inputs)
	maps.Copy(inputs, options.Inputs)
	options.Inputs = inputs
	from := &origin{&event.Rerun{Of: id, Outcomes: m.Reusable(options.From)}, earlier.program.Name(), m.Thread(), sched.IsMocked(&earlier.settings)}
	return e.start(ctx, run, p, options.Options, from)
}

// handOver puts in a rerun's settings what it has from the earlier run.
func (o *origin) handOver(program *sched.Program, run *Run, settings *event.Settings) *event.Error {
	settings.Rerun = o.rerun
	switch {
	case o.mocked && !sched.IsMocked(settings):
		return admit.InvalidInput("run `%s` was mocked, so a real run cannot build on it", o.rerun.Of)
	case !program.HasThread():
		return nil
	case o.thread == nil || o.graph != program.Name():
		return admit.InvalidInput("`%s` has a `thread`, and run `%s` was in no thread of that graph: start a new run", program.Name(), o.rerun.Of)
	}
	run.ThreadID, settings.Thread = o.thread.ID, o.thread
	return program.CheckThread(o.thread)
}
