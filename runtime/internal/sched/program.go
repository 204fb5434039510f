package sched

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/state"
	"github.com/graphc/graphc/schema"
)

// Program is a plan with its names resolved and its expressions parsed. It
// never changes, and any number of runs share it. It holds no pointer to the
// plan itself, so that a cache of programs can be keyed weakly by plan.
type Program struct {
	graphs []*graph
	// Secrets are those that the graph and its subgraphs declare, sorted.
	Secrets       []string
	hiddenSecrets []string
	undoes        bool // some node has `undoes`

	// semantics is the version that its expressions and reducers follow.
	semantics expression.Semantics
	older     sync.Map // expression.Semantics to *Program, for runs of earlier releases
}

type graph struct {
	*plan.Graph
	inputs  []*schema.Schema
	env     []*schema.Schema
	layout  *state.Layout
	start   *edge
	nodes   map[string]*node
	top     *level
	outputs *expression.Template
	thread  *thread
	// finally and finallyTop are nil without a `finally`.
	finally    *edge
	finallyTop *level
	hasEnding  bool // it, or a subgraph at any depth, has a `finally`
	// readsDir says that `run` has its `dir` here. Other graphs do not see that field.
	readsDir func() bool
	// readsMessages says the same of `error.messages`.
	readsMessages func() bool

	services  map[string]*service
	providers map[string]*provider
	tools     map[string]*tool
}

type provider struct {
	*plan.Provider
	args *arguments
}

type tool struct {
	*plan.Tool
	args       *arguments
	parameters *schema.Schema
	approve    *expression.Expr
}

type node struct {
	*plan.Node
	level *level
	rank  int
	head  bool
	// wantsMeta is that of its [Attempt].
	wantsMeta string
	addedMeta []string // the fields of a model's `meta` that exist only where they are named
	// semantics is the program's.
	semantics expression.Semantics

	condition, foreach, expect *expression.Expr
	args                       *arguments
	returns                    *schema.Schema
	tools                      []*tool
	resets                     []state.Write
	sets                       []assignment // sorted by key
	next, fallback             *edge
}

type assignment struct {
	key    *state.Key
	index  int
	value  *expression.Template
	schema *schema.Schema
}

type level struct {
	parent  *level
	rank    int // among the parent's members
	members []member
	// inOrder says of a loop that it, and each loop around it, waits for all that
	// stands before it in canonical order. No merge will then ever have to replay
	// its writes after other ones, so they need not be kept.
	inOrder bool
}

// member is a node or a loop, as its level sees it.
type member struct {
	node     *node
	loop     *level
	waitsFor []int
	unblocks []int
}

type edge struct {
	choose *expression.Expr
	routes []route
}

type route struct {
	when    *expression.Expr
	names   []string
	targets []*node
}

// fixed reports whether taking the edge needs no evaluation.
func (e *edge) fixed() bool { return e.choose == nil && e.routes[0].when == nil }

// Load prepares a plan from the compiler or from [plan.Parse].
func Load(source *plan.Plan) (*Program, *event.Error) {
	if source == nil || len(source.Graphs) == 0 {
		return nil, &event.Error{Code: event.InvalidGraph, Message: "the plan has no graph"}
	}
	return load(source.Graphs, expression.LatestSemantics)
}

// under returns the program as a run with that [event.Settings.Semantics] means it.
func (p *Program) under(recorded int) *Program {
	semantics := max(expression.Semantics(recorded), expression.Semantics1)
	if semantics == p.semantics {
		return p
	}
	if known, ok := p.older.Load(semantics); ok {
		return known.(*Program)
	}
	sources := make([]*plan.Graph, len(p.graphs))
	for i, g := range p.graphs {
		sources[i] = g.Graph
	}
	older, _ := load(sources, semantics) // what loads in one version loads in all
	p.older.Store(semantics, older)
	return older
}

func load(graphs []*plan.Graph, semantics expression.Semantics) (*Program, *event.Error) {
	l := loader{Program: &Program{graphs: make([]*graph, len(graphs)), semantics: semantics}, texts: map[string]*expression.Template{}}
	for i, g := range slices.Backward(graphs) { // subgraphs first
		l.graphs[i] = l.graph(g)
		l.Secrets = append(l.Secrets, g.Secrets...)
		l.hiddenSecrets = append(l.hiddenSecrets, g.HiddenSecrets...)
	}
	if err := errors.Join(l.errs...); err != nil {
		return nil, &event.Error{Code: event.InvalidGraph, Message: "the plan is damaged: " + err.Error(), Err: err}
	}
	slices.Sort(l.Secrets)
	l.Secrets = slices.Compact(l.Secrets)
	slices.Sort(l.hiddenSecrets)
	l.hiddenSecrets = slices.Compact(l.hiddenSecrets)
	return l.Program, nil
}

// Name is the main graph's.
func (p *Program) Name() string { return p.graphs[0].Name }

type loader struct {
	*Program
	texts map[string]*expression.Template // `${{ result }}` stands in most nodes
	errs  []error
}

func (l *loader) note(err error) {
	if err != nil {
		l.errs = append(l.errs, err)
	}
}

func (l *loader) expr(text string) *expression.Expr {
	if text == "" {
		return nil
	}
	parsed, err := expression.Parse(text)
	if err != nil {
		l.note(fmt.Errorf("`%s`: %s", text, err.Message))
		return nil
	}
	return parsed.Under(l.semantics)
}

func (l *loader) template(value any) *expression.Template {
	text, isText := value.(string)
	if known := l.texts[text]; isText && known != nil {
		return known
	}
	template := l.adopt(expression.NewTemplate(value))
	if isText {
		l.texts[text] = template
	}
	return template
}

// adopt gives a template the program's semantics, or notes why there is no template.
func (l *loader) adopt(template *expression.Template, err error) *expression.Template {
	if err != nil {
		l.note(err)
		return nil
	}
	return template.Under(l.semantics)
}

func (l *loader) args(action *plan.Action) *expression.Template {
	switch action.Kind {
	case plan.Call: // its `func` is literal, and travels beside the request
		return l.template(action.Args["with"])
	case plan.HTTP:
		return l.adopt(expression.NewHTTPTemplate(action.Args))
	}
	return l.template(action.Args)
}

func (l *loader) schema(source map[string]any) *schema.Schema {
	if len(source) == 0 {
		return nil
	}
	compiled, err := schema.Compile(source)
	l.note(err)
	return compiled
}

func (l *loader) graph(source *plan.Graph) *graph {
	g := &graph{Graph: source, nodes: make(map[string]*node, len(source.Nodes))}
	for _, input := range source.Inputs {
		g.inputs = append(g.inputs, l.schema(input.Schema))
	}
	for _, setting := range source.Env {
		g.env = append(g.env, l.schema(setting.Schema))
	}
	g.readsDir = sync.OnceValue(source.ReadsRunDir)
	g.readsMessages = sync.OnceValue(func() bool { return source.Reads("error", "messages") })
	keys := make([]state.Key, len(source.State))
	schemas := make(map[string]*schema.Schema, len(source.State))
	for i, key := range source.State {
		keys[i] = state.Key{Key: key, Reduce: l.expr(key.Expr), Semantics: l.semantics}
		schemas[key.Name] = l.schema(key.Schema)
	}
	g.layout = state.NewLayout(keys)
	g.thread = l.thread(g)
	g.services, g.providers, g.tools = map[string]*service{}, map[string]*provider{}, map[string]*tool{}
	for _, s := range source.Services {
		g.services[s.Name] = &service{"services." + s.Name, l.settings(g, s.Args, s.Dir, "base_url")}
	}
	for i := range source.Providers {
		p := &source.Providers[i]
		g.providers[p.Name] = &provider{p, l.settings(g, p.Args, p.Dir)}
	}
	for i := range source.Tools {
		t := &source.Tools[i]
		g.tools[t.Name] = &tool{t, l.arguments(g, &t.Action, t.Dir), l.schema(t.Parameters), l.expr(t.Approve)}
		if t.Action.Kind == plan.Subgraph && l.graphs[t.Action.Graph].hasEnding {
			g.hasEnding = true
		}
	}
	nodes := make([]node, len(source.Nodes))
	for i := range nodes {
		nodes[i].Node = &source.Nodes[i]
		g.nodes[nodes[i].Name] = &nodes[i]
	}
	for i := range nodes {
		l.node(g, &nodes[i], schemas)
	}
	g.start = l.edge(g, &source.Start)
	g.top = linkLevels(g, source.Levels)
	if source.Finally != nil {
		g.finally, g.finallyTop, g.hasEnding = l.edge(g, &source.Finally.Edge), linkLevels(g, source.Finally.Levels), true
	}
	if source.Outputs != nil {
		g.outputs = l.template(source.Outputs)
	}
	return g
}

func (l *loader) node(g *graph, n *node, schemas map[string]*schema.Schema) {
	n.condition, n.foreach, n.expect = l.expr(n.If), l.expr(n.Foreach), l.expr(n.Expect)
	n.returns, n.semantics = l.schema(n.Returns), l.semantics
	n.next, n.fallback = l.edge(g, n.Next), l.edge(g, n.Fallback)
	l.undoes = l.undoes || len(n.Undoes) > 0
	if n.kind() == plan.Subgraph && l.graphs[n.Action.Graph].hasEnding {
		g.hasEnding = true
	}
	if n.Action != nil {
		n.args, n.wantsMeta = l.arguments(g, n.Action, ""), wantsMeta(n.Node)
		if n.Action.Kind == plan.LLM {
			n.addedMeta = slices.DeleteFunc([]string{"exit", "args", "cut_short"}, func(field string) bool { return !n.Reads("meta", field) })
		}
		names, _ := n.Action.Args["tools"].([]any)
		for _, name := range names {
			if t := g.tools[fmt.Sprint(name)]; t == nil {
				l.note(fmt.Errorf("`%s` names the tool `%v`, which it does not have", n.Name, name))
			} else if !slices.Contains(n.tools, t) {
				n.tools = append(n.tools, t)
			}
		}
	}
	for _, name := range n.Reset {
		_, index := g.layout.Find(name)
		n.resets = append(n.resets, state.Write{Key: index, Reset: true})
	}
	for _, name := range slices.Sorted(maps.Keys(n.Set)) {
		key, index := g.layout.Find(name)
		n.sets = append(n.sets, assignment{key, index, l.template(n.Set[name]), schemas[name]})
	}
}

func (l *loader) edge(g *graph, source *plan.Edge) *edge {
	if source == nil {
		return nil
	}
	e := &edge{choose: l.expr(source.Choose)}
	for _, r := range source.Routes {
		e.routes = append(e.routes, route{when: l.expr(r.When), names: r.To, targets: g.resolve(r.To)})
	}
	return e
}

// resolve leaves out the targets that are not nodes.
func (g *graph) resolve(names []string) []*node {
	var nodes []*node
	for _, name := range names {
		if target := g.nodes[name]; target != nil {
			nodes = append(nodes, target)
		}
	}
	return nodes
}

func linkLevels(g *graph, sources []plan.Level) *level {
	levels := make([]level, len(sources))
	for i, source := range sources {
		lv := &levels[i]
		lv.members = make([]member, len(source.Members))
		for rank, m := range source.Members {
			lv.members[rank].waitsFor = m.WaitsFor
			for _, earlier := range m.WaitsFor {
				lv.members[earlier].unblocks = append(lv.members[earlier].unblocks, rank)
			}
			if n := g.nodes[m.Node]; n != nil {
				n.level, n.rank, lv.members[rank].node = lv, rank, n
			} else {
				loop := &levels[m.Loop]
				loop.parent, loop.rank, lv.members[rank].loop = lv, rank, loop
			}
		}
		reach := 0 // the rank by which every member so far has unblocked another
		for rank, m := range lv.members {
			if m.loop != nil {
				m.loop.inOrder = reach <= rank && (i == 0 || lv.inOrder)
			}
			if len(m.unblocks) == 0 {
				break
			}
			reach = max(reach, m.unblocks[0])
		}
		for _, head := range source.Heads {
			g.nodes[head].head = true
		}
	}
	return &levels[0]
}

// rankOf finds the member of a level that is, or holds, a node.
func (lv *level) rankOf(n *node) (rank int, inside bool) {
	rank = n.rank
	for at := n.level; at != nil; at = at.parent {
		if at == lv {
			return rank, true
		}
		rank = at.rank
	}
	return 0, false
}
