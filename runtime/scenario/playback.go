package scenario

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/chat"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// forever is what a reply takes that the run never got.
const forever = 365 * 24 * time.Hour

// playback answers a scenario from a stored run, and writes down each answer as an entry of a mock.
type playback struct {
	*recording
	nodes   *catalog
	due     map[*event.Event]time.Time // when each reply is to come; nil without timing
	byPlace map[string]*replies        // by address
	byPath  map[string][]*replies
	asked   map[string]sched.Request // by the id of an attempt or question
	keys    []string                 // of the mocks, in the order of their first use
	entries map[string][]any
}

// replies are those of the attempts at one address.
type replies struct {
	list []*sched.Exchange
	used int
}

// newPlayback makes itself the source of a suite's one test.
func newPlayback(c *recording, suite *Suite, timed bool) *playback {
	p := &playback{
		recording: c, nodes: suite.nodes, byPlace: map[string]*replies{}, byPath: map[string][]*replies{},
		asked: map[string]sched.Request{}, entries: map[string][]any{},
	}
	t := suite.tests[0]
	t.source, t.expect.status = p, c.outcome.Status
	if timed {
		p.due = dueTimes(c.Events)
	}
	for i := range c.exchanges {
		x := &c.exchanges[i]
		at := p.byPlace[x.Address]
		if at == nil {
			at = new(replies)
			p.byPlace[x.Address], p.byPath[x.Path] = at, append(p.byPath[x.Path], at)
		}
		if n := len(at.list); n > 0 && !wasAnswered(at.list[n-1]) { // a kill or a stop cut it off, and it was made again
			at.list = at.list[:n-1]
		}
		at.list = append(at.list, x)
		p.announce(t, x)
	}
	return p
}

// dueTimes are the real times, moved apart where they are equal so that they keep their order.
func dueTimes(events []event.Event) map[*event.Event]time.Time {
	due, latest := map[*event.Event]time.Time{}, events[0].At
	for i := range events {
		if e := &events[i]; e.Type == event.AttemptSucceeded || e.Type == event.AttemptFailed || e.Type == event.Answered {
			if latest = latest.Add(time.Microsecond); e.At.After(latest) {
				latest = e.At
			}
			due[e] = latest.Truncate(time.Microsecond)
		}
	}
	return due
}

func wasAnswered(x *sched.Exchange) bool {
	return x.Reused != nil || (x.End != nil && x.End.Type != event.AttemptLost)
}

// announce gives the test an empty mock where a run asks only whether there is one, and whether it has `takes`.
func (p *playback) announce(t *test, x *sched.Exchange) {
	key := x.Path
	tool, isTool := strings.CutPrefix(x.Start.Label, sched.ToolLabel)
	switch args, _ := x.Value.(map[string]any); {
	case x.Kind == plan.Interrupt && isTool:
		key += approvalSuffix
	case x.Kind == plan.MCP && isTool:
		key = strings.TrimSuffix(key, tool) + jsonvalue.Text(args[sched.ArgTool])
	case x.Kind != plan.Interrupt:
		return
	}
	if t.mocks[key] == nil {
		found, _ := p.nodes.find(strings.TrimSuffix(key, approvalSuffix))
		t.mocks[key] = &mock{target: found}
	}
	if x.Kind != plan.Interrupt {
		return
	}
	if a := p.answerTo(x, time.Time{}); a != nil && a.takes != nil {
		t.mocks[key].groups = []*sequence{{entries: []*entry{{takes: a.takes}}}}
	}
}

func (p *playback) see(r sched.Request) { p.asked[r.ID] = r }

// next finds what the run got where the scenario asks, or nil. The last reply repeats, as in a mock.
func (p *playback) next(asked sched.Request) *sched.Exchange {
	at := p.byPlace[asked.Address]
	if at == nil { // an item is known by its value, which may hold a time or an id
		_, part, _ := strings.Cut(asked.Address, "\x00")
		i := slices.IndexFunc(p.byPath[asked.Path], func(other *replies) bool {
			return other.used == 0 && strings.Contains(asked.Address, "#") && strings.HasSuffix(other.list[0].Address, "\x00"+part)
		})
		if i < 0 {
			return nil
		}
		at = p.byPath[asked.Path][i]
		p.byPlace[asked.Address] = at
	}
	at.used++
	return at.list[min(at.used, len(at.list))-1]
}

// answer stands in for the mock with a key.
func (p *playback) answer(key, id string, now time.Time) *answer {
	asked := p.asked[id]
	x := p.next(asked)
	t, _ := p.nodes.find(strings.TrimSuffix(key, approvalSuffix))
	var a *answer
	switch {
	case asked.Kind == plan.Interrupt:
		a = p.answerTo(x, now)
	case x == nil || !wasAnswered(x):
		a = &answer{fault: &event.Fault{Code: event.Timeout, Message: "the run got no reply"}, takes: new(forever)}
	case t.node != nil && t.isServer() && p.everSucceeds(asked):
		return nil // a scenario makes up the list of its tools
	default:
		a = p.replyTo(x, t)
		if a.takes = p.takes(x, now); a.takes != nil && t.node != nil && t.timeout() > 0 {
			a.takes = new(min(*a.takes, time.Duration(t.timeout())))
		}
	}
	if a != nil {
		if p.entries[key] == nil {
			p.keys = append(p.keys, key)
		}
		p.entries[key] = append(p.entries[key], a.written())
	}
	return a
}

func (p *playback) everSucceeds(asked sched.Request) bool {
	return slices.ContainsFunc(p.byPlace[asked.Address].list, func(x *sched.Exchange) bool {
		return wasAnswered(x) && (x.Reused != nil || x.End.Fault == nil)
	})
}

func (p *playback) takes(x *sched.Exchange, now time.Time) *time.Duration {
	due, timed := p.due[x.End]
	if !timed {
		return nil
	}
	return new(max(due.Sub(now), 0))
}

// answerTo is nil for a question at which the run is paused.
func (p *playback) answerTo(x *sched.Exchange, now time.Time) *answer {
	switch {
	case x == nil:
		return &answer{takes: new(forever)}
	case x.Reused != nil:
		return &answer{result: p.clean(x.Reused.Result)}
	case slices.ContainsFunc(p.outcome.Interrupts, func(open event.Interrupt) bool { return open.ID == x.ID }):
		return nil
	}
	last := &p.Events[len(p.Events)-1]
	if x.End != nil {
		last = x.End
	}
	switch until := x.Start.Until; {
	case !until.IsZero() && !last.At.Before(until) && last.Via == "":
		return &answer{fault: &event.Fault{Code: event.Timeout}}
	case x.End == nil:
		return &answer{takes: new(forever)}
	}
	return &answer{result: p.clean(x.End.Result), takes: p.takes(x, now)}
}

func (p *playback) replyTo(x *sched.Exchange, t target) *answer {
	var end event.Event
	if x.Reused != nil {
		end.Result, end.Meta = x.Reused.Result, maps.Clone(x.Reused.Meta)
		delete(end.Meta, "usage") // it has not counted against a budget
	} else {
		end = *x.End
	}
	if fault := end.Fault; fault != nil && end.Result == nil { // an answer that the node refused is judged again
		message, _ := p.clean(fault.Message).(string)
		return &answer{fault: &event.Fault{Code: fault.Code, Status: max(fault.Status, 0), Message: message}}
	}
	a := &answer{result: p.clean(end.Result)}
	if x.Kind != plan.LLM {
		a.meta, _ = p.clean(neededMeta(end.Meta, t)).(map[string]any)
		return a
	}
	for _, call := range chat.ToolCalls(a.result) {
		var args any = call.Arguments
		if parsed, err := jsonvalue.Parse([]byte(call.Arguments)); err == nil && strings.HasPrefix(strings.TrimSpace(call.Arguments), "{") {
			args = parsed
		}
		a.toolCalls = append(a.toolCalls, map[string]any{"name": call.Name, "args": args})
	}
	message, _ := a.result.(map[string]any)
	a.result = message["content"]
	if end.Meta["usage"] != nil {
		a.meta = maps.Clone(end.Meta)
		maps.DeleteFunc(a.meta, func(key string, _ any) bool { return key != "usage" && key != "cached_tokens" })
	}
	return a
}

// neededMeta keeps what is not usual, and of headers and `stderr` only what the
// node names: a cookie or a log has no place in a file that is shared.
func neededMeta(meta map[string]any, t target) map[string]any {
	needed := map[string]any{}
	if status, _ := meta["status"].(int); status != 0 && status != http.StatusOK {
		needed["status"] = status
	}
	if t.node == nil || t.tool != nil {
		return needed
	}
	for _, field := range []string{"stderr", "url"} {
		if meta[field] != nil && t.node.Reads("meta", field) {
			needed[field] = meta[field]
		}
	}
	if all, _ := meta["headers"].(map[string]any); t.node.Reads("meta", "headers") {
		source, headers := strings.ToLower(jsonvalue.Text(t.node)), maps.Clone(all)
		maps.DeleteFunc(headers, func(name string, _ any) bool { return !strings.Contains(source, strings.ToLower(name)) })
		if len(headers) > 0 {
			needed["headers"] = headers
		}
	}
	return needed
}

// written is the entry that gives an answer.
func (a *answer) written() (entry mapping) {
	literal := func(value any) any {
		return mapText(value, func(text string) string { return strings.ReplaceAll(text, "${{", `${{ "${{" }}`) })
	}
	switch {
	case a.fault != nil:
		fault := mapping{{"code", string(a.fault.Code)}}
		if a.fault.Status > 0 {
			fault = append(fault, pair{"status", a.fault.Status})
		}
		if a.fault.Message != "" {
			fault = append(fault, pair{"message", a.fault.Message})
		}
		entry = entry.with("error", fault)
	case a.result != nil || a.toolCalls == nil:
		entry = append(entry, pair{"result", literal(a.result)})
	}
	var calls []any
	for _, call := range a.toolCalls {
		fields, _ := literal(call).(map[string]any)
		calls = append(calls, mapping{{"name", fields["name"]}, {"args", fields["args"]}})
	}
	if calls != nil {
		entry = append(entry, pair{"tool_calls", calls})
	}
	entry = entry.with("meta", sorted(literal(a.meta)))
	if a.takes != nil {
		entry = append(entry, pair{"takes", strings.Replace(a.takes.String(), "µ", "u", 1)})
	}
	return entry
}

// section is `mocks` or `approvals`, as far as the scenario has asked.
func (p *playback) section(approvals bool) (section mapping) {
	for _, key := range p.keys {
		name, isApproval := strings.CutSuffix(key, approvalSuffix)
		if isApproval != approvals {
			continue
		}
		list := p.entries[key]
		for len(list) > 1 && jsonvalue.Text(list[len(list)-1]) == jsonvalue.Text(list[len(list)-2]) { // the last repeats
			list = list[:len(list)-1]
		}
		var value any = list
		if len(list) == 1 {
			value = list[0]
		}
		section = append(section, pair{name, value})
	}
	return section
}
