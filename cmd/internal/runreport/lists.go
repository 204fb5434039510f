package runreport

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// Runs lists runs, one to a line.
func Runs(paint terminal.Painter, runs []store.Found) []byte {
	p := &page{Painter: paint}
	rows := []row{{terminal.Bold, []string{"STATUS", "RUN", "GRAPH", "STARTED", "GAPS", "", "INPUTS"}}}
	for _, r := range runs {
		var notes []string
		switch {
		case r.Status == event.Killed && r.Takeovers > 0:
			notes = append(notes, terminal.Count(r.Takeovers, "takeover")+" got nowhere")
		case !r.Wakes.IsZero():
			notes = append(notes, "asleep until "+moment(r.Wakes))
		}
		if r.Status == event.Running && r.Questions > 0 {
			notes = append(notes, terminal.Count(r.Questions, "open question"))
		}
		cells := []string{string(r.Status), r.ID, r.Graph, moment(r.Created), fmt.Sprint(r.DeadLetters), strings.Join(notes, ", "), inputsCell(r.Inputs)}
		rows = append(rows, row{statusStyle(r.Status), cells})
	}
	p.table("", rows)
	return p.Bytes()
}

func inputsCell(encoded []byte) string {
	const widest = 40
	value, _ := jsonvalue.Parse(encoded) // a damaged one is left empty
	inputs, _ := value.(map[string]any)
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		pairs = append(pairs, name+"="+jsonvalue.Text(inputs[name]))
	}
	return runewidth.Truncate(strings.Join(strings.Fields(strings.Join(pairs, " ")), " "), widest, "…")
}

// History lists events, one to a line, with a line more for each request that an attempt sent again.
// With an error it lists those that came before.
func History(events iter.Seq2[event.Event, error]) (_ []byte, err error) {
	var p page
	var rows []row
	for e, failure := range events {
		if err = failure; err != nil {
			break
		}
		node, about := indexed(e.Node, e.Index), strings.TrimSpace(e.Label+" "+detail(&e))
		if strings.Contains(e.Node, "/") { // several runs of a subgraph may be under way at once
			node += fmt.Sprint(" #", e.Visit)
		}
		if e.Call > 0 {
			about = fmt.Sprintf("(call %d) %s", e.Call, about)
		}
		if e.Breaker != "" {
			about = fmt.Sprintf("(breaker %s) %s", e.Breaker, about)
		}
		if requests, _ := e.Meta["requests"].(int); requests > 1 {
			about = fmt.Sprintf("(%d requests) %s", requests, about)
		}
		rows = append(rows, plain(fmt.Sprint(e.Seq), e.At.Local().Format("2006-01-02 15:04:05.000"), string(e.Type), node, brief(about)))
		for _, why := range resent(e.Meta) { // in full, since the endpoint's error comes last
			rows = append(rows, plain("", "", "", "", "sent again "+jsonvalue.Text(why)))
		}
	}
	p.table("", rows)
	return p.Bytes(), err
}

func detail(e *event.Event) string {
	switch {
	case e.Fault != nil:
		return cause(e.Fault.Code, e.Fault.Message)
	case e.Failure != nil:
		return cause(e.Failure.Code, e.Failure.Message)
	case e.Outcome != nil && e.Outcome.Error != nil:
		return "failed: " + e.Outcome.Error.Message
	case e.Outcome != nil:
		return string(e.Outcome.Status)
	case e.Settings != nil && e.Settings.Rerun != nil:
		return "rerun of " + e.Settings.Rerun.Of
	case e.Type == event.Interrupted:
		return e.Interrupt.Message
	case e.Result != nil:
		return jsonvalue.Text(e.Result)
	case e.Until.After(e.At.AddDate(0, 1, 0)): // nobody can read that many hours
		return "until " + moment(e.Until)
	case !e.Until.IsZero():
		return "for " + span(e.Until.Sub(e.At))
	case len(e.Writes) > 0:
		return strings.TrimSuffix("wrote "+strings.Join(slices.Sorted(maps.Keys(e.Writes)), ", ")+" → "+strings.Join(e.Next, ", "), " → ")
	case len(e.Next) > 0:
		return "→ " + strings.Join(e.Next, ", ")
	case e.Attempt > 0:
		return fmt.Sprint("attempt ", e.Attempt)
	case e.Skipped:
		return "skipped"
	case e.Pass > 1:
		return fmt.Sprint("pass ", e.Pass)
	}
	return ""
}

// Summary is the morning read.
func Summary(paint terminal.Painter, s *runtime.Summary) []byte {
	p := &page{Painter: paint}
	var ran, flaky []row
	for _, graph := range slices.Sorted(maps.Keys(s.Ran)) {
		var counts []string
		for _, status := range slices.Sorted(maps.Keys(s.Ran[graph])) {
			counts = append(counts, fmt.Sprintf("%d %s", s.Ran[graph][status], status))
		}
		ran = append(ran, plain(graph, strings.Join(counts, ", ")))
	}
	if p.section("Runs since "+moment(s.Since), ran); ran == nil {
		p.heading("No runs since %s", moment(s.Since))
	}
	p.section("Failed", notes(s.Failed, errorOf))
	p.section("Healed", notes(s.Healed, func(r runtime.RunNote) string { return "now has " + strings.Join(r.Nodes, ", ") }))
	if p.section("Still open", notes(s.Open, whatIsOpen)); len(s.Open)+len(s.Failed)+len(s.Unreadable) == 0 {
		p.heading("Nothing is open")
	}
	p.section("Cannot be read", notes(s.Unreadable, errorOf))
	for _, n := range s.Flaky[:min(len(s.Flaky), 10)] {
		flaky = append(flaky, plain(n.Node, n.Graph, fmt.Sprintf("%d of %s failed", n.Failed, terminal.Count(n.Attempts, "attempt")), fmt.Sprintf("last at %s (%s)", moment(n.LatestAt), n.Code)))
	}
	p.section("Flakiest nodes", flaky)
	var usage []row
	for _, graph := range slices.Sorted(maps.Keys(s.Usage)) {
		usage = append(usage, usageRows(s.Usage[graph], graph)...)
	}
	p.section("Usage", usage)
	return p.Bytes()
}

func notes(runs []runtime.RunNote, about func(runtime.RunNote) string) (rows []row) {
	for _, r := range runs {
		rows = append(rows, row{statusStyle(r.Status), []string{r.ID, r.Graph, string(r.Status), brief(about(r))}})
	}
	return rows
}

func errorOf(r runtime.RunNote) string { return r.Error.Message }

func whatIsOpen(r runtime.RunNote) string {
	var facts []string
	if len(r.Nodes) > 0 {
		facts = append(facts, "lacks "+strings.Join(r.Nodes, ", "))
	}
	if len(r.Asking) > 0 {
		facts = append(facts, "needs an answer at "+strings.Join(r.Asking, ", "))
	}
	if len(r.Answered) > 0 {
		facts = append(facts, "is answered at "+strings.Join(r.Answered, ", "))
	}
	if r.Status == event.Killed || len(r.Answered) > 0 {
		facts = append(facts, "needs a resume")
	}
	if r.LeftBehind {
		facts = append(facts, "its thread has gone on")
	}
	return strings.Join(append(facts, "started "+moment(r.Started)), "; ")
}
