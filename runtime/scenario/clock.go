package scenario

import (
	"time"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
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
