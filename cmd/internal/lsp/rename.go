package lsp

// A rename changes every use of a name or none. Where a use may be out of
// sight, it is refused with the line to look at.

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

func (d *document) prepareRename(p *params) (textRange, error) {
	m, err := d.renamable(p.Position)
	return d.rangeOf(m.span), err
}

func (d *document) renamable(at position) (mention, error) {
	m, ok := d.mentionAt(at)
	if !ok || m.kind != aNode && m.kind != aStateKey && m.kind != aTool {
		return m, errors.New("only a node, a state key or a tool can be renamed")
	}
	if _, ok := d.declaration(m.symbol); !ok {
		return m, fmt.Errorf("this graph declares no %s `%s`", m.kind, m.name)
	}
	return m, nil
}

func (d *document) rename(p *params) (*workspaceEdit, error) {
	m, err := d.renamable(p.Position)
	if err != nil {
		return nil, err
	}
	renamed := symbol{m.kind, p.NewName}
	if renamed.name == "" || strings.TrimFunc(renamed.name, isWordChar) != "" || renamed.name[0] <= '9' {
		return nil, errors.New("a name has only letters, digits and `_`, and starts with no digit")
	}
	if _, taken := d.declaration(renamed); taken && renamed != m.symbol {
		return nil, fmt.Errorf("there is already a %s `%s`", m.kind, renamed.name)
	}
	if err := errors.Join(d.computed(m.symbol), d.indirect(m.symbol), d.unsure(m.symbol), d.namedInText(m.symbol), d.shared(m.symbol), d.hidden(m.symbol), d.ruled(m.symbol)); err != nil {
		return nil, err
	}
	places := placesOf(m.symbol, d.mentions())
	if err := d.tryRename(places, renamed); err != nil {
		return nil, err
	}
	edits := make([]textEdit, len(places))
	for i, place := range places {
		edits[i] = textEdit{d.rangeOf(place.span), renamed.name}
	}
	return new(d.edit(edits...)), nil
}

func (d *document) lineOf(offset int) int { return d.position(offset).Line + 1 }

// computed refuses a node whose name a `choose` takes from data.
func (d *document) computed(s symbol) error {
	edges := []*dsl.Edge{d.tree().Start, d.tree().Finally}
	for _, node := range d.tree().Nodes {
		edges = append(edges, node.Next, node.Fallback)
	}
	for _, edge := range edges {
		if s.kind == aNode && edge != nil && edge.Choose != nil && slices.Contains(targetsOf(edge), s.name) && chosen(edge.Choose, s.name) == nil {
			return fmt.Errorf("the `choose` on line %d gets the name `%s` from data, which a rename cannot change", d.lineOf(edge.Choose.Span.Start), s.name)
		}
	}
	return nil
}

// indirect refuses a state key that may be picked out of the whole state, as in `get(state, "price")`.
func (d *document) indirect(s symbol) error {
	for _, expr := range d.indexed().wholeReads {
		if s.kind == aStateKey && slices.Contains(strings.FieldsFunc(expr.Text, func(char rune) bool { return !isWordChar(char) }), s.name) {
			return fmt.Errorf("line %d reads the whole of `state`, and may pick `%s` out of it", d.lineOf(expr.Span.Start), s.name)
		}
	}
	return nil
}

// unsure refuses a node that an expression may look for among the failures in a way that is not followed here.
func (d *document) unsure(s symbol) error {
	if s.kind != aNode {
		return nil
	}
	for _, use := range mayBlame(d.indexed().failureReads, s.name) {
		if !slices.ContainsFunc(d.mentions(), func(m mention) bool { return m.span == use.Span }) {
			return fmt.Errorf("line %d reads the failures, and may mean the node by `%s`: change it there first", d.lineOf(use.Span.Start), s.name)
		}
	}
	return nil
}

func targetsOf(edge *dsl.Edge) []string {
	var targets []string
	for _, route := range edge.Routes {
		for _, target := range route.Targets {
			targets = append(targets, target.Text)
		}
	}
	return targets
}

// shared refuses a name whose text an alias also uses for something else.
func (d *document) shared(s symbol) error {
	uses := map[dsl.Span]int{}
	for _, m := range d.mentions() {
		if m.symbol == s && m.role != reads {
			uses[m.span]++
		}
	}
	text := d.tree().Source.Text
	root, _, _ := dsl.ParseData(d.path, []byte(text))
	var at dsl.Span
	exceeds := func(span dsl.Span) bool {
		at = bare(text, span)
		left, ok := uses[at]
		if ok {
			uses[at]--
		}
		return ok && left == 0
	}
	if search(root, func(s *spot) bool { return exceeds(s.key.Span) || s.value.Scalar != nil && exceeds(s.value.Span) }) != nil {
		return fmt.Errorf("an alias also uses the `%s` on line %d where it is no %s", s.name, d.lineOf(at.Start), s.kind)
	}
	return nil
}

// hidden refuses a name that stands in a part which the parser may have dropped.
func (d *document) hidden(s symbol) error {
	text := d.source.Text
	mistakes := mistakesIn(text)
	if len(mistakes) == 0 {
		return nil
	}
	// A mistake of syntax keeps the parser from seeing those of shape.
	mistakes = append(mistakes, mistakesIn(d.tree().Source.Text)...)
	known := map[int]bool{}
	for _, m := range d.mentions() {
		known[m.span.Start] = true
	}
	for at := 0; ; at += len(s.name) {
		n := strings.Index(text[at:], s.name)
		if n < 0 {
			return nil
		}
		at += n
		if word := wordAround(text, at); text[word.Start:word.End] == s.name && !known[at] && d.mayBeDropped(at, mistakes) {
			return fmt.Errorf("line %d may use `%s`, but cannot be read: mend the mistake on line %d first", d.lineOf(at), s.name, mistakes[0].Line)
		}
	}
}

// mayBeDropped is false inside a node that has no mistake.
func (d *document) mayBeDropped(offset int, mistakes []diag.Diagnostic) bool {
	for _, node := range d.tree().Nodes {
		if touches(node.Span, offset) {
			mended := d.tree().Source.Text[offset] != d.source.Text[offset]
			return mended || slices.ContainsFunc(mistakes, func(m diag.Diagnostic) bool { return touches(node.Span, d.spanAt(m.Location).Start) })
		}
	}
	return true
}

// tryRename leaves it to the parser which names are reserved, by graphc or by
// YAML, and to the compiler whether a use was missed.
func (d *document) tryRename(places []mention, renamed symbol) error {
	var after strings.Builder
	text, from := d.tree().Source.Text, 0
	for _, place := range places {
		after.WriteString(text[from:place.span.Start] + renamed.name)
		from = place.span.End
	}
	after.WriteString(text[from:])
	if len(mistakesIn(after.String())) > len(mistakesIn(text)) {
		return fmt.Errorf("`%s` has a meaning of its own, and cannot name a %s", renamed.name, renamed.kind)
	}
	known := errorsIn(d.workspace.compile(d.path, text).Diagnostics)
	for _, found := range errorsIn(d.workspace.compile(d.path, after.String()).Diagnostics) {
		if !slices.ContainsFunc(known, func(old diag.Diagnostic) bool { return old.Line == found.Line && old.Code == found.Code }) {
			return fmt.Errorf("line %d would break: %s", found.Line, found.Message)
		}
	}
	return nil
}

// mistakesIn lists the errors of syntax and shape.
func mistakesIn(text string) []diag.Diagnostic {
	_, found := dsl.Parse("", []byte(text))
	return errorsIn(found)
}

func errorsIn(found []diag.Diagnostic) []diag.Diagnostic {
	return slices.DeleteFunc(found, func(d diag.Diagnostic) bool { return d.Severity != diag.Error })
}
