package check

import (
	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/expression"
)

var badCallback = Check{
	Code:     "bad-callback",
	Severity: diag.Error,
	Summary:  "`callback()` does not name an `interrupt` node of this graph that asks one question at a time.",
	Reason: "Its URL answers that node's question, so the name is written out, and the node has no `foreach`. For a " +
		"callback to each item, put the call and the question in a subgraph, and give that the `foreach`.",
	Bad: `name: export
start: submit
nodes:
  submit:
    http: {url: "https://example.com/jobs", json: {notify: "${{ callback('submit') }}"}}
    next: finished
  finished:
    interrupt: {message: Waiting for the job.}
    next: end
`,
	Good: `name: export
start: submit
nodes:
  submit:
    http: {url: "https://example.com/jobs", json: {notify: "${{ callback('finished') }}"}}
    next: finished
  finished:
    interrupt: {message: Waiting for the job.}
    next: end
`,
	run: checkCallbacks,
}

// callbacks returns the names that an expression gives to `callback`. The type checker refuses any other argument.
func (s *Site) callbacks() []expression.Term { return s.Expr.Parsed.Callbacks() }

// mayCallBack holds in the arguments that are filled in at the last moment, for one run.
func (s *Site) mayCallBack() bool {
	return (s.Scope.place == inTool || s.Scope.place == inAction) && !s.leaksSecrets()
}

// questionOf returns the node that `callback` rightly names, or nil.
func (p *pass) questionOf(named expression.Term) *node {
	name, _ := termText(named)
	if id, ok := p.nodeNames.ids[name]; ok && p.nodes[id].kind == plan.Interrupt && p.nodes[id].Foreach == nil {
		return p.nodes[id]
	}
	return nil
}

func checkCallbacks(p *pass) {
	for _, s := range p.sites {
		for _, named := range s.callbacks() {
			if p.questionOf(named) == nil && s.mayCallBack() {
				p.reportBadCallback(s, named)
			}
		}
	}
}

func (p *pass) reportBadCallback(s *Site, argument expression.Term) {
	at := s.spanOf(argument)
	name, _ := termText(argument)
	id, isNode := p.nodeNames.ids[name]
	switch {
	case p.tree.Broken || isNode && p.nodes[id].Broken:
	case isNode && p.nodes[id].kind == plan.Interrupt:
		p.report(at, "`%s` has a `foreach`, so one URL cannot answer it", name).note(p.nodes[id].Foreach.Span, "it asks once for each item").
			help("put this node and `%s` in a subgraph, and give that the `foreach`", name)
	case isNode:
		p.report(at, "`%s` is no `interrupt` node, so it has no question to answer", name).help("name the `interrupt` node that waits for the call")
	default:
		var questions []string
		for _, n := range p.declared() {
			if n.kind == plan.Interrupt {
				questions = append(questions, n.name())
			}
		}
		meant, _ := diag.Suggest(name, questions)
		p.report(at, "this graph has no `interrupt` node named `%s`", name).
			help("add one that waits for the call; a question of another graph cannot be named").suggest(at, name, meant)
	}
}

// checkCallbackEffects reports a URL that no question can take an answer from, and a form that no URL leads to.
func (p *pass) checkCallbackEffects() {
	called, isSure := map[*node]bool{}, !p.flawed
	for _, s := range p.sites {
		isSure = isSure && len(s.problems) == 0
		for _, named := range s.callbacks() {
			question := p.questionOf(named)
			called[question], isSure = true, isSure && question != nil
		}
	}
	for _, n := range p.declared() {
		if form := n.argument(plan.Interrupt, "form"); form.JSON() == true && !called[n] && isSure {
			p.report(form.Span, "nobody can open this form, since no action sends `callback('%s')`", n.name()).
				help("put `${{ callback('%s') }}` in a message to the person who is to answer, or remove `form`", n.name())
		}
	}
	if len(called) > 0 && p.flow != nil && len(p.loose)+len(p.misses) == 0 {
		p.reportLateCallbacks()
	}
}

// reportLateCallbacks reports the calls whose question comes neither after them nor in parallel.
func (p *pass) reportLateCallbacks() {
	type doubt struct {
		site             *Site
		named            expression.Term
		caller, question *node
	}
	var doubts []doubt
	var contests []flow.Contest
	prober := p.flow.Prober()
	for _, n := range p.declared() {
		for _, s := range append(p.sharedSites(n), n.sites...) {
			for _, named := range s.callbacks() {
				q := p.questionOf(named)
				if q != nil && s.mayCallBack() && p.flow.Reached(n.id) && p.flow.Reached(q.id) && p.flow.Common(n.id, q.id) == 0 && !prober.Leads([]int{n.id}, q.id) {
					doubts = append(doubts, doubt{s, named, n, q})
					contests = append(contests, flow.Contest{Accesses: []flow.Access{{Node: n.id}, {Node: q.id}}})
				}
			}
		}
	}
	parallel := map[int]bool{}
	for _, race := range p.flow.Races(contests) {
		parallel[race.Contest] = true
	}
	for i, d := range doubts {
		if !parallel[i] {
			p.report(d.site.spanOf(d.named), "`%s` never asks its question once `%s` has started, so nothing takes this URL's answer", d.question.name(), d.caller.name()).
				note(d.question.Name.Span, "the question is here").help("let `%s` lead to `%s`, or run the two in parallel", d.caller.name(), d.question.name())
		}
	}
}
