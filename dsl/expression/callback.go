package expression

import (
	"maps"
	"slices"
	"strings"
)

// callbackURLs is where a held-back expression finds the URL for each node.
// No expression can name it.
const callbackURLs = "callback()"

// Callbacks returns the strings that the expression gives to `callback`, in the order of its text.
func (e *Expr) Callbacks() (names []Term) {
	var within func(t Term)
	within = func(t Term) {
		if t.Form() == "call" && t.Name() == "callback" && t.Len() == 1 {
			if _, written := t.Arg(0).Value().(string); written && t.Arg(0).Form() == "literal" {
				names = append(names, t.Arg(0))
			}
		}
		for i := range t.Len() {
			within(t.Arg(i))
		}
	}
	if strings.Contains(e.text, "callback") {
		within(e.Term())
	}
	return names
}

// callbacksIn lists the nodes that t gives to `callback`.
func callbacksIn(t *term) (nodes []string) {
	if t.form == formCall && t.name == "callback" && len(t.args) == 1 {
		if node, written := t.args[0].literalText(); written {
			return []string{node}
		}
	}
	for _, arg := range t.args {
		nodes = append(nodes, callbacksIn(arg)...)
	}
	return nodes
}

func (m *machine) callback(node string) any {
	var urls map[string]any
	if m.scope != nil {
		urls, _ = m.scope.Value(callbackURLs).(map[string]any)
	}
	if urls[node] == nil {
		m.failf("`callback` has a value only in the arguments of a request")
	}
	return urls[node]
}

// Callbacks lists, sorted, the nodes whose `callback` URL Finish needs.
func (p Prepared) Callbacks() []string {
	urls, _ := p.names[callbackURLs].(map[string]any)
	if urls == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(urls))
}

// WithCallbacks returns p with the URL for each of its [Prepared.Callbacks].
// The result holds secrets, so it is only for Finish.
func (p Prepared) WithCallbacks(url func(node string) string) Prepared {
	urls := map[string]any{}
	for _, node := range p.Callbacks() {
		urls[node] = url(node)
	}
	if len(urls) > 0 {
		p.names = maps.Clone(p.names)
		p.names[callbackURLs] = urls
	}
	return p
}

// Preview is Value with the held-back expressions evaluated that need only their
// callbacks. It is for a request that is shown and not sent.
func (p Prepared) Preview(url func(node string) string) (any, error) {
	p = p.WithCallbacks(url)
	p.holes = slices.Clone(p.holes)
	for i, h := range p.holes {
		p.holes[i].Fragments = slices.Clone(h.Fragments)
		for j, f := range h.Fragments {
			if !f.Held {
				continue
			}
			if e, err := Parse(f.Text); err != nil || slices.ContainsFunc(e.Reads(), isLate) {
				p.holes[i].Fragments[j] = fragment{Text: "${{ " + f.Text + " }}"}
			}
		}
	}
	return p.Finish(nil, "")
}
