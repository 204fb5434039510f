package check

import (
	"slices"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/compiler/internal/values"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
)

var (
	// The server or the program does the waiting, or hands out something new each time.
	waitsOrTakes = pattern(`(?i)wait|sleep|timeout|long.?poll|watch|block|\b(next|pop|receive|dequeue|claim|take|random|scroll)\b`)
	asksStatus   = pattern(`(?i)status|describe|inspect|health|ready|poll|check|\b(get|curl)\b`)
	namesPaging  = pattern(`(?i)cursor|offset|marker|continuation|has_?more|next_?(page|token|link|url)|page_?token`)
	namesMore    = pattern(`(?i)more|has_?next|[=!]=`) // it says whether there is a page, and not which
)

// checkPolling reports a loop whose only action asks the same question again at once.
func (p *pass) checkPolling(id int, _ *flow.Level) {
	var asker *node
	var conditions []*Site
	changed, answers := map[string]bool{failures: true, deadLetters: true, "": true}, map[string]bool{}
	for _, member := range p.flow.Nodes(id) {
		n := p.nodes[member]
		if n.Action != nil && (n.kind != plan.Wait || n.Action.Args.Scalar != "0s") {
			if asker != nil {
				return
			}
			asker = n
		}
		for _, write := range n.Set {
			changed[write.Key.Text] = true
		}
		for _, s := range n.sites {
			if s.Scope.place == inNext {
				conditions = append(conditions, s)
			} else if s.Scope.place == inSet && (s.readsName("result") || s.readsName("meta")) {
				answers[s.key] = true
			}
		}
	}
	if asker == nil || asker.unparseable || p.flow.LevelOf[asker.id] != id || !asker.onlyAsks() {
		return
	}
	varies := func(read expression.Read) bool {
		return read.Name == "state" && changed[read.Field] || read.Name == "node" || read.Name == "error"
	}
	isAnswer := func(read expression.Read) bool {
		_, key := p.stateKey(read.Field) // a loop that collects its answers is sampling
		return read.Name == "result" || read.Name == "meta" || read.Name == "state" && answers[read.Field] && key != nil && !accumulates(key)
	}
	if slices.ContainsFunc(asker.sites, func(s *Site) bool {
		return s.Scope.place <= inAction && s.Scope.place != inIf && slices.ContainsFunc(s.reads, varies)
	}) ||
		!slices.ContainsFunc(conditions, func(s *Site) bool { return slices.ContainsFunc(s.reads, isAnswer) }) {
		return
	}
	for _, s := range slices.Concat(asker.sites, conditions) {
		if s.Scope.place >= inSet && namesPaging().MatchString(s.key+" "+s.Expr.Text) {
			cursor := "keep the cursor of the next page with `set`, and send it"
			if s.Scope.place == inSet && !namesMore().MatchString(s.key+" "+s.Expr.Text) {
				cursor = "send `state." + s.key + "`"
			}
			p.report(asker.Name.Span, "`%s` sends nothing that changes, so each pass asks for the same page", asker.name()).
				note(s.Expr.Span, "this looks like paging").help("%s in the request, as under `query`", cursor)
			return
		}
	}
	p.report(asker.Name.Span, "`%s` asks the same again at once, so the loop can use up its steps before the answer changes", asker.name()).
		help("go back through a node with `wait`; to fetch the next page, put its cursor in the request")
}

// onlyAsks reports whether the node's action seems to look at something, without waiting for it or changing it.
func (n *node) onlyAsks() bool {
	if n.kind != plan.HTTP && n.kind != plan.Exec {
		return false
	}
	args := n.Action.Args
	waits, asks := false, false
	walkStrings("", args, func(_ string, value *dsl.Value) {
		waits = waits || waitsOrTakes().MatchString(outline(value))
		asks = asks || asksStatus().MatchString(outline(value))
	})
	waits = waits || slices.ContainsFunc(entries(args.Field("query")), func(field dsl.Field) bool { return waitsOrTakes().MatchString(field.Key.Text) })
	isGet := n.kind == plan.HTTP && !values.HasBody(args) && (args.Field("method") == nil || args.Field("method").Scalar == "GET")
	return !waits && (isGet || asks && n.kind == plan.Exec)
}
