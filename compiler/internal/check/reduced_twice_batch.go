package check

import (
	"slices"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
)

// Only a list that is named as a batch is surely not meant to be sent whole, as a conversation is.
var namesBatch = pattern(`(?i)batch|bulk|chunk|buffer|pending|rows|records|import|ingest|insert|upload`)

// checkResent reports an `append` key that grows in a loop, and is posted whole in every pass.
func (p *pass) checkResent(id int, _ *flow.Level) {
	grows, isReset := map[string]bool{}, map[string]bool{}
	for _, member := range p.flow.Nodes(id) {
		for _, write := range p.nodes[member].Set {
			grows[write.Key.Text] = true
		}
		for _, name := range p.nodes[member].Reset {
			isReset[name.Text] = true
		}
	}
	for _, member := range p.flow.Nodes(id) {
		n := p.nodes[member]
		body := n.argument(plan.HTTP, "json")
		if body == nil || p.flow.LevelOf[member] != id || n.If != nil {
			continue
		}
		if method := n.argument(plan.HTTP, "method"); method != nil && method.Scalar != "POST" {
			continue
		}
		walkStrings("", body, func(field string, value *dsl.Value) {
			sites := sitesIn(n.sites, value)
			if !value.Whole || len(sites) != 1 || len(sites[0].reads) != 1 {
				return
			}
			name := sites[0].reads[0].Field
			_, key := p.stateKey(name)
			feedsItself := slices.ContainsFunc(n.Set, func(write dsl.Field) bool { return write.Key.Text == name })
			if key == nil || key.Reducer.Text != "append" || termPath(sites[0].term()) != "state."+name || !grows[name] || isReset[name] || feedsItself {
				return
			}
			if namesBatch().MatchString(name + " " + field + " " + n.name() + " " + outline(n.argument(plan.HTTP, "url"))) {
				p.report(sites[0].Expr.Span, "`%s` grows in this loop, so each pass sends the earlier items again", name).
					note(key.Reducer.Span, "the reducer is given here").help("add `reset: [%s]` to `%s`, or send it once after the loop", name, n.name())
			}
		})
	}
}
