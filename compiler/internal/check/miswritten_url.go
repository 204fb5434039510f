package check

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
)

var (
	schemeTwice  = pattern(`(?i)^https?://https?://`)
	secondQuery  = pattern(`^[^?]*\?[^?/]*\?[\w.-]+=`)
	foldedURL    = pattern(`\n|\s[/?&][\w\x00]|[/?&] +[\w\x00]`)
	wholeHost    = pattern(`^https?://[\w.-]+(\.[a-z]{2,}|:\d{2,})$`)
	namesAPath   = pattern(`(?i)(path|url|uri|href|link|endpoint)$`)
	namesAURL    = pattern(`(?i)(url|uri)$`)
	endsInAParam = pattern(`[?&][\w.-]+=$`)
	// After these, well-known APIs want a path as one escaped segment.
	takesEscapedPath = pattern(`/(projects|groups|files|o|packages?|branches|tags|keys?|topics|queues|vhosts)/$`)
)

// checkURL never quotes the URL, which may hold a credential.
func (p *pass) checkURL(a actionUse) {
	value := a.args.Field("url")
	text := strings.TrimSpace(outline(value))
	switch {
	case text == "":
		return
	case schemeTwice().MatchString(text):
		p.report(value.Span, "this URL has its scheme twice").help("remove the first")
	case secondQuery().MatchString(text):
		p.report(value.Span, "this URL has a second `?`, so what follows is a part of the value before it").help("join parameters with `&`, or list them under `query`")
	case strings.Contains(text, "=#"):
		p.report(value.Span, "the `#` ends this URL, so what follows is never sent").help("write `%%23`, or give the value under `query`")
	case foldedURL().MatchString(text):
		p.report(value.Span, "this URL has a space or a line break between its parts").help("write it on one line, and list its parameters under `query`")
	}
	sites := sitesIn(a.sites, value)
	if a.kind != plan.HTTP || sites == nil {
		return
	}
	literals := strings.Split(text, hole)
	before := "" // the URL so far, with the value of a leading expression if that is known
	for i, s := range sites {
		before += literals[i]
		if i == 0 && before == "" {
			before = p.checkURLStart(s, literals[1], a.args.Field("service") != nil)
			continue
		}
		if problem, help := p.escapedPiece(s, before, literals[i+1]); problem != "" {
			if help == "" {
				help = "build the URL in its first expression, as in `${{ " + joinedURL(sites[:i+1], literals) + " }}`"
			}
			p.report(s.Expr.Span, "%s, but it is percent-escaped, as it does not start the URL", problem).help("%s", help)
			return
		}
		// Only the last stretch matters to the next piece, and whether the query has begun.
		if before = hole; strings.Contains(literals[i], "?") || i > 0 && strings.Contains(literals[i-1], "?") || strings.Contains(literals[i], "=") {
			before = "?" + hole
		}
	}
}

// checkURLStart looks at the expression that starts a URL, and returns its default, or else a hole.
func (p *pass) checkURLStart(s *Site, after string, mayBePath bool) string {
	t := s.term()
	for part := t; isBinary(part, "+"); part = part.Arg(0) {
		left := part.Arg(0)
		if isBinary(left, "+") {
			left = left.Arg(1)
		}
		if text, _ := termText(left); endsInAParam().MatchString(text) && p.isFreeText(part.Arg(1)) {
			p.report(s.spanOf(part.Arg(1)), "this text goes into the query unescaped, so a `&` or `#` in it changes the request").help("give it under `query`")
			break
		}
	}
	path := termPath(t)
	_, byDefault := p.declaration(path)
	start, _ := constantText(byDefault)
	if start == "" {
		return hole
	}
	if whole := strings.ToLower(start + after); !mayBePath && !strings.HasPrefix(whole, "http") && strings.HasPrefix(path, "inputs.") {
		p.report(s.Expr.Span, "with the default of `%s`, this URL does not start with `https://` or `http://`", path).
			note(byDefault.Span, "the default is given here").help("put the scheme in the default")
	}
	return start
}

// isFreeText reports whether a term is an input or a state key that may hold any string.
func (p *pass) isFreeText(t expression.Term) bool {
	schema, _ := p.declaration(termPath(t))
	return schema["type"] == "string" && !isNarrowed(schema)
}

func isNarrowed(schema map[string]any) bool {
	return schema["enum"] != nil || schema["const"] != nil || schema["pattern"] != nil || schema["format"] != nil
}

// joinedURL is one expression for a URL up to the last of some pieces. Dots stand for its text, which may hold a credential.
func joinedURL(sites []*Site, literals []string) string {
	name := func(s *Site) string { return cmp.Or(termPath(s.term()), "(...)") }
	last := len(sites) - 1
	before, start := strings.Join(literals[:last+1], hole), ""
	if literals[0] == "" {
		before, start = before[len(hole):], name(sites[0])+" + "
	}
	if before != "" {
		text := ""
		switch {
		case strings.HasPrefix(before, "http://"):
			text = "http://..."
		case start == "":
			text = "https://..."
		case before != "/":
			text = "/..."
		}
		if strings.HasSuffix(before, "/") {
			text += "/"
		}
		start += strconv.Quote(text) + " + "
	}
	return start + name(sites[last])
}

// escapedPiece says why an expression in a URL was not meant to be escaped, or gives "".
// It gives no help where the pieces must be joined.
func (p *pass) escapedPiece(s *Site, before, after string) (problem, help string) {
	samples := p.samples(s.term(), nil)
	some := func(holds func(string) bool) bool { return slices.ContainsFunc(samples, holds) }
	has := func(part string) bool { return some(func(text string) bool { return strings.Contains(text, part) }) }
	starts := func(chars string) bool {
		return some(func(text string) bool { return text != "" && strings.Contains(chars, text[:1]) })
	}
	name := termPath(s.term())
	switch atHost := strings.HasSuffix(before, "://"); {
	case atHost && (has("://") || len(samples) == 0 && namesAURL().MatchString(name)):
		return "this is a whole URL, with a scheme of its own", "remove what stands before the expression"
	case atHost && (has(":") || has("/")):
		return "this has a port or a path", "put the scheme into the value too, and start the URL with the expression"
	case strings.Contains(before, "?"):
		startsParam := strings.HasSuffix(before, "?") || strings.HasSuffix(before, "&")
		if startsParam && !strings.Contains(after, "=") && (has("=") || len(samples) == 0 && p.isFreeText(s.term())) || !strings.HasSuffix(before, "=") && starts("&") {
			return "this holds whole parameters", "give them under `query`, which leaves out a nil value"
		}
	case starts("?"):
		return "this is a query", "give its parameters under `query`, which leaves out a nil value"
	case takesEscapedPath().MatchString(before):
	case has("://") && strings.HasSuffix(before, "/"): // as archives and proxies take it
	case has("/"):
		return "this holds a path, whose `/` would become `%2F`", ""
	case len(samples) > 0:
	case wholeHost().MatchString(before) && !strings.HasPrefix(after, "."), before == hole && namesAPath().MatchString(name):
		return "this follows the host, so it must be a path", ""
	}
	return "", ""
}

// samples adds the texts that the file shows a term's value to be, or to hold.
func (p *pass) samples(t expression.Term, found []string) []string {
	if text, ok := termText(t); ok {
		return append(found, text)
	}
	switch {
	case t.Form() == "if":
		return p.samples(t.Arg(2), p.samples(t.Arg(1), found))
	case isBinary(t, "??"), isBinary(t, "+"):
		return p.samples(t.Arg(1), p.samples(t.Arg(0), found))
	case isCall(t, "join") && t.Len() == 2:
		return p.samples(t.Arg(1), found)
	}
	schema, byDefault := p.declaration(termPath(t))
	if text, _ := constantText(byDefault); text != "" {
		found = append(found, text)
	}
	if schema["format"] == "uri" {
		found = append(found, "https://")
	}
	for _, keyword := range []string{"enum", "examples"} {
		list, _ := schema[keyword].([]any)
		for _, member := range list[:min(len(list), 16)] { // a few are enough, and a long list may be used often
			if text, ok := member.(string); ok {
				found = append(found, text)
			}
		}
	}
	return found
}
