package dsl

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/internal/language"
)

// fields checks the keys of f's mapping. A key that was misspelt is renamed to
// the one that was meant, and any other unknown key is taken out.
func (p *parser) fields(f Field, s *language.Shape) []Field {
	v := f.Value
	if s.MayBeEmpty && v.isNull() {
		return nil
	}
	if v.Kind != MappingValue {
		help := "write " + quote(f.Key.Text+": "+s.Example)
		text, _ := v.text()
		if key, _, ok := strings.Cut(text, ":"); ok && s.Has(key) {
			help = "put a space after the colon of " + quote(key+":") + ", or YAML reads no key there"
		}
		p.wrong(f, "a mapping", help)
		p.lost++
		return nil
	}
	if v.has(flagPartial | flagTwice) {
		p.lost++
	}
	var unknown []Field
	v.Fields = slices.DeleteFunc(v.Fields, func(field Field) bool {
		known := s.Has(field.Key.Text)
		if !known {
			unknown = append(unknown, field)
		}
		return !known
	})
	var unplaced *finding
	for _, field := range unknown {
		if report, placed := p.unknownKey(v, field, s); !placed {
			unplaced = report
		}
	}
	for _, key := range s.Keys {
		switch {
		case !key.Required || s == language.Graph || v.Field(key.Name) != nil || v.has(flagPartial): // requireSections knows more of a graph
		case unplaced != nil: // most likely one mistake, not two
			unplaced.Help += "; " + quote(key.Name) + " is required"
		default:
			p.misshapen(headOf(f), s.Name+" has no "+quote(key.Name), "add it, as in "+quote(s.Example))
		}
	}
	if unplaced != nil {
		v.flags |= flagPartial
	}
	return v.Fields
}

// headOf is where something that a mapping lacks is reported.
func headOf(f Field) Span {
	if f.Key.Span != (Span{}) {
		return f.Key.Span
	}
	return f.Value.Span
}

// unknownKey reports a field, and puts it back into v if its meaning is clear.
func (p *parser) unknownKey(v *Value, field Field, s *language.Shape) (report *finding, placed bool) {
	key := field.Key
	message := s.Name + " has no key " + quote(key.Text)
	meant, help := guess(s, key.Text)
	first, _ := utf8.DecodeRuneInString(key.Text)
	switch owner := ownerOf(s, key.Text, v); {
	case owner.Value != nil && owner.Value.has(flagEmpty):
		// One slip of indentation has emptied the owner and put all its keys here.
		report = &finding{source: p.source}
		if owner.Value.Kind != BrokenValue {
			report = p.misshapen(key.Span, message, "indent it under "+quote(owner.Key.Text)+", with the other keys that belong there")
			owner.Value.discard()
		}
	case first > unicode.MaxASCII && unicode.IsSpace(first):
		report = p.misshapen(key.Span, message, "indent with plain spaces: this line starts with a character that only looks like one")
	case meant != "" && v.Field(meant) == nil:
		if help == "" {
			report = p.misshapen(key.Span, message, "did you mean "+quote(meant)+"?")
			report.respell(key.Span, meant)
		} else {
			report = p.misshapen(key.Span, message, help)
			field.Value.discard()
		}
		at := slices.IndexFunc(v.Fields, func(other Field) bool { return other.Key.Span.Start > key.Span.Start })
		if at < 0 {
			at = len(v.Fields)
		}
		v.Fields = slices.Insert(v.Fields, at, Field{Name{meant, key.Span}, field.Value})
		return report, true
	case help != "":
		report = p.misshapen(key.Span, message, help)
		p.edgesElsewhere = p.edgesElsewhere || help == language.EdgesHelp
	default:
		report = p.misshapen(key.Span, message, elsewhere(s, field, v))
		if (s == language.Graph || s == language.Node) && field.Value.Field("next") != nil {
			p.strayNodes = append(p.strayNodes, key)
		}
	}
	if p.mayMatter(field.Value) {
		p.lost++
	}
	return report, false
}

// guess finds the key that word stands for, or advice, or both.
func guess(s *language.Shape, word string) (key, help string) {
	if len(word) > 40 {
		return "", ""
	}
	if s.Has(word) {
		return word, ""
	}
	bare := bareWord(word)
	names := s.Names()
	for _, key := range names {
		if bareWord(key) == bare {
			return key, ""
		}
	}
	for _, synonym := range s.Synonyms {
		for known := range strings.SplitSeq(synonym.Words, " ") {
			if known == bare {
				return synonym.Key, synonym.Help
			}
		}
	}
	if s != language.Node && language.Node.Has(word) {
		return "", "" // misplaced, not misspelt
	}
	key, _ = diag.Suggest(word, names)
	return key, ""
}

// bareWord makes `maxAttempts`, `max-attempts` and `MAX_ATTEMPTS` the same.
func bareWord(word string) string {
	return strings.Map(func(char rune) rune {
		if char == '_' || char == '-' || char == ' ' {
			return -1
		}
		return unicode.ToLower(char)
	}, word)
}

// ownerOf returns the field of a node or a tool under which a key belongs, if it has one.
func ownerOf(s *language.Shape, key string, v *Value) Field {
	if s != language.Node && s != language.Tool {
		return Field{}
	}
	for _, outer := range s.Keys {
		if owner := v.entry(outer.Name); owner.Value != nil && outer.Shape.Key(key) != nil {
			return owner
		}
	}
	return Field{}
}

// elsewhere is the help for a key that is no slip: it may be indented wrongly.
func elsewhere(s *language.Shape, field Field, v *Value) string {
	key := field.Key.Text
	switch owner := ownerOf(s, key, v); {
	case owner.Value != nil:
		return "it belongs under " + quote(owner.Key.Text)
	case s == language.SharedFile && key == "rules":
		return "rules for many graphs stand in a " + quote(RulesFileName) + ", in or above their folders"
	case s == language.Graph && language.Defaults.Has(key):
		return "put it under `defaults`, or under a node"
	case s == language.Graph && language.Limits.Has(key):
		return "put it under `limits`"
	case s == language.Graph && field.Value.Field("next") != nil:
		return "if it is a node, indent it under `nodes`"
	case s == language.Node && field.Value.Field("next") != nil:
		return "if it is a node, line it up with the other nodes' names"
	case s == language.Node:
		for _, outer := range s.Keys {
			if outer.Shape.Key(key) != nil {
				return "it belongs under " + quote(outer.Name)
			}
		}
	case language.Node.Has(key) && s != language.Defaults && s != language.Tool:
		return "it belongs to a node: line it up with the node's other keys"
	}
	help := "the keys are " + language.Join(s.Names(), "and")
	if s == language.Graph {
		help += "; one that starts with `x-` is ignored"
	}
	return help
}

// mayMatter says whether a value that is not read might have held an edge, a
// write or a use of some name.
func (p *parser) mayMatter(v *Value) bool {
	text, _ := v.text()
	return v.Kind != ScalarValue || p.nodeNames()[text] || isReserved(text) ||
		strings.Contains(text, "${{") || strings.Contains(text, "state.") || strings.Contains(text, "inputs.")
}

// choose holds f's mapping to a choice of keys. It keeps the first of them, and returns it.
func (p *parser) choose(f Field, choice language.Choice) (first Field) {
	v := f.Value
	v.Fields = slices.DeleteFunc(v.Fields, func(field Field) bool {
		if !slices.Contains(choice.Keys, field.Key.Text) {
			return false
		}
		if first.Value == nil {
			first = field
			return false
		}
		if choice.Several {
			return false
		}
		p.misshapen(field.Key.Span, quote(field.Key.Text)+" cannot stand beside "+quote(first.Key.Text), choice.Help).
			note(first.Key.Span, quote(first.Key.Text)+" is here")
		return true
	})
	if choice.Required && first.Value == nil && v.Kind == MappingValue && !v.has(flagPartial) {
		p.misshapen(headOf(f), subjectOf(f)+" needs "+language.Join(choice.Keys, "or"), choice.Help)
	}
	return first
}
