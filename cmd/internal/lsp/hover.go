package lsp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphc/graphc/cmd/internal/faults"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/schema/jsonvalue"
)

func (d *document) hover(p *params) (*hover, error) {
	span, paragraphs := wordAround(d.source.Text, d.offset(p.Position)), []string(nil)
	if m, ok := d.mentionAt(p.Position); ok {
		paragraphs = d.aboutSymbol(m.symbol)
	}
	if named := d.schemaAt(span.Start); paragraphs == nil && named != nil {
		paragraphs = aboutValue(named.Name.Text, named.Schema, nil)
	}
	if paragraphs == nil && span.End > span.Start {
		paragraphs = d.aboutWord(span)
	}
	if paragraphs = slices.DeleteFunc(paragraphs, func(text string) bool { return text == "" }); len(paragraphs) == 0 {
		return nil, nil
	}
	return &hover{markdown(strings.Join(paragraphs, "\n\n")), d.rangeOf(span)}, nil
}

func (d *document) aboutSymbol(s symbol) []string {
	g := d.tree()
	switch s.kind {
	case aNode:
		if i := slices.IndexFunc(g.Nodes, func(n *dsl.Node) bool { return n.Name.Text == s.name }); i >= 0 {
			return d.aboutNode(g.Nodes[i])
		}
		return aboutTarget(s.name)
	case aStateKey:
		if i := slices.IndexFunc(g.State, func(key *dsl.StateKey) bool { return key.Name.Text == s.name }); i >= 0 {
			return d.aboutKey(g.State[i])
		}
	case anInput:
		if i := slices.IndexFunc(g.Inputs, func(in *dsl.Input) bool { return in.Name.Text == s.name }); i >= 0 {
			return aboutValue("inputs."+s.name, g.Inputs[i].Schema, g.Inputs[i].Default)
		}
	case aSetting:
		g = d.wholeTree()
		if i := slices.IndexFunc(g.Env, func(in *dsl.Input) bool { return in.Name.Text == s.name }); i >= 0 {
			return aboutValue("env."+s.name, g.Env[i].Schema, g.Env[i].Default)
		}
	case aService:
		g = d.wholeTree()
		if i := slices.IndexFunc(g.Services, func(service *dsl.Service) bool { return service.Name.Text == s.name }); i >= 0 {
			return aboutService(g.Services[i])
		}
	case aTool:
		g = d.wholeTree()
		if i := slices.IndexFunc(g.Tools, func(tool *dsl.Tool) bool { return tool.Name.Text == s.name }); i >= 0 {
			return aboutTool(g.Tools[i])
		}
	}
	return nil
}

func aboutService(service *dsl.Service) []string {
	about := []string{"Service " + faults.CodeSpan(service.Name.Text)}
	for _, key := range []string{"base_url", "rate", "concurrency"} {
		if value := service.Args.Field(key); value != nil {
			about = append(about, faults.CodeSpan(key+": "+jsonvalue.Text(value.JSON())))
		}
	}
	return about
}

func aboutTarget(name string) []string {
	switch name {
	case "end":
		return []string{"Ends this branch."}
	case "fail":
		return []string{"Fails the run. In `finally` it leaves a dead letter, and ends this branch."}
	case "dead_letter":
		return []string{"Records the gap in `state.dead_letters`, then follows the node's `next`."}
	}
	return nil
}

func (d *document) aboutNode(node *dsl.Node) []string {
	title := "Node " + faults.CodeSpan(node.Name.Text)
	if node.Action != nil {
		title += ": " + node.Action.Kind.Text
	}
	if node.Tier.Value == "core" {
		title += ", a core source"
	}
	if p, err := d.compiled().Plan(); err == nil {
		return []string{title, plain(node.Description), faults.Analyze(p).Story(node.Name.Text)}
	}
	story := "It has no fallback."
	if node.Fallback != nil {
		story = "Falls back to: " + codeList(targetsOf(node.Fallback))
	}
	return []string{title, plain(node.Description), story, "Attempts and times are shown once the graph has no errors."}
}

func (d *document) aboutKey(key *dsl.StateKey) []string {
	name := key.Name.Text
	var writers, resetters []string
	for _, node := range d.tree().Nodes {
		if slices.ContainsFunc(node.Set, func(write dsl.Field) bool { return write.Key.Text == name }) {
			writers = append(writers, node.Name.Text)
		}
		if slices.ContainsFunc(node.Reset, func(reset dsl.Name) bool { return reset.Text == name }) {
			resetters = append(resetters, node.Name.Text)
		}
	}
	about := aboutValue("state."+name, key.Schema, key.Default)
	if key.Reduce != nil {
		about = append(about, "Reducer: "+faults.CodeSpan(key.Reduce.Text))
	} else if key.Reducer.Text != "" {
		about = append(about, "Reducer: "+faults.CodeSpan(key.Reducer.Text))
	}
	about = append(about, "Written by: "+codeList(writers))
	if resetters != nil {
		about = append(about, "Reset by: "+codeList(resetters))
	}
	if thread := d.tree().Thread; thread != nil && slices.ContainsFunc(thread.Keys, func(carried dsl.Name) bool { return carried.Text == name }) {
		about = append(about, "The thread carries it from run to run.")
	}
	return about
}

func aboutValue(name string, schema dsl.Schema, initial *dsl.Value) []string {
	description, _ := schema.JSON["description"].(string)
	about := []string{typed(name, expression.TypeOf(schema.JSON)), plain(description)}
	if initial != nil {
		text, _ := jsonvalue.Encode(initial.JSON())
		about = append(about, "Default: "+faults.CodeSpan(string(text)))
	}
	return about
}

// aboutWord explains a key of the language, or a name in an expression.
func (d *document) aboutWord(span dsl.Span) []string {
	at, word := probeAt(d.source.Text, span), d.source.Text[span.Start:span.End]
	if at == nil {
		return nil
	}
	before, ok := at.expression()
	if !ok {
		if about := d.aboutAPI(at, word); about != nil {
			return about
		}
	}
	if at.key.Text == marker {
		return []string{d.shapesOf(at.parent).describe(word)}
	}
	f := newFragment(before)
	if !ok || f.inString() {
		return nil
	}
	names := d.scopeAt(at)
	if owner, ok := f.owner(names); ok {
		if t, ok := owner.Field(word); ok {
			return []string{typed(word, t), d.replyDescriptions(at, f)[word]}
		}
		return nil
	}
	if t, ok := names[word]; ok {
		return []string{typed(word, t)}
	}
	for _, function := range functions() {
		if function.Name == word && names != nil {
			return []string{faults.CodeSpan(function.Signature), function.Summary}
		}
	}
	return nil
}

func typed(name string, t *expression.Type) string { return faults.CodeSpan(name + ": " + t.String()) }

func codeList(names []string) string {
	const most = 20
	if len(names) == 0 {
		return "no node"
	}
	var spans []string
	for _, name := range names[:min(len(names), most)] {
		spans = append(spans, faults.CodeSpan(name))
	}
	if len(names) > most {
		spans = append(spans, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(spans, ", ")
}

// plain keeps a user's text from being read as Markdown.
func plain(text string) string {
	var out strings.Builder
	for _, char := range strings.Join(strings.Fields(text), " ") {
		if strings.ContainsRune("\\`*_[]<>#&~|", char) {
			out.WriteByte('\\')
		}
		out.WriteRune(char)
	}
	return out.String()
}
