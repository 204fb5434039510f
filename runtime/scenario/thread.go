package scenario

import (
	"slices"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// carried reads a mapping of the keys that the graph's thread carries.
func (r *reader) carried(section dsl.Field) []dsl.Field {
	main := r.suite.plan.Main()
	if section.Value != nil && main.Thread == nil {
		r.report(codeUnknownName, section.Key.Span, "", "`%s` has no `thread`", main.Name)
		return nil
	}
	entries := r.entries(section, "thread: {key: value}")
	for _, f := range entries {
		if keys := main.Thread.Keys; !slices.Contains(keys, f.Key.Text) {
			r.report(codeUnknownName, f.Key.Span, didYouMean(f.Key.Text, keys), "the thread of `%s` does not carry `%s`", main.Name, f.Key.Text)
		}
	}
	return entries
}

// thread is nil if the section is absent.
func (r *reader) thread(section dsl.Field) map[string]any {
	if section.Value == nil {
		return nil
	}
	values := map[string]any{}
	for _, f := range r.carried(section) {
		values[f.Key.Text] = f.Value.JSON()
	}
	return values
}

// expectThread compares with what the thread has after the run. Null stands for no value.
func (r *reader) expectThread(x *expectation, section dsl.Field) {
	for _, f := range r.carried(section) {
		name, want := f.Key.Text, f.Value.JSON()
		x.add(r.line(f.Key.Span), func(r *run) *Problem {
			values := r.threadBefore()
			if r.machine != nil {
				values, _ = r.machine.ThreadAfter(values)
			}
			return difference("thread."+name, want, values[name])
		})
	}
}

// threadBefore is the test's thread in place of the file's, so that `{}` can give a new one.
func (r *run) threadBefore() map[string]any {
	if r.test.thread != nil {
		return r.test.thread
	}
	return r.suite.shared.thread
}

// joinThread puts the thread in a run's settings, if the graph has one.
func (r *run) joinThread(program *sched.Program, settings *event.Settings) *event.Error {
	if !program.HasThread() {
		return nil
	}
	id, err := admit.ThreadID(program, runID, settings)
	if err != nil {
		return err
	}
	settings.Thread = &event.Thread{ID: id, Values: r.threadBefore()}
	return program.CheckThread(settings.Thread)
}
