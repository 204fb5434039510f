package dsl

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/graphc/graphc/dsl/diag"
)

// section is a mapping whose keys the language fixes.
type section struct {
	name     string // for messages
	keys     []string
	required []string
	example  string
	// synonyms has other tools' words for its keys, in lower case without `_`.
	synonyms []synonym
}

// synonym says what to write in place of some words.
type synonym struct {
	words string // separated by spaces
	key   string // the key that they stand for, if there is one
	// help is set when renaming the key is not enough. Its value is then not read.
	help string
}

// fields checks the keys of f's mapping. A key that was misspelt is renamed to
// the one that was meant, and any other unknown key is taken out.
func (p *parser) fields(f Field, s *section) []Field {
	v := f.Value
	if v.Kind != MappingValue {
		help := "write " + quote(f.Key.Text+": "+s.example)
		text, _ := v.text()
		if key, _, ok := strings.Cut(text, ":"); ok && slices.Contains(s.keys, key) {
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
		known := slices.Contains(s.keys, field.Key.Text)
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
	for _, key := range s.required {
		switch {
		case v.Field(key) != nil || v.has(flagPartial):
		case unplaced != nil: // most likely one mistake, not two
			unplaced.Help += "; " + quote(key) + " is required"
		default:
			p.misshapen(headOf(f), s.name+" has no "+quote(key), "add it, as in "+quote(s.example))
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
func (p *parser) unknownKey(v *Value, field Field, s *section) (report *finding, placed bool) {
	key := field.Key
	message := s.name + " has no key " + quote(key.Text)
	meant, help := s.guess(key.Text)
	first, _ := utf8.DecodeRuneInString(key.Text)
	switch owner := s.ownerOf(key.Text, v); {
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
		p.edgesElsewhere = p.edgesElsewhere || help == edgesHelp
	default:
		report = p.misshapen(key.Span, message, s.elsewhere(field, v))
		if (s == &graphSection || s == &nodeSection) && field.Value.Field("next") != nil {
			p.strayNodes = append(p.strayNodes, key)
		}
	}
	if p.mayMatter(field.Value) {
		p.lost++
	}
	return report, false
}

// guess finds the key that word stands for, or advice, or both.
func (s *section) guess(word string) (key, help string) {
	if len(word) > 40 {
		return "", ""
	}
	if slices.Contains(s.keys, word) {
		return word, ""
	}
	bare := bareWord(word)
	for _, key := range s.keys {
		if bareWord(key) == bare {
			return key, ""
		}
	}
	for _, synonym := range s.synonyms {
		for known := range strings.SplitSeq(synonym.words, " ") {
			if known == bare {
				return synonym.key, synonym.help
			}
		}
	}
	if s != &nodeSection && slices.Contains(nodeSection.keys, word) {
		return "", "" // misplaced, not misspelt
	}
	key, _ = diag.Suggest(word, s.keys)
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

// innerSections are the mappings that a node's keys hold.
var innerSections = []*section{&httpSection, &execSection, &llmSection, &callSection, &subgraphSection, &interruptSection, &retrySection, &breakerSection}

// ownerOf returns the field of a node under which a key belongs, if it has one.
func (s *section) ownerOf(key string, v *Value) Field {
	if s != &nodeSection {
		return Field{}
	}
	for _, inner := range innerSections {
		if owner := v.entry(strings.Trim(inner.name, "`")); owner.Value != nil && slices.Contains(inner.keys, key) {
			return owner
		}
	}
	return Field{}
}

// elsewhere is the help for a key that is no slip: it may be indented wrongly.
func (s *section) elsewhere(field Field, v *Value) string {
	key := field.Key.Text
	switch owner := s.ownerOf(key, v); {
	case owner.Value != nil:
		return "it belongs under " + quote(owner.Key.Text)
	case s == &graphSection && slices.Contains(defaultsSection.keys, key):
		return "put it under `defaults`, or under a node"
	case s == &graphSection && slices.Contains(limitsSection.keys, key):
		return "put it under `limits`"
	case s == &graphSection && field.Value.Field("next") != nil:
		return "if it is a node, indent it under `nodes`"
	case s == &nodeSection && field.Value.Field("next") != nil:
		return "if it is a node, line it up with the other nodes' names"
	case s == &nodeSection:
		for _, inner := range innerSections {
			if slices.Contains(inner.keys, key) {
				return "it belongs under " + inner.name
			}
		}
	case slices.Contains(nodeSection.keys, key) && s != &defaultsSection && s != &toolSection:
		return "it belongs to a node: line it up with the node's other keys"
	}
	help := "the keys are " + listOf(s.keys, "and")
	if s == &graphSection {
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

// exclusive keeps the first of the keys that v has, and reports the others.
func (p *parser) exclusive(v *Value, keys []string, help string) (first Field) {
	v.Fields = slices.DeleteFunc(v.Fields, func(field Field) bool {
		if !slices.Contains(keys, field.Key.Text) {
			return false
		}
		if first.Value == nil {
			first = field
			return false
		}
		p.misshapen(field.Key.Span, quote(field.Key.Text)+" cannot stand beside "+quote(first.Key.Text), help).
			note(first.Key.Span, quote(first.Key.Text)+" is here")
		return true
	})
	return first
}
