package form

// A schema's rules in plain words, as hints and as errors.

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/graphc/graphc/schema"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// rule is one keyword of a schema. Its error is "Must", the verb and the phrase.
type rule struct {
	verb, phrase string
	compiled     *schema.Schema
}

var wordsOfRules = [...]struct{ keyword, verb, phrase string }{
	{"minimum", "be", "at least %s"},
	{"exclusiveMinimum", "be", "more than %s"},
	{"maximum", "be", "at most %s"},
	{"exclusiveMaximum", "be", "less than %s"},
	{"multipleOf", "be", "a multiple of %s"},
	{"minLength", "have", "at least %s characters"},
	{"maxLength", "have", "at most %s characters"},
	{"pattern", "be", "in the pattern %s"},
	{"minItems", "have", "at least %s items"},
	{"maxItems", "have", "at most %s items"},
	{"uniqueItems", "have", "no item twice"},
	{"minProperties", "have", "at least %s fields"},
	{"maxProperties", "have", "at most %s fields"},
}

var wordsOfFormats = [...]struct{ format, phrase string }{
	{"date-time", "a date and time, such as 2030-01-31T09:30:00Z"},
	{"time", "a time, such as 09:30:00Z"},
	{"duration", "a duration, such as PT1H30M"},
	{"email", "an email address"},
	{"uri", "an address, such as https://example.com"},
	{"date", ""}, // the browser shows how to write it
}

func (s *shape) rules() []*rule {
	if s.knownRules != nil {
		return s.knownRules
	}
	s.knownRules = []*rule{}
	for _, words := range wordsOfRules {
		bound, found := s.keywords[words.keyword]
		if !found || bound == false {
			continue
		}
		phrase := strings.Replace(words.phrase, "%s", jsonvalue.Text(bound), 1)
		if bound == 1 {
			phrase = strings.TrimSuffix(phrase, "s")
		}
		if compiled, err := schema.Compile(object{words.keyword: bound}); err == nil {
			s.knownRules = append(s.knownRules, &rule{words.verb, phrase, compiled})
		}
	}
	return s.knownRules
}

// brokenRule gives the error for the first rule that a value breaks, or "".
func (s *shape) brokenRule(value any) string {
	for _, r := range s.rules() {
		if r.compiled.Validate(value) != nil {
			return fmt.Sprintf("Must %s %s.", r.verb, r.phrase)
		}
	}
	return ""
}

// keyboardsPart names what a phone has put in a text by itself, if that is all that breaks the rules.
func (s *shape) keyboardsPart(text string) string {
	straight := strings.NewReplacer("‘", "'", "’", "'", "‚", "'", "“", `"`, "”", `"`, "„", `"`).Replace(text)
	switch {
	case s.brokenRule(strings.ToLower(text)) == "":
		return " Write it with no capitals."
	case s.brokenRule(straight) == "":
		return " Write straight quotes, not curly ones."
	case s.brokenRule(strings.ToLower(straight)) == "":
		return " Write it with no capitals, and with straight quotes."
	}
	return ""
}

// hint says what a field takes, or is "".
func (f *field) hint() string {
	s := f.shape
	var phrases []string
	switch {
	case f.kind == choiceKind || f.kind == fixedKind || f.isBare:
		return ""
	case f.kind == numberKind && s.integer:
		phrases = append(phrases, "a whole number")
	case f.kind == numberKind:
		phrases = append(phrases, "a number")
	case f.kind == textKind && formatPhrase(s.text("format")) != "":
		phrases = append(phrases, formatPhrase(s.text("format")))
	}
	for _, r := range s.rules() {
		if f.kind != ticksKind || r.phrase != "no item twice" {
			phrases = append(phrases, r.phrase)
		}
	}
	if examples := list(s.keywords["examples"]); len(examples) > 0 && (f.kind == textKind || f.kind == numberKind) {
		phrases = append(phrases, "for example "+jsonvalue.Text(examples[0]))
	}
	return capitalize(strings.Join(phrases, ", "))
}

func formatPhrase(format string) string {
	for _, words := range wordsOfFormats {
		if words.format == format {
			return words.phrase
		}
	}
	if format == "" {
		return ""
	}
	return "in the format " + format
}

// plainWords rewords what the validator says of a value that no rule of a field explains.
func plainWords(path []any, message string) string {
	if strings.HasPrefix(message, "valid against schemas at") {
		message = "fits more than one of the alternatives, and must fit only one"
	}
	if strings.HasPrefix(message, "valid must be") {
		message = "has too few or too many items of the kind that it must contain"
	}
	message = strings.NewReplacer(
		"not failed", "this value is not allowed",
		"const failed", "this is not the one value that is allowed",
		"missing properties:", "needs",
		"properties that are not allowed:", "cannot have",
		"does not match pattern", "must be in the pattern",
		"not multipleOf", "is not a multiple of",
		"items at index", "the items at the positions",
		">=", "at least", "<=", "at most", "be > ", "be more than ", "be < ", "be less than ",
		"an integer", "a whole number", "a string", "text", "an array", "a list", "a boolean", "true or false", "got nil", "got null",
		"expected integer", "expected a whole number", "expected string", "expected text in quotes", "expected array", "expected a list",
		"expected boolean", "expected true or false", "expected number", "expected a number", "expected object", "expected an object",
	).Replace(message)
	return capitalize((&schema.Error{Path: path, Message: message}).Error()) + "."
}

func capitalize(text string) string {
	if text == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}
