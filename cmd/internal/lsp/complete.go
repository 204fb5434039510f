package lsp

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
)

// A menu gathers completions. The editor narrows them down to what was typed.
type menu struct {
	items   []completionItem
	offered map[string]bool
	typed   textRange
}

func (m *menu) offer(kind completionKind, label, suffix, detail, documentation string) {
	if m.offered[label] {
		return
	}
	item := completionItem{Label: label, Kind: kind, Detail: detail, SortText: fmt.Sprintf("%06d", len(m.items)), TextEdit: textEdit{m.typed, label + suffix}}
	if documentation != "" {
		item.Documentation = markdown(documentation)
	}
	m.offered[label], m.items = true, append(m.items, item)
}

func (d *document) complete(p *params) ([]completionItem, error) {
	text, cursor := d.source.Text, d.offset(p.Position)
	word := wordAround(text, cursor)
	m := &menu{items: []completionItem{}, offered: map[string]bool{}, typed: d.rangeOf(dsl.Span{Start: word.Start, End: cursor})}
	at := probeAt(text, word)
	if at == nil {
		return m.items, nil
	}
	if before, ok := at.expression(); ok {
		if opensCallback().MatchString(before) {
			m.offerNodes(d.wholeTreeOf(at.text), isQuestion)
			return m.items, nil
		}
		if opensExit().MatchString(before) {
			m.offerExits(d.wholeTreeOf(at.text), d.scopeAt(at))
			return m.items, nil
		}
		m.offerNames(newFragment(before), d.scopeAt(at))
		m.describe(d.replyDescriptions(at, newFragment(before)))
		return m.items, nil
	}
	if d.offerAPI(m, at, word, cursor) || d.offerRuleWords(m, at) {
		return m.items, nil
	}
	g := d.wholeTreeOf(at.text)
	switch {
	case at.isKey && at.key.Text == marker:
		colon := ": "
		if rest := strings.TrimLeft(text[word.End:], " "); rest != "" && strings.ContainsAny(rest[:1], `:"'`) {
			colon = ""
		}
		m.offerKeys(g, at.parent, d.shapesOf(at.parent), colon)
		// A word on a line of its own may be a value just as well.
		line := lineAround(text, cursor)
		if len(at.parent.value.Fields) == 1 && strings.Trim(text[line.Start:word.Start]+text[word.End:line.End], " -") == "" {
			m.offerValues(g, at.parent)
		}
	case at.value.Scalar == marker:
		m.offerValues(g, at.spot)
	}
	return m.items, nil
}

func (m *menu) offerNames(f fragment, names scope) {
	if names == nil || f.inString() {
		return
	}
	if owner, ok := f.owner(names); ok {
		for _, name := range owner.Fields() {
			if t, _ := owner.Field(name); strings.TrimFunc(name, isWordChar) == "" {
				m.offer(kindField, name, "", t.String(), "")
			}
		}
		return
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		m.offer(kindVariable, name, "", names[name].String(), "")
	}
	for _, function := range functions() {
		m.offer(kindFunction, function.Name, "", function.Signature, function.Summary)
	}
}

func (m *menu) offerKeys(g *dsl.Graph, mapping *spot, list shapes, colon string) {
	var present []string
	for _, field := range mapping.value.Fields {
		present = append(present, field.Key.Text)
	}
	path := mapping.path()
	if inNode(path, "set") {
		m.offerState(g, present, colon)
	}
	for _, key := range list.keys(present) {
		m.offer(kindProperty, key, colon, "", list.describe(key))
	}
}

func (m *menu) offerState(g *dsl.Graph, except []string, suffix string) {
	for _, key := range g.State {
		if !slices.Contains(except, key.Name.Text) {
			m.offer(kindField, key.Name.Text, suffix, expression.TypeOf(key.Schema.JSON).String(), "")
		}
	}
}

func (m *menu) offerNodes(g *dsl.Graph, wanted func(*dsl.Node) bool) {
	for _, node := range g.Nodes {
		if wanted(node) {
			m.offer(kindModule, node.Name.Text, "", node.Description, "")
		}
	}
}

var opensCallback = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bcallback\(\s*["']$`) })

// isQuestion reports whether `callback` can name the node.
func isQuestion(node *dsl.Node) bool {
	return node.Action != nil && node.Action.Kind.Text == string(plan.Interrupt) && node.Foreach == nil
}

func (m *menu) offerValues(g *dsl.Graph, at *spot) {
	path := at.path()
	switch {
	case inNode(path, "reset", listItem), slices.Equal(path, []string{"thread", "keys", listItem}):
		m.offerState(g, nil, "")
	case inNode(path, "undoes", listItem):
		m.offerNodes(g, func(node *dsl.Node) bool { return node.Name.Text != path[1] })
	case inNode(path, "llm", "tools", listItem):
		for _, tool := range g.Tools {
			m.offer(kindFunction, tool.Name.Text, "", tool.Description, "")
		}
	case inNode(path, "mcp", "server"):
		m.offerServers(g)
	case inNode(path, "mcp", "tool"):
		m.offerServerTools(g, path[1])
	case inNode(path, "llm", "model"), inNode(path, "llm", "fallback_models", listItem):
		for _, provider := range g.Providers {
			m.offer(kindModule, provider.Name.Text+"/", "", "", "")
		}
	case slices.Equal(path[max(len(path)-2, 0):], []string{"http", "service"}):
		for _, service := range g.Services {
			m.offer(kindModule, service.Name.Text, "", "", "")
		}
	case slices.Contains(shapesAt(path), language().Defs["schemaName"]):
		for _, named := range g.Schemas {
			m.offer(kindModule, named.Name.Text, "", expression.TypeOf(named.Schema.JSON).String(), "")
		}
	case isTarget(path):
		m.offerNodes(g, func(*dsl.Node) bool { return true })
		m.offer(kindKeyword, "end", "", "", "Ends this branch.")
	}
	for _, word := range shapesAt(path).words() {
		m.offer(kindKeyword, word, "", "", "")
	}
}

// inNode reports whether a path leads to a node, and from there along keys.
func inNode(path []string, keys ...string) bool {
	return len(path) > 2 && path[0] == "nodes" && slices.Equal(path[2:], keys)
}

func isTarget(path []string) bool {
	return slices.Contains(shapesAt(path), language().Defs["target"]) || inNode(path, "fallback", "among", listItem)
}
