package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
)

var (
	asksApproval = pattern(`(?i)approv.*\?|yes/no|y/n|yes or no|or reject`)
	namesConsent = pattern(`(?i)approv|confirm|accept|proceed|allow|^(ok|go|yes|publish|ship|deploy)$`)
	namesRefusal = pattern(`(?i)reject|cancel|abort|den[yi]|declin|stop|veto|block|hold|skip|object|roll.?back|revert|escalat|again|more|revis|change`)
)

// answerUse is what the nodes do with state keys, and where they lead.
type answerUse struct {
	*pass
	used    map[string]bool // by key: it reaches a condition or an action; "" stands for all
	actsYet []bool          // by node: it acts on the world, or leads to one that does
}

func (p *pass) checkAnswers() {
	if p.flow == nil || p.flawed || !slices.ContainsFunc(p.nodes, func(n *node) bool { return n.kind == plan.Interrupt }) {
		return
	}
	u := answerUse{pass: p}
	u.used = p.keysFeeding(func(s *Site) bool { return s.Scope.place != inSet && s.Scope.place != inOutputs })
	var actors []int
	for _, n := range p.nodes {
		if n.acts() {
			actors = append(actors, n.id)
		}
	}
	u.actsYet = p.flow.Ancestors(actors...)
	for _, n := range p.nodes {
		if n.kind == plan.Interrupt && p.flow.Reached(n.id) && !u.checkRead(n) {
			u.checkSilence(n)
		}
	}
}

// acts reports whether the node does something to the world outside the run.
func (n *node) acts() bool { return n.spec.ReachesOut() || n.runsSubgraph() }

// checkRead reports an answer that nothing reads, and a yes or no that decides nothing.
func (u answerUse) checkRead(n *node) (reported bool) {
	var schema map[string]any
	if n.Returns != nil {
		schema = n.Returns.JSON
	}
	const help = "test it in `next`, as in `[{when: %s, to: ...}, {else: end}]`"
	if !slices.ContainsFunc(n.sites, func(s *Site) bool { return s.readsName("result") }) {
		asks := n.Returns != nil && !allowsOneAnswer(schema) || n.Returns == nil && asksApproval().MatchString(outline(n.argument(plan.Interrupt, "message")))
		if asks {
			u.report(n.Action.Kind.Span, "nothing reads the answer to `%s`, so the run goes on in the same way whatever it is", n.name()).
				help(help+", or keep it with `set`", "result")
		}
		return asks
	}
	if !slices.ContainsFunc(u.nextTargets(n), func(id int) bool { return u.actsYet[id] }) {
		return false
	}
	decisions := map[string]bool{"": isDecision(schema)} // by field, and "" for the whole answer
	properties, _ := schema["properties"].(map[string]any)
	for field, property := range properties {
		inner, _ := property.(map[string]any)
		decisions[field] = isDecision(inner) && !allowsOneAnswer(inner) && (namesConsent().MatchString(field) || inner["enum"] != nil)
	}
	for _, field := range slices.Sorted(maps.Keys(decisions)) {
		if decisions[field] && !allowsOneAnswer(schema) && !u.isUsed(n, field) {
			path := strings.TrimSuffix("result."+field, ".")
			u.report(n.Action.Kind.Span, "no condition or action uses `%s`, so what follows `%s` runs after a no as after a yes", path, n.name()).help(help, path)
			return true
		}
	}
	return false
}

// isDecision holds for a boolean, and for an enum with a word of consent in it.
func isDecision(schema map[string]any) bool {
	members, _ := schema["enum"].([]any)
	return schema["type"] == "boolean" || slices.ContainsFunc(members, func(member any) bool {
		text, _ := member.(string)
		return namesConsent().MatchString(text)
	})
}

// allowsOneAnswer holds for a schema that makes the answer a mere signal to go on.
func allowsOneAnswer(schema map[string]any) bool {
	members, _ := schema["enum"].([]any)
	properties, _ := schema["properties"].(map[string]any)
	for _, property := range properties {
		if inner, _ := property.(map[string]any); !allowsOneAnswer(inner) {
			return false
		}
	}
	return len(schema) == 0 || schema["const"] != nil || len(members) == 1 || schema["type"] == "null" || len(properties) > 0
}

func (u answerUse) isUsed(n *node, field string) bool {
	return slices.ContainsFunc(n.sites, func(s *Site) bool {
		return (s.Scope.place != inSet || u.used[s.key] || u.used[""]) && slices.ContainsFunc(s.reads, func(read expression.Read) bool {
			return read.Name == "result" && (read.Field == field || read.Field == "" || field == "")
		})
	})
}

// checkSilence reports a fallback that leads where a yes does.
func (u answerUse) checkSilence(n *node) {
	approved := u.approvedTargets(n)
	if n.Fallback == nil || len(approved) == 0 || !n.Timeout.Given && n.Expect == nil {
		return
	}
	cause, help := "nobody answers in time", "let the fallback lead where a no does; if silence is meant as consent, silence this warning"
	if n.Expect != nil {
		cause, help = "the answer fails `expect`", "let the fallback lead to a node that handles a no; `dead_letter` goes on to `next`"
	}
	for _, route := range n.Fallback.Routes {
		for _, target := range route.Targets {
			name := target.Text
			if name == "dead_letter" && n.Expect != nil {
				name = approved[0]
			}
			id, isNode := u.nodeNames.ids[name]
			if isNode && route.When == nil && slices.Contains(approved, name) && u.nodes[id].acts() && u.nodes[id].If == nil && !u.reads(u.nodes[id], seesFailure) {
				u.report(target.Span, "when %s, `%s` runs as if it had been approved", cause, name).help("%s", help)
			}
		}
	}
}

// approvedTargets returns where a yes leads, if the node's conditions make that plain.
func (u answerUse) approvedTargets(n *node) []string {
	if n.Next == nil || n.Next.Choose != nil || len(n.Next.Routes) == 0 {
		return nil
	}
	routes, yes := n.Next.Routes, -1
	for _, s := range n.sites {
		switch sense := n.senseOf(s.term()); {
		case s.Scope.place == inExpect && sense > 0 && len(routes) == 1:
			yes = 0
		case s.Scope.place == inNext && sense > 0:
			yes = s.route
		case s.Scope.place == inNext && sense < 0 && len(routes) == 2:
			yes = 1
		}
	}
	if yes < 0 {
		return nil
	}
	var names []string
	for _, target := range routes[yes].Targets {
		names = append(names, target.Text)
	}
	return names
}

// senseOf is 1 for a condition that holds on a yes, -1 for one that holds on a no, and 0 in doubt.
func (n *node) senseOf(t expression.Term) int {
	switch {
	case t.Form() == "unary" && t.Name() == "!":
		return -n.senseOf(t.Arg(0))
	case isBinary(t, "??"):
		return n.senseOf(t.Arg(0))
	case isBinary(t, "==") && t.Arg(1).Form() == "literal":
		text, isText := termText(t.Arg(1))
		switch value := t.Arg(1).Value(); {
		case value == true:
			return n.senseOf(t.Arg(0))
		case value == false:
			return -n.senseOf(t.Arg(0))
		case isText && namesConsent().MatchString(text) && !namesRefusal().MatchString(text):
			return 1
		}
		return 0
	}
	path := termPath(t)
	last := path[strings.LastIndexByte(path, '.')+1:]
	if path == "result" && !namesRefusal().MatchString(n.name()+" "+outline(n.argument(plan.Interrupt, "message"))) ||
		!strings.HasPrefix(path, "inputs.") && namesConsent().MatchString(last) {
		return 1
	}
	return 0
}
