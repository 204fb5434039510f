package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/expression"
)

var miswritten = Check{
	Code:     "miswritten",
	Severity: diag.Warning,
	Summary:  "A literal, a request or a command does not mean what it seems to.",
	Reason: "Date layouts are Go's, so `YYYY` and `%Y` stay as they are. `json` encodes its value, so JSON text there is " +
		"sent as one string. In a `url`, every expression but a leading one is percent-escaped, with its `/` and `?`. " +
		"A `command` has no shell to read `|`, `*` or `$HOME`, or to split a word. The check also finds an unknown time " +
		"zone, a literal that its function cannot read, a key twice in an object, numbers compared as text, a version such as `3.10` without quotes, a body on a GET, a header that " +
		"does not fit its request or that replaces `auth`, `Bearer` inside a token, seconds compared with milliseconds, a literal that `upper` or `lower` cannot give, and a retried payment with no idempotency key.",
	Bad: `name: report
start: send
nodes:
  send:
    http:
      url: https://example.com/reports
      json:
        day: ${{ date(run.started_at).Format("YYYY-MM-DD") }}
    next: end
`,
	Good: `name: report
start: send
nodes:
  send:
    http:
      url: https://example.com/reports
      json:
        day: ${{ date(run.started_at).Format("2006-01-02") }}
    next: end
`,
	run: checkMiswritten,
}

func checkMiswritten(p *pass) {
	c := literalChecker{pass: p, failures: map[string]string{}}
	for _, s := range p.sites {
		if text := s.Expr.Text; len(s.problems) == 0 && (strings.ContainsAny(text, "({\"'`|") || strings.Contains(text, " or ")) {
			walkTerms(s.Expr.Parsed.Term(), func(t expression.Term) { c.check(s, t) })
		}
	}
	p.checkDefaults()
	for _, settings := range p.accessSettings() {
		p.checkAuth(settings)
	}
	for a := range p.actionsInUse() {
		p.checkURL(a)
		p.checkBody(a)
		p.checkHeaders(a)
		p.checkRepeatedPayment(a)
		p.checkCommand(a)
		p.checkNumbers(a)
	}
}

type literalChecker struct {
	*pass
	failures map[string]string // by the text of a call, since a zone is slow to load
}

var (
	// No plain text is likely to hold a class such as `\s`, or a whole class in brackets.
	regexpLike = pattern(`^\\[sdwSDW][+*]?$|\\[sdw][+*]|^\[\^?(\w-\w|\\[sdw])[^\]]*\][+*]?$`)
	globLike   = pattern(`^\*\.\w+$`)
	affixLike  = pattern(`^(\.[a-z]{2,5}|[a-z]+://)$`)
)

func (c literalChecker) check(s *Site, t expression.Term) {
	switch t.Form() {
	case "object":
		c.checkKeys(s, t)
	case "method":
		if t.Name() == "Format" && t.Len() == 2 {
			c.checkLayout(s, t.Arg(1))
		}
	case "binary":
		c.checkOperator(s, t)
		if text, _ := termText(t.Arg(1)); globLike().MatchString(text) && slices.Contains([]string{"endsWith", "contains"}, t.Name()) {
			c.report(s.spanOf(t.Arg(1)), "`%s` takes `*` as a plain character", t.Name()).help("write `endsWith %q`", text[1:])
		}
	case "call":
		c.checkCall(s, t)
	}
}

func (c literalChecker) checkKeys(s *Site, object expression.Term) {
	seen := map[string]bool{}
	for i := 0; i < object.Len(); i += 2 {
		key, isText := termText(object.Arg(i))
		if isText && seen[key] {
			c.report(s.spanOf(object.Arg(i)), "this object has the key `%s` twice, so the first value is lost", key).help("rename one of them, or remove it")
		}
		seen[key] = isText
	}
}

func (c literalChecker) checkCall(s *Site, t expression.Term) {
	var second string
	if t.Len() > 1 {
		second, _ = termText(t.Arg(1))
	}
	switch name := t.Name(); {
	case name == "date":
		if c.checkDate(s, t) {
			return
		}
	case (name == "replace" || name == "split") && regexpLike().MatchString(second):
		c.report(s.spanOf(t.Arg(1)), "`%s` looks for these very characters, and reads no regular expression", name).
			help("give plain text; only `matches` takes a pattern")
	case (name == "split" || name == "join") && (second == `\n` || second == `\t` || second == `\r\n`):
		c.report(s.spanOf(t.Arg(1)), "this is a backslash and a letter, since a raw string has no escapes").help("write it in quotes, with one backslash")
	case name == "trim" && affixLike().MatchString(second):
		c.report(s.spanOf(t.Arg(1)), "`trim` removes each of these characters from both ends, and so can cut into the text").
			help("use `trimPrefix` or `trimSuffix`")
	}
	args := make([]any, t.Len())
	for i := range args {
		if t.Arg(i).Form() != "literal" {
			return
		}
		args[i] = t.Arg(i).Value()
	}
	c.try(s, t, args, t)
}

// try evaluates a call with these arguments, and reports its failure at a term.
func (c literalChecker) try(s *Site, call expression.Term, args []any, at expression.Term) (failed bool) {
	start, end := call.Bounds()
	key := s.Expr.Text[start:end] + "\x00" + fmt.Sprint(args...)
	failure, known := c.failures[key]
	if !known {
		if _, why, ok := call.Apply(args); ok {
			failure = why
		}
		c.failures[key] = failure
	}
	if failure != "" {
		message, help, _ := strings.Cut(failure, "; ")
		c.report(s.spanOf(at), "this always fails: %s", message).help("%s", cmp.Or(help, "correct the literal"))
	}
	return failure != ""
}
