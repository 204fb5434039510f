package check

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
)

var (
	brokenOpening = pattern(`\$[ (\[]*((?:inputs|state|secrets)\.\w+)(?: *[)\]}]+)?|\b((?:inputs|state|secrets|result|item|args)\.[\w.]+) *\}\}`)
	nameInURL     = pattern(`[/=]((?:inputs|state|secrets|args)\.\w+)(?:[/?&]|$)`)
	routeParam    = pattern(`/(\{(\w+)\}|:([a-z]\w*))(?:[/?.]|$)`)
	lonelyName    = pattern(`^(?:(?:Bearer|Basic|[Tt]oken) )?(?:secrets\.|env\.)?(\w+)$`)
	arithmetic    = pattern(`^\x00 [+*] (\x00|[0-9.]+)$|^\x00 [-/] [0-9]$`)
	fieldOutside  = pattern(`^\x00(\.[A-Za-z_]\w*|\[\d+\])`)
)

// checkBrokenOpening reports `$ inputs.name }}` and `$(inputs.name)`.
func (p *pass) checkBrokenOpening(value *dsl.Value, scope *Scope) (reported bool) {
	text := outline(value)
	if !strings.Contains(text, "$") && !strings.Contains(text, "}}") {
		return false
	}
	for _, at := range brokenOpening().FindAllStringSubmatchIndex(text, -1) {
		inner := text[max(at[2], at[4]):max(at[3], at[5])]
		isClosingOnly := at[2] < 0
		if isClosingOnly && strings.Contains(text, "{") { // another template's, or a program's
			continue
		}
		if reads := p.bareExpression(inner, scope); reads != nil {
			p.markMeant(reads)
			p.reportText(value.Span, text[at[0]:at[1]], inner)
			return true
		}
	}
	return false
}

// checkUnfilled reports the ways in which other tools fill a value into a request or an environment.
func (p *pass) checkUnfilled(args *dsl.Value, scope *Scope) {
	url := args.Field("url")
	if found := nameInURL().FindStringSubmatch(outline(url)); found != nil {
		if reads := p.bareExpression(found[1], scope); reads != nil {
			p.markMeant(reads)
			p.reportText(url.Span, found[1], found[1])
		}
	} else if found := routeParam().FindStringSubmatch(outline(url)); found != nil {
		name := found[2] + found[3]
		p.inputs.meant[name] = true
		p.report(p.narrow(url.Span, found[1]), "`%s` is text here, and nothing fills it in", found[1]).help("write the value as `${{ }}`, such as `${{ inputs.%s }}`", name)
	}
	for _, argument := range []string{"url", "base_url", "api_key", "auth", "headers", "query", "env"} {
		walkStrings(argument, args.Field(argument), func(key string, value *dsl.Value) {
			text := outline(value)
			isCredential := credentialName().MatchString(key)
			if found := variable().FindStringSubmatch(text); found != nil && !holdsCredential(key, value) &&
				(isCredential || p.secrets.has(found[1]) || found[1] == key || found[1] == "HOME" || strings.HasSuffix(argument, "url")) {
				p.secrets.meant[found[1]] = true
				p.report(p.narrow(value.Span, found[0]), "`%s` is text here: no variable is filled in", found[0]).
					help("write `${{ secrets.%s }}`, with the name listed under `secrets`", found[1])
			} else if found := lonelyName().FindStringSubmatch(text); isCredential && found != nil && p.secrets.has(found[1]) && text != "secrets."+found[1] {
				p.secrets.meant[found[1]] = true
				p.report(value.Span, "this is the name of the secret, and not its value").help("write `${{ secrets.%s }}`", found[1])
			}
		})
	}
}

// checkTurnedToText looks at the values that keep their type, unless text stands around the expression.
func (p *pass) checkTurnedToText() {
	var decisive map[string]bool
	check := func(sites []*Site, root *dsl.Value, isExact func() bool) {
		walkStrings("", root, func(_ string, value *dsl.Value) {
			if len(value.Exprs) > 0 && len(value.Exprs) <= 2 && !value.Whole && !p.misfits[value] {
				p.checkSurroundings(sites, value, isExact)
			}
		})
	}
	never, always := func() bool { return false }, func() bool { return true }
	for a := range p.actionsInUse() {
		for _, field := range entries(a.args) {
			switch name := field.Key.Text; {
			case name == "query" || name == "form":
				check(a.sites, field.Value, always)
			case slices.Contains([]string{"json", "with", "params", "data"}, name), name == "inputs" && a.kind == plan.Subgraph:
				check(a.sites, field.Value, never)
			}
		}
	}
	for _, n := range p.nodes {
		for _, write := range n.Set {
			if schema, _ := p.declaration("state." + write.Key.Text); schema["type"] == "string" && !strings.HasSuffix(outline(write.Value), hole+"\n") {
				continue // text is what the key wants
			}
			check(n.sites, write.Value, func() bool {
				if decisive == nil {
					decisive = p.decisiveKeys()
				}
				return decisive[write.Key.Text]
			})
		}
	}
	check(p.outputs, p.tree.Outputs, never)
}

// checkSurroundings takes isExact to say whether a line break after a string would matter.
func (p *pass) checkSurroundings(all []*Site, value *dsl.Value, isExact func() bool) {
	text := outline(value)
	isPadded := strings.TrimSpace(text) == hole
	if !isPadded && !arithmetic().MatchString(text) && !fieldOutside().MatchString(text) {
		return
	}
	sites := sitesIn(all, value)
	if sites == nil {
		return
	}
	t, isBlock := sites[0].Type, strings.HasSuffix(text, "\n")
	isText := t.Allows("string")
	help := "remove the space around the `${{ }}`"
	if isBlock {
		help = "start the block with `>-` or `|-`, which drop that line break"
	}
	switch {
	case isPadded && (!isText || t == nil && isBlock || isBlock && isExact()):
		cause, effect := "the space around the expression", "turns its value into text"
		if isBlock {
			cause = "the line break that ends this block"
		}
		if t != nil && isText {
			effect = "becomes a part of the value"
		}
		f := p.report(value.Span, "%s %s", cause, effect).help("%s", help)
		if written := p.tree.Source.TextAt(value.Span); isBlock && len(written) > 1 && strings.Contains(">|", written[:1]) && strings.Contains(" \r\n", written[1:2]) {
			f.replace(value.Span, written[:1], written[:1]+"-")
		}
	case isPadded || isText:
	case arithmetic().MatchString(text) && !sites[len(sites)-1].Type.Allows("string"):
		p.report(value.Span, "the operator stands outside `${{ }}`, so this is text and nothing is computed").help("put the whole calculation inside one `${{ }}`")
	case fieldOutside().MatchString(text) && (t.Allows("object") || t.Allows("array")):
		p.report(value.Span, "`%s` stands outside `${{ }}`, so it is text after the whole value", fieldOutside().FindStringSubmatch(text)[1]).help("move it inside")
	}
}

// checkNestedTemplates reports a `${{ }}` in a string inside an expression.
func (p *pass) checkNestedTemplates() {
	for _, s := range p.sites {
		if !strings.Contains(s.Expr.Text, "${{") || s.term().Form() == "literal" { // that is how to write such text on purpose
			continue
		}
		walkTerms(s.term(), func(t expression.Term) {
			text, _ := termText(t)
			_, rest, _ := strings.Cut(text, "${{")
			inner, _, closed := strings.Cut(rest, "}}")
			if reads := p.bareExpression(inner, &s.Scope); closed && reads != nil {
				p.markMeant(reads)
				p.report(s.spanOf(t), "a `${{ }}` inside an expression's string is not evaluated").help("use `%s` itself, and join text to it with `+`", strings.TrimSpace(inner))
			}
		})
	}
}
