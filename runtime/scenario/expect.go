package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// expectation is a test's `expect`.
type expectation struct {
	status  event.Status
	mayFail bool // it says how the run ends
	checks  []check
}

// check gives a problem without its line, or nil.
type check struct {
	line int
	test func(r *run) *Problem
}

func (x *expectation) add(line int, test func(r *run) *Problem) {
	x.checks = append(x.checks, check{line, test})
}

func (x *expectation) check(r *run) (problems []Problem) {
	if !x.mayFail && r.outcome.Status == event.Failed {
		problems = append(problems, Problem{Line: r.test.line, Message: "the run failed, and `expect` has no `status` or `error` that says so", Actual: describeEnd(r.outcome)})
	}
	for _, c := range x.checks {
		if problem := c.test(r); problem != nil {
			problem.Line = c.line
			problems = append(problems, *problem)
		}
	}
	slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return problems
}

func (r *reader) expectation(f dsl.Field) (x expectation) {
	fields := r.keys(f, "`expect`", "expect: {status: completed}", "status", "error", "ran", "skipped", "outputs", "thread", "assert")
	if given := fields["status"]; given.Value != nil {
		want := event.Status(r.oneOf(given, texts(event.Completed, event.Degraded, event.Failed, event.Paused)...))
		x.status, x.mayFail = want, true
		x.add(r.line(given.Key.Span), func(r *run) *Problem {
			return unless(r.outcome.Status == want, "the status differs", string(want), describeEnd(r.outcome))
		})
	}
	if given := fields["error"]; given.Value != nil {
		r.expectError(&x, given)
	}
	r.expectRuns(&x, fields["ran"], true)
	r.expectRuns(&x, fields["skipped"], false)
	r.expectThread(&x, fields["thread"])

	main := r.suite.plan.Main()
	names := graphNames(main)
	names["run"] = []string{"id", "started_at", "dir"}
	names["calls"], names["outputs"] = nil, outputNames(main)
	names["approvals"], names["usage"] = nil, nil
	for _, output := range r.entries(fields["outputs"], "outputs: {name: value}") {
		name, want := output.Key.Text, output.Value.JSON()
		if !slices.Contains(names["outputs"], name) {
			r.report(codeUnknownName, output.Key.Span, didYouMean(name, names["outputs"]), "`%s` has no output `%s`", main.Name, name)
		}
		x.add(r.line(output.Key.Span), func(r *run) *Problem {
			got, given := r.outcome.Outputs[name]
			if !given {
				return &Problem{Message: "there is no output `" + name + "`", Expected: excerpt(want), Actual: "the run is " + describeEnd(r.outcome)}
			}
			return difference("outputs."+name, want, got)
		})
	}
	for _, item := range items(fields["assert"]) {
		condition := r.condition(item, names)
		x.add(r.line(item.Value.Span), func(r *run) *Problem { return assert(condition, r) })
	}
	return x
}

func unless(holds bool, message, expected, actual string) *Problem {
	if holds {
		return nil
	}
	return &Problem{Message: message, Expected: expected, Actual: actual}
}

func (r *reader) expectRuns(x *expectation, list dsl.Field, want bool) {
	for _, item := range items(list) {
		path := r.text(item)
		if path == "" {
			continue
		}
		r.target(path, item.Value.Span)
		message := "`" + path + "` should have run, but did not"
		if !want {
			message = "`" + path + "` should have been skipped, but ran"
		}
		x.add(r.line(item.Value.Span), func(r *run) *Problem {
			return unless((r.trail.ran[path] || len(r.calls[path]) > 0) == want, message, "", "")
		})
	}
}

func (r *reader) expectError(x *expectation, f dsl.Field) {
	if f.Value.JSON() == nil { // no error, which is expected anyway
		return
	}
	fields := map[string]dsl.Field{"code": f}
	if f.Value.Kind == dsl.MappingValue {
		fields = r.keys(f, "a run's `error`", "", "code", "message", "node", "cause", "context")
	}
	if code, _ := fields["code"].Value.JSON().(string); slices.Contains(failureCodes(), code) {
		r.report(codeSchema, fields["code"].Value.Span, "write `error: {code: node_failed, cause: {code: "+code+"}}`", "`%s` is why a node fails, not why a run does", code)
	} else {
		r.oneOf(fields["code"], texts(event.Unhandled, event.InvalidInput, event.EdgeCondition, event.InvalidRoute, event.Reducer,
			event.Output, event.StepLimit, event.Deadline)...)
	}
	if path := r.text(fields["node"]); path != "" {
		r.target(path, fields["node"].Value.Span)
	}
	r.keys(fields["cause"], "a failure", "cause: {code: timeout}", "source", "node", "code", "message", "status", "attempts", "tier", "at", "index", "item")
	want := map[string]any{}
	for key, field := range fields {
		want[key] = field.Value.JSON()
	}
	x.mayFail = true
	x.add(r.line(f.Key.Span), func(r *run) *Problem {
		if r.outcome.Error == nil {
			return &Problem{Message: "the run has no error", Expected: excerpt(want), Actual: describeEnd(r.outcome)}
		}
		return partDifference("error", want, errorValue(r.outcome.Error))
	})
}

func errorValue(err *event.Error) any {
	value, _ := jsonvalue.From(err) // it holds only JSON values
	return value
}

// partDifference looks only at the fields that are wanted, and for a part of a message.
func partDifference(path string, want, got any) *Problem {
	wanted, isObject := want.(map[string]any)
	fields, bothObjects := got.(map[string]any)
	if part, isText := want.(string); isText && strings.HasSuffix(path, ".message") {
		return unless(strings.Contains(jsonvalue.Text(got), part), "`"+path+"` does not contain the text", excerpt(want), excerpt(got))
	}
	if !isObject || !bothObjects {
		return difference(path, want, got)
	}
	for _, key := range sortedKeys(wanted) {
		if problem := partDifference(path+"."+key, wanted[key], fields[key]); problem != nil {
			return problem
		}
	}
	return nil
}

// difference goes down to the first part in which two values differ.
func difference(path string, want, got any) *Problem {
	if jsonvalue.Equal(want, got) {
		return nil
	}
	switch want := want.(type) {
	case map[string]any:
		if got, ok := got.(map[string]any); ok && slices.Equal(sortedKeys(want), sortedKeys(got)) {
			for _, key := range sortedKeys(want) {
				if problem := difference(path+"."+key, want[key], got[key]); problem != nil {
					return problem
				}
			}
		}
	case []any:
		if got, ok := got.([]any); ok && len(got) == len(want) {
			for i := range want {
				if problem := difference(fmt.Sprintf("%s[%d]", path, i), want[i], got[i]); problem != nil {
					return problem
				}
			}
		}
	}
	expected, actual := excerptsApart(want, got)
	return &Problem{Message: "`" + path + "` differs", Expected: expected, Actual: actual}
}

const excerptLength = 300

func excerpt(value any) string { return cut(encode(value), 0) }

// excerptsApart shows two long values from a little before where they part.
func excerptsApart(a, b any) (string, string) {
	x, y := encode(a), encode(b)
	same := 0
	for same < min(len(x), len(y)) && x[same] == y[same] {
		same++
	}
	from := 0
	if max(len(x), len(y)) > excerptLength {
		from = max(same-excerptLength/4, 0)
	}
	return cut(x, from), cut(y, from)
}

func encode(value any) string {
	data, _ := jsonvalue.Encode(value) // a JSON value always encodes
	return string(data)
}

func cut(text string, from int) string {
	if from > 0 {
		text = "…" + text[from:]
	}
	if len(text) > excerptLength {
		text = text[:excerptLength] + "…"
	}
	return strings.ToValidUTF8(text, "")
}

func describeEnd(o *event.Outcome) string {
	switch o.Status {
	case event.Failed:
		return fmt.Sprintf("failed (%v)", o.Error)
	case event.Degraded:
		return fmt.Sprintf("degraded (the first gap is `%s`: %s)", o.DeadLetters[0].Source, o.DeadLetters[0].Message)
	}
	return string(o.Status)
}
