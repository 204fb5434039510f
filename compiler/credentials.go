package compiler

import (
	"slices"
	"strings"
	"unicode"
)

// hideCredentials takes what `plain-secret` found out of the other diagnostics,
// which may quote a value, or the start of a long one.
func (r *Result) hideCredentials() {
	const start = 6 // no credential is shorter
	found := map[string]string{}
	for _, d := range r.Diagnostics {
		source := r.Source(d.File)
		if d.Code != "plain-secret" || source == nil {
			continue
		}
		for _, word := range wordsOf(source.Text[source.Offset(d.Line, d.Column):source.Offset(d.EndLine, d.EndColumn)]) {
			if len(word) >= 2*start || len(word) >= start && strings.ContainsAny(word, "0123456789!#^") {
				found[word[:start]] = word
			}
		}
	}
	if len(found) == 0 {
		return
	}
	isCredential := func(word string) bool { return len(word) >= start && strings.HasPrefix(found[word[:start]], word) }
	hide := func(text string) string {
		for _, word := range wordsOf(text) {
			if isCredential(word) {
				text = strings.Replace(text, word, "***", 1)
			}
		}
		return text
	}
	for i := range r.Diagnostics {
		d := &r.Diagnostics[i]
		d.Message, d.Help = hide(d.Message), hide(d.Help)
		for j := range d.Related {
			d.Related[j].Message = hide(d.Related[j].Message)
		}
		if d.Fix != nil && slices.ContainsFunc(wordsOf(d.Fix.Text), isCredential) {
			d.Fix = nil
		}
	}
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(char rune) bool {
		return unicode.IsSpace(char) || strings.ContainsRune("\"'`\\.…,:;@/=&?(){}[]", char)
	})
}
