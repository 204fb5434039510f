package dsl

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/graphc/graphc/dsl/diag"
)

// reader turns YAML nodes into values with spans. It expands aliases and
// merges, finds keys given twice, and catches text that YAML has changed.
type reader struct {
	reporter
	masks masks
	slab  []Value
	// prose has the spans of strings that run over several lines or mention an
	// ignore comment: in those, `#` starts no comment.
	prose []Span
	// inAlias is above zero while a part of the file is read a second time.
	inAlias int
	// runaway is the first string that lacks its own closing quote.
	runaway *Value
}

func newReader(name string) *reader {
	return &reader{reporter: reporter{source: &Source{Name: name}}}
}

func (r *reader) newValue() *Value {
	if len(r.slab) == 0 {
		r.slab = make([]Value, 64)
	}
	v := &r.slab[0]
	r.slab = r.slab[1:]
	return v
}

func (r *reader) startOf(node *yaml.Node) int { return r.source.Offset(node.Line, node.Column) }

func (r *reader) aliasSpan(node *yaml.Node) Span {
	start := r.startOf(node)
	return r.source.span(start, min(start+1+len(node.Value), len(r.source.Text)))
}

// value reads the node under key. It also returns where the node's own text
// ends, which for an alias is not where its value ends.
func (r *reader) value(node *yaml.Node, key string) (v *Value, end int) {
	if node.Kind == yaml.AliasNode {
		r.inAlias++
		v, _ = r.value(node.Alias, key)
		r.inAlias--
		return v, r.aliasSpan(node).End
	}
	v = r.newValue()
	start, tag := r.skipProperties(node)
	switch node.Kind {
	case yaml.MappingNode:
		r.mapping(v, node, start)
	case yaml.SequenceNode:
		r.list(v, node, start)
	default:
		r.scalar(v, node, start, tag)
	}
	end = max(v.Span.End, tag.End)
	if tag != (Span{}) && !isStandardTag(r.source.TextAt(tag), node.Kind) {
		r.strayTag(v, r.source.span(tag.Start, end), key)
	}
	return v, end
}

// skipProperties passes over a node's anchor and tag, to its content.
func (r *reader) skipProperties(node *yaml.Node) (start int, tag Span) {
	text := r.source.Text
	start = r.startOf(node)
	if node.Kind == yaml.MappingNode && len(node.Content) > 0 && node.Content[0].Line == node.Line && node.Content[0].Column == node.Column {
		return start, tag // they are the first key's
	}
	empty := node.Kind == yaml.ScalarNode && node.Value == "" && node.Style&^yaml.TaggedStyle == 0
	for at, anchored := start, node.Anchor != ""; at < len(text); at = skipBlank(text, start) {
		switch {
		case text[at] == '&' && anchored:
			start, anchored = min(at+1+len(node.Anchor), len(text)), false
		case text[at] == '!' && tag == (Span{}) && (!empty || at == start || node.Style != 0):
			for start = at; start < len(text) && !isSpace(text[start]); {
				start++
			}
			tag = r.source.span(at, start)
		case empty:
			return start, tag
		default:
			return at, tag
		}
	}
	return start, tag
}

// skipBlank passes over white space and comments.
func skipBlank(text string, offset int) int {
	for offset < len(text) {
		switch {
		case text[offset] == '#':
			offset = endOfLine(text, offset)
		case isSpace(text[offset]):
			offset++
		default:
			return offset
		}
	}
	return offset
}

func isStandardTag(tag string, kind yaml.Kind) bool {
	switch tag {
	case "!!str", "!!int", "!!float", "!!bool", "!!null", "!!merge":
		return kind == yaml.ScalarNode
	case "!!map":
		return kind == yaml.MappingNode
	}
	return tag == "!!seq" && kind == yaml.SequenceNode
}

func (r *reader) strayTag(v *Value, span Span, key string) {
	written := r.source.TextAt(span)
	if v.isCollection() || v.has(flagQuoted|flagBlock) || strings.ContainsAny(written, "\r\n") {
		r.report(changedCode(key), span, "YAML reads the leading `!` as a tag, and tags have no meaning here",
			"remove the tag, or quote the whole value if the `!` belongs to it")
	} else {
		r.askForQuotes(changedCode(key), span, "YAML reads the leading `!` of "+quote(written)+" as a tag, and drops it")
	}
	v.Span, v.flags = span, 0
	v.discard()
}

// changedCode is the code for a value under key that YAML did not take as written.
func changedCode(key string) diag.Code {
	switch key {
	case "when", "if", "expect", "foreach", "choose", "expr":
		return codeBadExpression
	}
	return codeSyntax
}

func (r *reader) list(v *Value, node *yaml.Node, start int) {
	v.Kind, v.Span = ListValue, r.source.span(start, start)
	v.Items = make([]*Value, len(node.Content))
	for i, child := range node.Content {
		v.Items[i], v.Span.End = r.value(child, "")
		r.catchRunaway(node, start, child, v.Items[i])
	}
	r.closeBracket(v, node, '[', ']')
}

func (r *reader) closeBracket(v *Value, node *yaml.Node, opener, closer byte) {
	text := r.source.Text
	if node.Style&yaml.FlowStyle == 0 || v.Span.Start >= len(text) || text[v.Span.Start] != opener {
		return
	}
	for at := skipBlank(text, max(v.Span.End, v.Span.Start+1)); at < len(text); at = skipBlank(text, at+1) {
		if text[at] == closer {
			v.Span.End = at + 1
		}
		if text[at] != ',' && text[at] != ':' {
			return
		}
	}
}

func (r *reader) mapping(v *Value, node *yaml.Node, start int) {
	if strings.HasPrefix(r.source.Text[start:], "{{") {
		v.Kind, v.Span = BrokenValue, r.source.span(start, start+2)
		r.report(codeSyntax, v.Span, "YAML reads `{{ }}` as one mapping inside another", "an expression is written `${{ }}`")
		return
	}
	v.Kind, v.Span = MappingValue, r.source.span(start, start)
	entries := fieldSet{fields: make([]Field, 0, len(node.Content)/2)}
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, keyEnd, ok := r.key(node.Content[i])
		value, end := r.value(node.Content[i+1], key.Text)
		r.catchRunaway(node, start, node.Content[i+1], value)
		if value.has(flagEmpty) {
			value.Span, end = key.Span, keyEnd
		}
		v.Span.End = end
		switch first := entries.find(key.Text); {
		case !ok:
			v.flags |= flagPartial
		case node.Style&yaml.FlowStyle != 0 && value.has(flagEmpty) && !strings.HasPrefix(r.source.Text[skipBlank(r.source.Text, keyEnd):], ":"):
			r.keyWithoutColon(key, entries.fields)
			v.flags |= flagPartial
		case first != nil:
			r.report(codeDuplicateKey, key.Span, quote(key.Text)+" is given twice", "remove or rename one of the two").
				note(first.Key.Span, "the first is here")
			first.Value.flags |= flagTwice
		default:
			entries.add(Field{key, value})
		}
	}
	v.Fields = entries.fields
	r.closeBracket(v, node, '{', '}')
	if merge := entries.find("<<"); merge != nil && r.source.TextAt(merge.Key.Span) == "<<" {
		r.merge(v, &entries, merge.Value)
	}
	r.catchSplitTemplate(v)
}

func (r *reader) key(node *yaml.Node) (key Name, end int, ok bool) {
	if node.Kind == yaml.ScalarNode && node.Style == 0 && node.Value != "" {
		// The everyday key needs no Value.
		if start := r.startOf(node); strings.HasPrefix(r.source.Text[start:], node.Value) {
			span := r.source.span(start, start+len(node.Value))
			return Name{r.source.TextAt(span), span}, span.End, true
		}
	}
	v, end := r.value(node, "")
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if v.isCollection() {
		r.report(codeSyntax, v.Span, "a key must be text, but this is "+v.describe(), "quote it, or remove the colon after it")
	}
	return Name{r.masks.restore(node.Value, node.Style&yaml.DoubleQuotedStyle != 0), v.Span}, end, v.Kind == ScalarValue
}

// keyWithoutColon reports what YAML takes for a key with a null value in `{ }`.
func (r *reader) keyWithoutColon(key Name, earlier []Field) {
	if before, after, ok := strings.Cut(key.Text, ":"); ok && isName(before) {
		r.report(codeSyntax, key.Span, "YAML reads "+quote(key.Text)+" as one word", "put a space after the colon").fix(key.Span, before+": "+after)
		return
	}
	if len(earlier) == 0 || earlier[len(earlier)-1].Value.isCollection() || earlier[len(earlier)-1].Value.has(flagQuoted) {
		r.report(codeSyntax, key.Span, quote(key.Text)+" has no value", "inside `{ }` write `key: value`; a list is written in `[ ]`")
		return
	}
	if last := earlier[len(earlier)-1]; last.Value.Kind != BrokenValue {
		r.report(changedCode(last.Key.Text), r.source.span(last.Value.Span.Start, key.Span.End),
			"inside `{ }`, YAML ends the value of "+quote(last.Key.Text)+" at the comma", "quote the value, or put a list in `[ ]`")
		last.Value.discard()
	}
}

// catchSplitTemplate finds `- ${{ a ? b : c }}`, which YAML reads as a mapping.
func (r *reader) catchSplitTemplate(v *Value) {
	if len(v.Fields) != 1 {
		return
	}
	key := r.source.TextAt(v.Fields[0].Key.Span)
	if open := strings.LastIndex(key, "${{"); open >= 0 && !isQuote(key[0]) && !strings.Contains(key[open:], "}}") {
		r.askForQuotes(codeBadExpression, v.Span, "YAML splits this value at the `: ` inside `${{ }}`")
		v.discard()
	}
}

// merge puts the entries of `<<` in its place. The mapping's own keys win,
// and then the earlier of several mappings.
func (r *reader) merge(v *Value, entries *fieldSet, from *Value) {
	sources := []*Value{from}
	if from.Kind == ListValue {
		sources = from.Items
	}
	own := len(entries.fields)
	for _, source := range sources {
		if source.Kind != MappingValue && source.Kind != BrokenValue {
			r.report(codeSyntax, entries.find("<<").Key.Span, "`<<` merges mappings, but this is "+source.describe(),
				"name the anchor of a mapping: `<<: *common`")
		}
		if source.Kind != MappingValue || source.has(flagPartial) || from.has(flagTwice) {
			v.flags |= flagPartial
		}
		for _, field := range source.Fields {
			if entries.find(field.Key.Text) == nil {
				entries.add(field)
			}
		}
	}
	at := slices.IndexFunc(entries.fields, func(field Field) bool { return field.Value == from })
	v.Fields = slices.Concat(entries.fields[:at], entries.fields[own:], entries.fields[at+1:own])
}

// fieldSet is a list of fields that gets an index once it is long.
type fieldSet struct {
	fields []Field
	index  map[string]int
}

func (s *fieldSet) find(key string) *Field {
	if s.index != nil {
		if i, ok := s.index[key]; ok {
			return &s.fields[i]
		}
		return nil
	}
	for i := range s.fields {
		if s.fields[i].Key.Text == key {
			return &s.fields[i]
		}
	}
	return nil
}

func (s *fieldSet) add(field Field) {
	const shortList = 16
	s.fields = append(s.fields, field)
	if len(s.fields) == shortList {
		s.index = make(map[string]int, cap(s.fields))
	}
	for s.index != nil && len(s.index) < len(s.fields) {
		s.index[s.fields[len(s.index)].Key.Text] = len(s.index)
	}
}
