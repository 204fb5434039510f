package diagram

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// The size of a label, in characters and lines. Longer text ends in "…".
const (
	wrapWidth = 28
	clipWidth = 60
	noteWidth = 26
	pathWidth = 20
	maxLines  = 5
)

// describe says what a node does.
func describe(p *plan.Plan, n *plan.Node) []string {
	var lines []string
	if n.If != "" {
		lines = append(lines, wrap("if "+n.If)...)
	}
	if n.Foreach != "" {
		lines = append(lines, wrap("for each of "+n.Foreach)...)
	}
	if n.Enough == 1 {
		lines = append(lines, "the first to succeed is enough")
	} else if n.Enough > 1 {
		lines = append(lines, fmt.Sprintf("the first %d to succeed are enough", n.Enough))
	}
	var facts []string
	switch {
	case n.Action == nil && len(n.Set) > 0:
		lines = append(lines, wrap("sets "+strings.Join(slices.Sorted(maps.Keys(n.Set)), ", "))...)
	case n.Action == nil:
	case n.Action.Kind == plan.Fail:
		lines = append(lines, wrap("fail “"+brief(n.Action.Args["message"])+"”")...)
	default:
		facts = append(facts, actionName(p, n.Action))
	}
	if n.Retry != nil && n.Retry.MaxAttempts > 1 {
		facts = append(facts, fmt.Sprintf("%d attempts", n.Retry.MaxAttempts))
	}
	if n.Timeout > 0 {
		facts = append(facts, "timeout "+n.Timeout.String())
	}
	if n.Breaker != nil {
		facts = append(facts, "breaker")
	}
	// The action has a line of its own, which keeps a node narrow.
	if len(facts) > 2 {
		lines, facts = append(lines, clip(facts[0])), facts[1:]
	}
	if len(facts) > 0 {
		lines = append(lines, clip(strings.Join(facts, " · ")))
	}
	if n.Action != nil && n.Action.Kind == plan.LLM {
		if tools, _ := n.Action.Args["tools"].([]any); len(tools) > 0 {
			names := make([]string, len(tools))
			for i, tool := range tools {
				names[i] = jsonvalue.Text(tool)
			}
			lines = append(lines, wrap("tools: "+strings.Join(names, ", "))...)
		}
	}
	return lines
}

// brief writes a template's `${{ x }}` as `{x}`, which wraps as one word.
func brief(template any) string {
	text := jsonvalue.Text(template)
	if !strings.Contains(text, "${{") {
		return text
	}
	return strings.NewReplacer("${{ ", "{", "${{", "{", " }}", "}", "}}", "}").Replace(text)
}

func spareModels(n *plan.Node) (lines []string) {
	if n.Action == nil {
		return nil
	}
	models, _ := n.Action.Args["fallback_models"].([]any)
	for _, model := range models {
		lines = append(lines, clip("↳ or else "+brief(model)))
	}
	return lines
}

// actionName gives an action's kind and the argument that tells most about it.
func actionName(p *plan.Plan, a *plan.Action) string {
	var subject any
	switch a.Kind {
	case plan.HTTP:
		if subject = httpMethod(a.Args); a.Args["service"] != nil {
			subject = strings.TrimSpace(brief(subject) + " " + brief(a.Args["service"]) + " " + pathStart(a.Args["url"]))
		}
	case plan.Exec:
		if command, ok := a.Args["command"].([]any); ok && len(command) > 0 {
			subject = command[0]
		}
	case plan.LLM:
		subject = a.Args["model"]
	case plan.MCP:
		subject = brief(a.Args["server"]) + "." + brief(a.Args["tool"])
	case plan.Call:
		subject = a.Args["func"]
	case plan.Wait:
		subject = a.Args["duration"]
		if _, isDate := expression.ParseMoment(jsonvalue.Text(subject)); isDate {
			subject = "until " + jsonvalue.Text(subject)
		}
	case plan.Interrupt:
		if a.Args["form"] == true {
			subject = "with a form"
		}
	case plan.Subgraph:
		subject = p.Graphs[a.Graph].Name
	}
	if subject == nil {
		return string(a.Kind)
	}
	return string(a.Kind) + " " + brief(subject)
}

// pathStart is the fixed start of a service call's path. It leaves out the query, which may hold a key.
func pathStart(url any) string {
	path, _ := url.(string)
	path, _, computed := strings.Cut(path, "${{")
	path, _, hasQuery := strings.Cut(path, "?")
	if computed && !hasQuery && path != "" {
		path += "…"
	}
	return clipTo(path, pathWidth)
}

func httpMethod(args map[string]any) any {
	if method := args["method"]; method != nil {
		return method
	}
	for _, key := range []string{"json", "form", "body", "body_file", "files"} {
		if _, ok := args[key]; ok {
			return "POST"
		}
	}
	return "GET"
}

// fatalNote warns of a node that is expected to fail at times, and has no fallback.
func fatalNote(n *plan.Node, inSubgraph bool) string {
	whole := "run"
	if inSubgraph {
		whole = "subgraph"
	}
	switch {
	case n.Fallback != nil:
		return ""
	case n.Action != nil && n.Action.Kind == plan.Fail:
		return "fails the " + whole
	case n.Action != nil && n.Action.Kind != plan.Wait, n.Expect != "", n.Returns != nil:
		return "a failure ends the " + whole
	}
	return ""
}

// routeLabel says when an edge takes its i-th route.
func routeLabel(e *plan.Edge, i int) []string {
	route := e.Routes[i]
	switch {
	case e.Choose != "":
		return wrap(fmt.Sprintf("%s is %q", e.Choose, route.To[0]))
	case len(e.Routes) == 1:
		return wrap(route.When)
	case route.When == "":
		return []string{"else"}
	case len(e.Routes) > 2: // the first that holds wins, so their order matters
		return wrap(fmt.Sprintf("%d. %s", i+1, route.When))
	}
	return wrap(route.When)
}

func loopLabel(maxSteps int, outermost bool) string {
	if !outermost || maxSteps == 0 {
		return "loop"
	}
	return fmt.Sprintf("loop · max_steps %d", maxSteps)
}

func runCaption(run *Overlay) string {
	switch {
	case run.Run == "":
		return clip(run.Status)
	case run.Status == "":
		return "run " + clip(run.Run)
	}
	return "run " + clip(run.Run) + ": " + clip(run.Status)
}

// wrap breaks text into lines at its spaces.
func wrap(text string) []string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		last := len(lines) - 1
		switch {
		case last >= 0 && len([]rune(lines[last]))+len([]rune(word)) < wrapWidth:
			lines[last] += " " + clip(word)
		case len(lines) == maxLines:
			lines[last] += " …"
			return lines
		default:
			lines = append(lines, clip(word))
		}
	}
	return lines
}

// clip makes one printable line of text.
func clip(text string) string { return clipTo(text, clipWidth) }

func clipTo(text string, width int) string {
	var line []rune
	for _, r := range text {
		switch {
		case len(line) == width:
			return string(line) + "…"
		case unicode.IsSpace(r):
			r = ' '
		case unicode.IsControl(r), r == 0xFFFE, r == 0xFFFF: // XML has no way to write these
			r = unicode.ReplacementChar
		}
		line = append(line, r)
	}
	return string(line)
}
