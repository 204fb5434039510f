package dsl

import (
	"slices"
	"strings"
	"sync"

	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/dsl/internal/language"
)

// RulesFileName is the name of a file whose rules hold for every graph in and below its folder.
const RulesFileName = language.RulesFileName

// Rule is an item of `rules`. What it does not demand is nil.
type Rule struct {
	Name        Name
	Description string
	For         *Selector
	Require     *Expr
	After       *Selector
	OnlyIf      *Expr
	Then        *Selector
	NeverReads  *Selector
}

// Selector picks nodes and tools: by a list of names and tags, or else by a condition on `node`.
type Selector struct {
	Key       Name
	Names     []Name
	Condition *Expr
}

// ParseRules reads a rules file. Its tree has only a source, a description and
// rules, and its spans name their file. A rule with a mistake is left out.
func ParseRules(name string, data []byte) (*Graph, []diag.Diagnostic) {
	p := newParser(newSharedReader(name), nil)
	const help = "write `rules:`, and under it a list of rules, each with a `name`, a `for` and what it demands"
	switch p.root = p.document(data); {
	case p.root == nil:
	case p.root.isNull():
		p.misshapen(p.source.span(0, 0), "the rules file is empty", help)
	case p.root.Kind != MappingValue:
		p.misshapen(p.contentOf(p.source.lineOf(p.root.Span.Start)), "a rules file must be a mapping, but this is "+p.root.describe(), help)
	default:
		p.root.Fields = slices.DeleteFunc(p.root.Fields, func(f Field) bool { return strings.HasPrefix(f.Key.Text, "x-") })
		for _, f := range p.fields(Field{Value: p.root}, language.RulesFile) {
			p.section(f)
		}
		p.graph.Ignores = p.ignores()
	}
	return p.graph, p.allDiagnostics()
}

func (p *parser) rules(f Field) {
	if f.Value.isNull() {
		return
	}
	// A mistake in a rule hides no part of the graph.
	defer func(lost int) { p.lost = lost }(p.lost)
	items, _ := p.list(f, "["+language.Rule.Example+"]")
	named := map[string]Span{}
	for _, v := range items {
		mistakes := len(p.found)
		rule := p.rule(item(f, v))
		if first, again := named[rule.Name.Text]; again {
			p.misshapen(rule.Name.Span, "two rules are named "+quote(rule.Name.Text), "give each its own name, since errors tell them apart by it").
				note(first, "the first is here")
		} else if rule.Name.Text != "" {
			named[rule.Name.Text] = rule.Name.Span
		}
		if len(p.found) == mistakes && rule.isWhole() {
			p.graph.Rules = append(p.graph.Rules, rule)
		}
	}
}

// isWhole is false where a mistake under an anchor has been reported for an earlier rule.
func (r *Rule) isWhole() bool {
	isBroken := func(e *Expr) bool { return e != nil && e.Parsed == nil }
	return r.For != nil && !isBroken(r.Require) && !isBroken(r.OnlyIf) &&
		!slices.ContainsFunc(r.Selectors(), func(s *Selector) bool { return isBroken(s.Condition) })
}

func (p *parser) rule(f Field) *Rule {
	rule := &Rule{}
	if f.Value.Kind != MappingValue {
		p.wrong(f, "a mapping", "write a rule as "+quote("- "+language.Rule.Example))
		return rule
	}
	for _, field := range p.fields(f, language.Rule) {
		switch field.Key.Text {
		case "name":
			rule.Name, _ = p.word(field)
		case "description":
			rule.Description = p.description(field)
		case "for":
			rule.For = p.selector(field)
		case "require":
			rule.Require = p.nodeCondition(field)
		case "after":
			rule.After = p.selector(field)
		case "only_if":
			rule.OnlyIf = p.stateCondition(field)
		case "then":
			rule.Then = p.selector(field)
		case "never_reads":
			rule.NeverReads = p.selector(field)
		}
	}
	p.choose(f, language.Rule.Choices[0])
	return rule
}

func (p *parser) selector(f Field) *Selector {
	const want = "a list of names and tags, or a condition on `node`"
	selector := &Selector{Key: f.Key}
	text, isText := f.Value.text()
	_, isBoolean := f.Value.Scalar.(bool)
	switch {
	case len(f.Value.Items) > 0:
		selector.Names = p.tags(f)
	case isTag(text) && text != "true" && text != "false":
		list := "[" + text + "]"
		p.wrong(f, want, "write "+quote(f.Key.Text+": "+list)).fix(f.Value.Span, list)
	case isText && text != "" || isBoolean:
		selector.Condition = p.nodeCondition(f)
	default:
		p.wrong(f, want, "write "+quote(f.Key.Text+": [pay]")+" or "+quote(f.Key.Text+`: node.action == "exec"`))
	}
	return selector
}

// tags reads a list of tags. The name of a node or a tool has the form of one.
func (p *parser) tags(f Field) []Name {
	tags, _ := p.words(f, "[untrusted]")
	for _, tag := range tags {
		if isTag(tag.Text) {
			continue
		}
		help := "use the letters A to Z, digits, `_` and `-`, and start with a letter or `_`"
		if f.Key.Text != "tags" && strings.Contains(tag.Text, "node.") {
			help = "a condition stands alone, without `[ ]` or `-`"
		} else if f.Key.Text != "tags" && strings.ContainsAny(tag.Text, "*/.") {
			help = "a list holds plain names; to say more, write a condition such as `node.graph == \"billing\" and node.name startsWith \"pay\"`"
		}
		p.misshapen(tag.Span, quote(tag.Text)+" cannot be a name or a tag", help)
	}
	return tags
}

func isTag(text string) bool {
	return !strings.HasPrefix(text, "-") && isName(strings.ReplaceAll(text, "-", "_"))
}

// RuleNodeType is the type of `node` in a selector's condition and in `require`.
func RuleNodeType() *expression.Type { return ruleNodeType() }

var ruleNodeType = sync.OnceValue(func() *expression.Type { return expression.TypeOf(language.RuleNodeSchema()) })

// Selectors returns those that the rule has, `for` first.
func (r *Rule) Selectors() []*Selector {
	return slices.DeleteFunc([]*Selector{r.For, r.After, r.Then, r.NeverReads}, func(s *Selector) bool { return s == nil })
}
