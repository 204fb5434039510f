package scenario

import (
	"fmt"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// startOf is where the clock stands when a test begins.
func (s *Suite) startOf(t *test) time.Time {
	switch {
	case !t.startedAt.IsZero():
		return t.startedAt
	case !s.shared.startedAt.IsZero():
		return s.shared.startedAt
	}
	return time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
}

// startedAt is zero if the key is absent or wrong.
func (r *reader) startedAt(f dsl.Field) time.Time {
	const help = "write a fixed date, such as `2027-01-31` or `2027-01-31T09:30:00Z`"
	if f.Value == nil {
		return time.Time{}
	}
	text, _ := f.Value.Scalar.(string)
	moment, ok := expression.ParseMoment(text)
	switch {
	case text == "":
		r.wrong(f, "a date", help)
	case expression.HasUnknownZone(text):
		r.report(codeSchema, f.Value.Span, "write the zone as an offset, such as `+0100`", "the time zone of `%s` is not known", text)
	case !ok:
		r.report(codeSchema, f.Value.Span, help, "`started_at` must be a date, and `%s` is not one", text)
	case !moment.After(time.Time{}): // the scheduler takes the zero time for none
		r.report(codeSchema, f.Value.Span, help, "`started_at` must be later than 0001-01-01T00:00:00Z")
	default:
		return moment
	}
	return time.Time{}
}

// takes is nil if the key is wrong. The fault is the entry's, and may be nil.
func (r *reader) takes(t target, f dsl.Field, fault *event.Fault) *time.Duration {
	const help = "write a fixed one with a unit, such as `500ms`, `30s` or `1h30m`"
	text, _ := f.Value.Scalar.(string)
	duration, err := time.ParseDuration(text)
	switch {
	case text == "":
		r.wrong(f, "a duration", help)
	case err != nil || duration < 0:
		r.report(codeSchema, f.Value.Span, help, "`takes` must be a duration, and `%s` is not one", text)
	case t.kind() == plan.Interrupt && fault != nil:
		r.report(codeSchema, f.Key.Span, "leave `takes` out", "a question that nobody answers takes its whole `timeout`")
	default:
		return &duration
	}
	return nil
}

// outlasts gives the timeout that ends an attempt before its mock has answered, or nil.
func (got *answer) outlasts(a *sched.Attempt) *event.Fault {
	if got == nil || got.takes == nil || a.Timeout == 0 || *got.takes <= time.Duration(a.Timeout) {
		return nil
	}
	return &event.Fault{Code: event.Timeout, Message: fmt.Sprintf("no answer within %s", a.Timeout)}
}
