package diagram

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// The size of a label, in characters and lines. Longer text ends in "…".
const (
	wrapWidth = 28
	clipWidth = 60
	noteWidth = 26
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
	switch {
	case n.Action == nil && len(n.Set) > 0:
		lines = append(lines, wrap("sets "+strings.Join(slices.Sorted(maps.Keys(n.Set)), ", "))...)
	case n.Action != nil:
		lines = append(lines, describeAction(p, n.Action)...)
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

// fatalNote warns of a node that is expected to fail at times, and has no fallback.
func fatalNote(n *plan.Node, inSubgraph bool) []string {
	switch {
	case n.Fallback != nil:
		return nil
	case n.Action != nil && n.Action.Kind == plan.Fail:
		return []string{"fails the " + whole(inSubgraph)}
	case n.Action != nil && n.Action.Kind != plan.Wait, n.Expect != "", n.Returns != nil:
		return []string{"a failure ends the " + whole(inSubgraph)}
	}
	return nil
}

// whole names what a failure ends.
func whole(inSubgraph bool) string {
	if inSubgraph {
		return "subgraph"
	}
	return "run"
}

// counted gives "1 node" or "3 nodes".
func counted(nodes int) string {
	if nodes == 1 {
		return "1 node"
	}
	return fmt.Sprintf("%d nodes", nodes)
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
