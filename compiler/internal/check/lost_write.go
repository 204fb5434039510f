package check

import (
	"slices"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/expression"
)

var lostWrite = Check{
	Code:     "lost-write",
	Severity: diag.Warning,
	Summary:  "A result does not reach the node or the output that reads its key.",
	Reason: "The run would complete with a starting value, or with only a part of its work. A node does not see the writes " +
		"of a parallel one, of its own `set`, or of its other items. A key without a reducer keeps only its last write, " +
		"and so does a `last` key, or one field of a `merge` key. " +
		"A fallback that stands in for a node must write what that node would have.",
	Bad: `name: invoice
state:
  net: {type: number, default: 0}
  gross: number
start: load
nodes:
  load:
    http: {url: "https://example.com/net"}
    returns: number
    set:
      net: ${{ result }}
      gross: ${{ state.net * 1.2 }}
    next: end
`,
	Good: `name: invoice
state:
  net: {type: number, default: 0}
  gross: number
start: load
nodes:
  load:
    http: {url: "https://example.com/net"}
    returns: number
    set:
      net: ${{ result }}
      gross: ${{ result * 1.2 }}
    next: end
`,
	run: checkLostWrites,
}

func checkLostWrites(p *pass) {
	if known := p.knownIfSound(); !known.Complete || len(known.Faults) > 0 {
		return
	}
	readers := map[string][]*Site{}
	for _, s := range p.sites {
		for _, read := range s.reads {
			if read.Name == "state" {
				readers[read.Field] = append(readers[read.Field], s)
			}
		}
	}
	told, prober := p.reportEarlyReads(), p.flow.Prober()
	p.reportLostUpdates(told)
	for _, n := range p.declared() {
		for _, write := range n.Set {
			name := write.Key.Text
			if n.inFinally && p.reportLateWrite(write, readers) {
				continue
			}
			if n.writesMany() && !told[name] {
				p.reportItemsOverwrite(n, write)
			}
			if !n.writesResult(name) || told[name] || len(readers[""]) > 0 {
				continue
			}
			if len(readers[name]) > 0 && p.known().IsLost(n.id, name) {
				p.reportUnread(n, write, readers[name], prober)
			} else {
				p.reportLastPage(n, write, readers[name])
			}
		}
		p.reportIdleStandIn(n)
	}
}

// reportLateWrite reports a write in `finally` that seems meant for the outputs or the thread.
func (p *pass) reportLateWrite(write dsl.Field, readers map[string][]*Site) (reported bool) {
	name, meantFor := write.Key.Text, "the outputs"
	sites := slices.Concat(readers[name], readers[""])
	switch {
	case slices.ContainsFunc(sites, func(s *Site) bool { return s.Scope.tool != nil || s.Scope.node != nil && s.Scope.node.inFinally }):
		return false
	case p.isCarried(name):
		meantFor = "the thread"
	case p.tree.Outputs != nil && !slices.ContainsFunc(sites, func(s *Site) bool { return s.Scope.place == inOutputs }):
		return false
	}
	p.report(write.Key.Span, "this write to `%s` does not reach %s, since it is made in `finally`", name, meantFor).
		help("write it in a node of the rest of the graph, or remove it")
	return true
}

// reportUnread reports a write that no read finds: none comes after it, or another write comes between.
func (p *pass) reportUnread(n *node, write dsl.Field, readers []*Site, prober *flow.Prober) {
	name, next := write.Key.Text, p.nextTargets(n)
	f := p.report(write.Key.Span, "nothing ever reads what `%s` writes to `%s`", n.name(), name)
	later := slices.IndexFunc(readers, func(s *Site) bool {
		return s.Scope.node == nil || s.Scope.node.inFinally && !n.inFinally || prober.Leads(next, s.Scope.node.id)
	})
	switch first := readers[0]; {
	case later >= 0:
		f.note(readers[later].Expr.Span, "this reads the key only after another write has replaced it, or where this one is not made").
			help("read `%s` before it is written again, or give each write its own key; an array with `reducer: append` keeps them all", name)
	case first.Scope.node == n:
		f.note(first.Expr.Span, "this reads the key before the write").help("read `%s` in a later node or in the outputs, or remove the write", name)
	default:
		f.note(first.Expr.Span, "`%s` reads the key, but does not come after `%s`", first.Scope.node.name(), n.name()).
			help("change the edges so that `%s` leads to `%s`, or remove the write", n.name(), first.Scope.node.name())
	}
}

func (n *node) writesResult(key string) bool {
	return slices.ContainsFunc(n.sites, func(s *Site) bool { return s.Scope.place == inSet && s.key == key && s.readsName("result") })
}

func (n *node) writeOf(key string) *dsl.Field {
	if i := slices.IndexFunc(n.Set, func(write dsl.Field) bool { return write.Key.Text == key }); i >= 0 {
		return &n.Set[i]
	}
	return nil
}

// reportEarlyReads reports the reads that always find a key's starting value, since
// its write is one that they cannot see. It returns those keys.
func (p *pass) reportEarlyReads() (told map[string]bool) {
	type earlyRead struct {
		site *Site
		read expression.Read
	}
	told = map[string]bool{}
	var reads []earlyRead
	var contests []flow.Contest
	for _, n := range p.declared() {
		for _, s := range n.sites {
			for _, read := range s.reads {
				id, key := p.stateKey(read.Field)
				if read.Name != "state" || key == nil || told[read.Field] || p.reportedUnset[read.Field] || !p.known().ReadsStart(n.id, read.Field) {
					continue
				}
				own := n.writeOf(read.Field)
				switch writers := p.writes().writers[id]; {
				case len(writers) == 0 && !startsSet(key):
					told[read.Field] = true
					p.report(s.span(read), "nothing writes `%s`, so it is always nil", read.Field).help("set it in an earlier node, or remove it")
				case own != nil && (n.Foreach != nil && s.Scope.place != inForeach && s.Scope.place != inIf && s.key != read.Field ||
					s.Scope.place == inSet && s.key != read.Field || s.Scope.place == inExpect):
					told[read.Field] = true
					p.report(s.span(read), "`state.%s` always has its starting value here: a node sees its own writes only in `next`", read.Field).
						note(own.Key.Span, "`%s` writes it here", n.name()).help("use the value that is written, such as `result`, or read the key in a later node")
				case own == nil && len(writers) > 0 && len(contests) < maxEarlyReads:
					accesses := []flow.Access{{Node: n.id, Use: flow.Reset}}
					for _, writer := range writers {
						accesses = append(accesses, flow.Access{Node: writer, Use: flow.Reduce})
					}
					reads, contests = append(reads, earlyRead{s, read}), append(contests, flow.Contest{Accesses: accesses})
				}
			}
		}
	}
	for _, race := range p.flow.Races(contests) {
		r, writer := reads[race.Contest], p.nodes[contests[race.Contest].Accesses[race.B].Node]
		if name := r.read.Field; !told[name] && len(p.known().Clashes[name]) == 0 {
			told[name] = true
			f := p.report(r.site.span(r.read), "`state.%s` always has its starting value here: `%s` writes it in parallel", name, writer.name()).
				note(writer.writeOf(name).Key.Span, "a node sees no write of a parallel one").
				help("let `%s` lead to `%s`, which then waits for it", writer.name(), r.site.Scope.node.name())
			p.noteFanOut(f, race.FanOut)
		}
	}
	return told
}

// maxEarlyReads keeps the search linear, as each such read is held against all the writers of its key.
const maxEarlyReads = 64

// reportLastPage reports an array that each pass of a paging loop replaces before anything has read it.
func (p *pass) reportLastPage(n *node, write dsl.Field, readers []*Site) {
	level := p.flow.LevelOf[n.id]
	_, key := p.stateKey(write.Key.Text)
	if level <= 0 || key == nil || key.Schema.JSON["type"] != "array" || key.Reducer.Text != "" && key.Reducer.Text != "last" || n.kind == plan.LLM ||
		len(readers) == 0 && p.tree.Outputs != nil {
		return
	}
	if slices.ContainsFunc(readers, func(s *Site) bool {
		return s.Scope.node != nil && p.flow.Holds(level, s.Scope.node.id) && s.Scope.place != inNext
	}) {
		return
	}
	// A loop that pages asks for something else in each pass. One that polls asks for the same.
	for _, s := range n.sites {
		for _, read := range s.reads {
			if s.Scope.place == inAction && read.Name == "state" && n.writeOf(read.Field) != nil {
				p.report(write.Key.Span, "each pass of the loop replaces `%s`, so only its last page is kept", write.Key.Text).
					note(key.Name.Span, "`%s` has no reducer that keeps earlier writes", write.Key.Text).
					help("give it `reducer: append`, or use each page inside the loop")
				return
			}
		}
	}
}

// reportIdleStandIn reports a fallback that fetches what a node failed to, and drops it.
func (p *pass) reportIdleStandIn(n *node) {
	if n.Fallback == nil || n.Action == nil {
		return
	}
	wanted := slices.IndexFunc(n.Set, func(write dsl.Field) bool { return n.writesResult(write.Key.Text) })
	for _, c := range p.flow.Out[n.id] {
		for _, to := range p.choices[c].To {
			backup := p.nodes[to]
			if !p.choices[c].Fallback || backup == n || backup.kind != n.kind {
				continue
			}
			if backup.Foreach != nil && n.writesMany() && backup.Foreach.Parsed.Canonical() == n.Foreach.Parsed.Canonical() && slices.Equal(p.nextTargets(n), p.nextTargets(backup)) {
				p.report(backup.Foreach.Span, "`%s` does all the items again, also those that `%s` has done", backup.name(), n.name()).
					note(p.routes[c].span(), "this fallback is taken when any item fails").help("write `foreach: error.items` for just those that failed")
			}
			fetches := backup.Returns != nil || backup.kind == plan.LLM
			if wanted >= 0 && fetches && !slices.ContainsFunc(backup.sites, func(s *Site) bool { return s.readsName("result") && s.Scope.place != inExpect }) {
				p.report(backup.Name.Span, "`%s` stands in for `%s`, and nothing keeps its result", backup.name(), n.name()).
					note(n.Set[wanted].Key.Span, "`%s` would have written `%s`", n.name(), n.Set[wanted].Key.Text).
					help("give `%s` a `set` for `%s` too", backup.name(), n.Set[wanted].Key.Text)
			}
		}
	}
}
