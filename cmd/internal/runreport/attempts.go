package runreport

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// State prints each key of a run's state in full.
func State(paint terminal.Painter, state map[string]any) []byte {
	p := &page{Painter: paint}
	for _, name := range slices.Sorted(maps.Keys(state)) {
		p.field("", name, state[name])
	}
	return p.Bytes()
}

// Attempts prints requests and replies in full. Of a model's conversation, it
// leaves out the messages that it has printed for the same visit or item.
func Attempts(paint terminal.Painter, node string, attempts []runtime.Attempt) []byte {
	p := &page{Painter: paint}
	if len(attempts) == 0 {
		p.heading("%s made no request in this run", node)
	}
	told := map[string][]any{}
	for i := range attempts {
		a := &attempts[i]
		p.heading("%s", attemptHeading(a))
		request, _ := a.Request.(map[string]any)
		if messages, ok := request["messages"].([]any); ok && a.Action == plan.LLM {
			job := indexed(fmt.Sprint(a.Visit), a.Index)
			p.conversation(request, told[job])
			told[job] = append(slices.Clip(messages), a.Result)
			for _, why := range resent(a.Meta) {
				p.field("  ", "sent again", why)
			}
			p.message("reply", a.Result)
		} else {
			p.field("  ", "request", a.Request)
			if (a.Status == "succeeded" || a.Status == "reused") && a.Action != plan.Exit {
				p.field("  ", "reply", a.Result)
			}
		}
		if a.Fault != nil {
			p.field("  ", "error", cause(a.Fault.Code, a.Fault.Message))
		}
	}
	return p.Bytes()
}

// resent says of each further request in a model's attempt how it differed, and why it was sent.
func resent(meta map[string]any) []any {
	texts, _ := meta["resent"].([]any)
	return texts
}

func attemptHeading(a *runtime.Attempt) string {
	facts := []string{fmt.Sprintf("%s #%d", indexed(a.Node, a.Index), a.Visit), string(a.Action)}
	if a.Action == plan.LLM {
		facts[1] = a.Label
	}
	neverRetried := []plan.ActionKind{plan.Interrupt, plan.Subgraph, plan.Result, plan.Exit}
	if !slices.Contains(neverRetried, a.Action) && a.Status != "reused" {
		facts = append(facts, fmt.Sprint("attempt ", a.Number))
	}
	if facts = append(facts, a.Status); !a.Ended.IsZero() {
		facts[len(facts)-1] += " after " + span(a.Ended.Sub(a.Started))
	}
	if status, _ := a.Meta["status"].(int); status != 0 {
		facts = append(facts, fmt.Sprint("status ", status))
	}
	if requests, _ := a.Meta["requests"].(int); requests > 1 {
		facts = append(facts, terminal.Count(requests, "request"))
	}
	if a.Usage != nil {
		facts = append(facts, terminal.Count(a.Usage.TotalTokens, "token"))
	}
	return strings.Join(facts, ", ")
}

func (p *page) conversation(request map[string]any, told []any) {
	messages, _ := request["messages"].([]any)
	same := 0
	for same < min(len(messages), len(told)) && jsonvalue.Equal(messages[same], told[same]) {
		same++
	}
	if same > 0 {
		fmt.Fprintf(p, "  (%s as above)\n", terminal.Count(same, "message"))
	}
	if tools, _ := request["tools"].([]any); len(tools) > 0 && told == nil {
		var names []string
		for _, tool := range tools {
			names = append(names, jsonvalue.Text(dig(tool, "function", "name")))
		}
		p.field("  ", "tools", strings.Join(names, ", "))
	}
	for _, message := range messages[same:] {
		p.message(jsonvalue.Text(dig(message, "role")), message)
	}
}

func (p *page) message(who string, message any) {
	switch content := dig(message, "content").(type) {
	case nil:
	case []any:
		for _, part := range content {
			if text := dig(part, "text"); text != nil {
				p.field("  ", who, text)
			} else { // an attachment may be megabytes of base64
				p.field("  ", who, brief(jsonvalue.Text(part)))
			}
		}
	default:
		if content != "" {
			p.field("  ", who, content)
		}
	}
	calls, _ := dig(message, "tool_calls").([]any)
	for _, call := range calls {
		p.field("  ", who, fmt.Sprintf("calls %s %s", jsonvalue.Text(dig(call, "function", "name")), jsonvalue.Text(dig(call, "function", "arguments"))))
	}
}

func dig(value any, keys ...string) any {
	for _, key := range keys {
		fields, _ := value.(map[string]any)
		value = fields[key]
	}
	return value
}

// field prints a value in full. Its later lines are indented, so that none can pass for a field.
func (p *page) field(indent, name string, value any) {
	const longestLine = 100
	text := jsonvalue.Text(value)
	if _, isText := value.(string); !isText && len(text) > longestLine {
		var indented strings.Builder
		encoder := json.NewEncoder(&indented)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		_ = encoder.Encode(value) // a JSON value always encodes
		text = indented.String()
	} else if value == nil {
		text = "null"
	}
	fmt.Fprintf(p, "%s%s %s\n", indent, p.Paint(terminal.Blue, terminal.Clean(name)+":"), terminal.CleanLines(text, indent+"    "))
}
