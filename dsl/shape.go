package dsl

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/graphc/graphc/dsl/internal/language"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// wrong reports a value of the wrong shape, unless it has been reported
// already, and leaves a placeholder.
func (p *parser) wrong(f Field, want, help string) *finding {
	v := f.Value
	if v.Kind == BrokenValue {
		return &finding{source: p.source}
	}
	span := v.Span
	if v.isCollection() && f.Key.Span != (Span{}) && p.source.lineOf(span.Start) != p.source.lineOf(f.Key.Span.Start) {
		span = f.Key.Span
	}
	message := subjectOf(f) + " must be " + want + ", but this is " + v.describe()
	if _, isCurly := insideCurlyQuotes(p.source.TextAt(v.Span)); isCurly && !v.isCollection() {
		help = "YAML takes curly quotes for part of the text: remove them, or write straight ones"
	}
	v.discard()
	return p.misshapen(span, message, help)
}

func subjectOf(f Field) string {
	if f.Key.Span == (Span{}) {
		return "an entry of " + quote(f.Key.Text)
	}
	return quote(f.Key.Text)
}

// item lets an item of the list f be read like a key's value.
func item(f Field, v *Value) Field { return Field{Name{Text: f.Key.Text}, v} }

// entries returns the fields of a mapping of the user's own names. Nothing at
// all counts as an empty mapping. The result is false if some may be missing.
func (p *parser) entries(f Field, help string) ([]Field, bool) {
	if f.Value.Kind != MappingValue && !f.Value.isNull() {
		p.wrong(f, "a mapping", help)
	}
	return f.Value.Fields, f.Value.Kind != BrokenValue && !f.Value.has(flagPartial|flagTwice)
}

func (p *parser) list(f Field, example string) ([]*Value, bool) {
	if f.Value.Kind == ListValue {
		return f.Value.Items, true
	}
	if text, ok := f.Value.text(); ok && isName(text) {
		example = "[" + text + "]"
	}
	p.wrong(f, "a list", "write "+quote(f.Key.Text+": "+example))
	return nil, false
}

// text reads a string, which may be a template.
func (p *parser) text(f Field) (string, bool) {
	v := f.Value
	text, ok := v.text()
	switch {
	case ok:
	case v.Kind == ScalarValue && !v.has(flagEmpty):
		quoted := yamlString(p.source.TextAt(v.Span))
		p.wrong(f, "text", "quote it: "+quote(quoted)).fix(v.Span, quoted)
	default:
		p.wrong(f, "text", "write the text after the colon, in quotes if it has `: ` in it or starts with a bracket or `#`")
	}
	return text, ok
}

// word reads a string that is neither empty nor a template.
func (p *parser) word(f Field) (Name, bool) {
	text, ok := p.text(f)
	if ok && (text == "" || f.Value.looksTemplated()) {
		p.wrong(f, "fixed text", "write it out: graphc needs it before the run, when no `${{ }}` has a value yet")
		ok = false
	}
	return Name{text, f.Value.Span}, ok
}

// words reads a list of words, each of which may stand once.
func (p *parser) words(f Field, example string) (words []Name, complete bool) {
	items, complete := p.list(f, example)
	seen := make(map[string]Span, len(items))
	for _, v := range items {
		word, ok := p.word(item(f, v))
		first, again := seen[word.Text]
		switch {
		case !ok:
			complete = false
		case again:
			p.misshapen(word.Span, quote(word.Text)+" is named twice in "+quote(f.Key.Text), "remove one of the two").note(first, "the first is here")
		default:
			seen[word.Text], words = word.Span, append(words, word)
		}
	}
	return words, complete
}

// oneOf reads one of a few words. A near miss is reported, and read as meant.
func (p *parser) oneOf(f Field, words *language.Shape) (string, bool) {
	text, _ := f.Value.text()
	if words.Has(text) {
		return text, true
	}
	meant, _ := guess(words, text)
	if meant == "" {
		p.wrong(f, language.Join(words.Names(), "or"), "write one of those")
		return "", false
	}
	p.misshapen(f.Value.Span, subjectOf(f)+" cannot be "+quote(text), "did you mean "+quote(meant)+"?").respell(f.Value.Span, meant)
	return meant, true
}

func given[T any](value T, v *Value) Setting[T] {
	return Setting[T]{Value: value, Given: true, Span: v.Span}
}

func (p *parser) boolean(f Field) Setting[bool] {
	if value, ok := f.Value.Scalar.(bool); ok {
		return given(value, f.Value)
	}
	text, _ := f.Value.text()
	switch strings.ToLower(text) {
	case "yes", "y", "on", "true":
		p.wrong(f, "`true` or `false`", "write `true`").fix(f.Value.Span, "true")
	case "no", "n", "off", "false":
		p.wrong(f, "`true` or `false`", "write `false`").fix(f.Value.Span, "false")
	default:
		p.wrong(f, "`true` or `false`", "write one of those")
	}
	return Setting[bool]{}
}

func (p *parser) count(f Field, least int) Setting[int] {
	if value, ok := f.Value.Scalar.(int); ok && value >= least {
		return given(value, f.Value)
	}
	want := fmt.Sprintf("a whole number, %d or more", least)
	text, _ := f.Value.text()
	if value, err := strconv.Atoi(text); err == nil && value >= least {
		p.wrong(f, want, "remove the quotes").fix(f.Value.Span, text)
	} else {
		p.wrong(f, want, fmt.Sprintf("write a fixed number, such as `%s: %d`", f.Key.Text, least+3))
	}
	return Setting[int]{}
}

func (p *parser) duration(f Field) Setting[time.Duration] {
	v := f.Value
	text := jsonvalue.Text(v.Scalar)
	if value, ok := parseDuration(text); ok {
		return given(value, v)
	}
	if meant := respellDuration(text); meant != "" {
		p.wrong(f, "a duration with a unit (`ms`, `s`, `m` or `h`)", "did you mean "+quote(meant)+"?").respell(v.Span, meant)
	} else {
		p.wrong(f, "a duration", "write a fixed one, such as `500ms`, `30s` or `1h30m`")
	}
	return Setting[time.Duration]{}
}

func parseDuration(text string) (time.Duration, bool) {
	value, err := time.ParseDuration(text)
	return value, err == nil && text[0] != '-' && text[0] != '+'
}

// respellDuration turns `30`, `5 minutes` or `2d` into a duration, or into "".
func respellDuration(text string) string {
	unit := strings.TrimLeft(text, "0123456789.")
	number := strings.TrimSuffix(text, unit)
	switch unit = strings.ToLower(strings.TrimSpace(unit)); unit {
	case "", "sec", "secs", "second", "seconds":
		unit = "s"
	case "min", "mins", "minute", "minutes":
		unit = "m"
	case "hr", "hrs", "hour", "hours":
		unit = "h"
	case "d", "day", "days":
		if days, err := strconv.ParseInt(number, 10, 32); err == nil {
			number, unit = strconv.FormatInt(days*24, 10), "h"
		}
	}
	meant := number + strings.ReplaceAll(unit, " ", "")
	if _, ok := parseDuration(meant); !ok {
		return ""
	}
	return meant
}

func isName(text string) bool {
	for i, char := range text {
		if !isNameChar(char) || i == 0 && char <= '9' {
			return false
		}
	}
	return text != ""
}

func isNameChar(char rune) bool {
	return char == '_' || 'a' <= char && char <= 'z' || 'A' <= char && char <= 'Z' || '0' <= char && char <= '9'
}

// checkName reports a name that an expression could not spell. The name stays
// declared, so that its uses are not reported as well.
func (p *parser) checkName(name Name, what string) {
	if isName(name.Text) {
		return
	}
	help := "use the letters A to Z, digits and `_`, and do not start with a digit"
	if better := strings.NewReplacer("-", "_", " ", "_", ".", "_").Replace(name.Text); isName(better) {
		help = "write " + quote(better) + ": a name has only letters, digits and `_`"
	}
	p.misshapen(name.Span, quote(name.Text)+" cannot name "+what, help)
}
