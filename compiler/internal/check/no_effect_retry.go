package check

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/graphc/graphc/compiler/internal/values"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
)

// The settings of a `retry` that gives none.
const (
	DefaultAttempts = 4
	DefaultDelay    = time.Second
	DefaultFactor   = 2.0
	DefaultMaxDelay = 30 * time.Second
)

// DefaultRetried lists the failures that are retried without `retry.errors`.
func DefaultRetried() []string { return []string{"timeout", "connection", "bad_result", "429", "5xx"} }

func (p *pass) checkPolicies() {
	if p.flawed { // a setting may have been dropped
		return
	}
	shared := p.tree.Defaults
	var heirs []*node // those that take `defaults.retry` as it is
	for _, n := range p.nodes {
		if n.Retry == nil && n.spec.ReachesOut() {
			heirs = append(heirs, n)
		}
		if n.kind != plan.Interrupt { // a pause does not count towards the deadline
			p.checkTimeout(n.Timeout, p.deadlineOf(n), n.Fallback != nil)
		}
		if n.Retry == nil || n.Retry.Off || n.Action == nil {
			continue
		}
		base := &dsl.Retry{}
		if n.spec.ReachesOut() && shared.Retry != nil {
			base = shared.Retry
		}
		if !p.checkBackOff(n.Retry, base, p.deadlineOf(n)) {
			p.checkRetried(n, base)
		}
	}
	p.checkTimeout(shared.Timeout, p.tree.Limits.Deadline, false)
	if retry := shared.Retry; retry != nil && !retry.Off && len(heirs) > 0 && !p.checkBackOff(retry, &dsl.Retry{}, p.tree.Limits.Deadline) {
		if !retry.Errors.Given && retry.MaxAttempts.Value != 1 && !slices.ContainsFunc(heirs, func(n *node) bool { return n.kind != plan.Exec || n.Expect != nil }) {
			p.reportUnretried(retry, heirs[0])
		}
	}
}

func (p *pass) checkTimeout(timeout, deadline dsl.Setting[time.Duration], hasFallback bool) {
	if deadline.Value > 0 && (timeout.Value > deadline.Value || timeout.Value == deadline.Value && hasFallback) {
		p.report(timeout.Span, "the run's deadline comes before this timeout, so an attempt that hangs fails the run, with no retry or fallback").
			note(deadline.Span, "the deadline is %s", shortDuration(deadline.Value)).help("shorten the timeout, or raise `limits.deadline`")
	}
}

// setting returns the first of a node's setting, the graph's and the default.
func setting[T any](own, shared dsl.Setting[T], byDefault T) T {
	switch {
	case own.Given:
		return own.Value
	case shared.Given:
		return shared.Value
	}
	return byDefault
}

// checkBackOff looks at the number of attempts and the waits between them.
func (p *pass) checkBackOff(own, base *dsl.Retry, deadline dsl.Setting[time.Duration]) (reported bool) {
	attempts := setting(own.MaxAttempts, base.MaxAttempts, DefaultAttempts)
	delay, ceiling := setting(own.Delay, base.Delay, DefaultDelay), setting(own.MaxDelay, base.MaxDelay, DefaultMaxDelay)
	switch {
	case attempts == 1 && (own.Delay.Given || own.Factor.Given || own.Errors.Given) && own != p.tree.Defaults.Retry:
		p.report(own.Span, "`max_attempts` is 1 and includes the first try, so nothing is retried").help("give `max_attempts: 2` for one retry")
	case delay > ceiling && own.Delay.Given:
		p.report(own.Delay.Span, "no wait is longer than `max_delay`, which is %s", shortDuration(ceiling)).help("give a `max_delay` of at least %s", shortDuration(delay))
	case deadline.Value > 0 && (own.MaxAttempts.Given || own.Delay.Given):
		factor, share := setting(own.Factor, base.Factor, DefaultFactor), 1.0
		if setting(own.Jitter, base.Jitter, true) {
			share = 0.5 // jitter takes off up to half
		}
		const mostCounted = 1000 // a larger number is a way to say "until the deadline"
		wait, waited := float64(min(delay, ceiling)), 0.0
		for attempt := 2; attempt <= attempts && attempts < mostCounted; attempt++ {
			if waited += wait * share; waited >= float64(deadline.Value) {
				p.report(own.Span, "the waits before attempt %d of %d outlast the deadline, which then fails the run, with no fallback", attempt, attempts).
					note(deadline.Span, "the deadline is %s", shortDuration(deadline.Value)).help("try less often, wait less, or raise `limits.deadline`")
				return true
			}
			wait = min(wait*factor, float64(ceiling))
		}
		return false
	default:
		return false
	}
	return true
}

// checkRetried compares what a node's `retry` names with how the node can fail.
func (p *pass) checkRetried(n *node, base *dsl.Retry) {
	if setting(n.Retry.MaxAttempts, base.MaxAttempts, DefaultAttempts) == 1 {
		return
	}
	listed := setting(n.Retry.Errors, base.Errors, DefaultRetried())
	var possible, impossible []string
	for _, entry := range listed {
		if n.Retry.Errors.Given && n.accepts(entry) {
			rule := "a status fails only from 400 on, and if it is not under `ok`"
			if n.kind == plan.Exec {
				rule = "an exit code under `ok` does not fail"
			}
			p.report(n.Retry.Errors.Span, "%s is a success here, so it is never retried", entry).
				help("%s; to retry a success, reject it with `expect` and list `bad_result`", rule)
			return
		}
		if p.canFailWith(n, entry) {
			possible = append(possible, entry)
		} else {
			impossible = append(impossible, entry)
		}
	}
	// One list often serves several kinds of node, so a spare entry alone is no mistake.
	usual := n.spec.Failures()[0]
	hasUsual := slices.ContainsFunc(possible, func(entry string) bool { return entry == usual || entry == "connection" || isStatus(entry) })
	switch {
	case hasUsual || n.kind == plan.Call && len(possible) > 0:
	case !n.Retry.Errors.Given:
		if (n.kind == plan.Exec || n.runsSubgraph()) && (n.Expect == nil || !slices.Contains(listed, "bad_result")) {
			p.reportUnretried(n.Retry, n)
		}
	case len(listed) == 0:
		p.report(n.Retry.Errors.Span, "with no `errors`, nothing is retried").help("list what to retry, or write `retry: false`")
	case len(impossible) > 0:
		p.report(n.Retry.Errors.Span, "`%s` never fails with %s", n.name(), quoted(impossible)).help("its usual failure is `%s`: list that", usual)
	}
}

func (p *pass) reportUnretried(retry *dsl.Retry, n *node) {
	usual, what := n.spec.Failures()[0], "a program that exits with an error"
	if n.runsSubgraph() {
		what = "a subgraph that fails"
	}
	list := "errors: [" + usual + ", timeout]"
	f := p.report(retry.Span, "%s is not retried: `%s` is not among this retry's `errors`", what, usual).
		help("add `%s`, or `errors: [timeout]` if only that is meant", list)
	if written := p.tree.Source.TextAt(retry.Span); written == "true" {
		f.replace(retry.Span, "true", "{"+list+"}")
	} else if len(written) > 2 && written[0] == '{' && written[1] != '"' {
		f.replace(retry.Span, "{", "{"+list+", ")
	}
}

func isStatus(entry string) bool { return entry != "" && '1' <= entry[0] && entry[0] <= '5' }

// accepts reports whether an entry of `retry.errors` is a status or an exit code with which a node succeeds.
func (n *node) accepts(entry string) bool {
	status, err := strconv.Atoi(entry)
	if err != nil {
		return false
	}
	listed := slices.ContainsFunc(items(n.argument(n.kind, "ok")), func(v *dsl.Value) bool { return v.Scalar == status })
	if n.kind != plan.HTTP {
		return listed
	}
	moved := (status == 301 || status == 302) && values.FailsIfMoved(n.Action.Args)
	return listed || status < 400 && !moved
}

func (p *pass) canFailWith(n *node, entry string) bool {
	failures := n.spec.Failures()
	switch {
	case isStatus(entry):
		_, err := strconv.ParseUint(entry, 10, 8) // a number also matches an exit code
		return slices.Contains(failures, "http") || n.kind == plan.Exec && err == nil
	case entry == "circuit_open":
		breaker := cmp.Or(n.Breaker, p.tree.Defaults.Breaker)
		return n.spec.ReachesOut() && breaker != nil && !breaker.Off
	case entry == "bad_result" && (n.Expect != nil || n.Returns != nil):
		return true
	case entry == "timeout" && n.runsSubgraph():
		return n.Timeout.Value > 0
	}
	return slices.Contains(failures, entry)
}
