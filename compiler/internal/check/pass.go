package check

import (
	"slices"

	"github.com/graphc/graphc/compiler/internal/values"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/expression"
)

// The built-in state keys.
const (
	failures    = "failures"
	deadLetters = "dead_letters"
)

// A pass is what the checks know about one tree.
type pass struct {
	tree           *dsl.Graph // without the services, providers and tools that it includes and does not use
	outside        Outside
	parsed         []diag.Diagnostic
	flawed         bool    // the parser found a mistake
	nodes          []*node // in file order, and then those that stand for `finally`, if there is one, and for `start`
	start, finally *node

	nodeNames, inputs, keys, env, secrets, services, providers, tools names

	subgraphs map[*dsl.Action]subgraph

	types
	documented
	topology
	sites         []*Site
	wholes        map[wholeKey]*expression.Type
	outputs       []*Site
	toolSites     [][]*Site
	providerSites [][]*Site
	recordFacts   *record
	writeFacts    *writes
	knownValues   func() *values.Result
	reportedUnset map[string]bool    // those that unset-read has spoken of
	wrongCase     map[*dsl.Expr]bool // miswritten has said why these never match

	checks          []*Check
	check           *Check // the one that is running
	findings        []*finding
	misspeltIgnores []dsl.Ignore
}

// A node is a node of the tree with what has been worked out about it.
type node struct {
	*dsl.Node
	id    int
	kind  plan.ActionKind // its action's, or ""
	spec  dsl.ActionSpec
	sites []*Site

	deadLetter  *dsl.Name // where its fallback says `dead_letter`, if it does
	inFinally   bool
	catches     bool // a fallback edge leads to it
	child       *Interface
	tools       []*dsl.Tool // those of its `tools` that are declared
	meta        *expression.Type
	item        *expression.Type
	result      *expression.Type
	reply       map[string]any // the schema of `result` that its arguments give, if they do
	unparseable bool           // one of its expressions, or a template, was reported as wrong
	// partlyDocumented is set if its result may have a shape that the service's document leaves out.
	partlyDocumented bool
}

func newPass(whole *dsl.Graph, parsed []diag.Diagnostic, outside Outside, trustsDocuments bool) *pass {
	tree := withoutUnnamedEntries(whole)
	p := &pass{outside: outside, reportedUnset: map[string]bool{}, wrongCase: map[*dsl.Expr]bool{}, tree: tree, parsed: parsed, flawed: len(parsed) > 0, nodes: make([]*node, 0, len(tree.Nodes)+1)}
	p.documented = newDocumented(trustsDocuments)
	p.namesDocuments = slices.ContainsFunc(whole.Services, func(s *dsl.Service) bool { return s.OpenAPI.Text != "" })
	p.nodeNames = declare(tree.Nodes, func(n *dsl.Node) string { return n.Name.Text })
	p.inputs = declare(tree.Inputs, func(in *dsl.Input) string { return in.Name.Text })
	p.keys = declare(tree.State, func(key *dsl.StateKey) string { return key.Name.Text }, failures, deadLetters)
	p.secrets = declare(tree.Secrets, func(name dsl.Name) string { return name.Text })
	p.env = declare(tree.Env, func(in *dsl.Input) string { return in.Name.Text })
	p.services = declareInUse(tree.Services, whole.Services, func(service *dsl.Service) string { return service.Name.Text })
	p.providers = declareInUse(tree.Providers, whole.Providers, func(provider *dsl.Provider) string { return provider.Name.Text })
	p.tools = declareInUse(tree.Tools, whole.Tools, func(tool *dsl.Tool) string { return tool.Name.Text })
	p.subgraphs = map[*dsl.Action]subgraph{}
	for _, tool := range tree.Tools {
		p.loadSubgraph(tool.Action, true)
	}
	for id, from := range tree.Nodes {
		n := &node{Node: from, id: id}
		if n.Action != nil {
			n.kind, n.spec = plan.ActionKind(n.Action.Kind.Text), dsl.SpecOf(n.Action.Kind.Text)
		}
		n.child = p.loadSubgraph(n.Action, false)
		for _, use := range n.toolUses() {
			if id, ok := p.tools.ids[use.Text]; ok {
				n.tools = append(n.tools, tree.Tools[id])
			}
		}
		p.nodes = append(p.nodes, n)
	}
	if tree.Finally != nil {
		p.finally = p.addEntry("finally", tree.Finally)
	}
	p.start = p.addEntry("start", tree.Start)
	p.connect()
	p.declareTypes()
	p.collectSites()
	return p
}

// addEntry adds a node that stands for `start` or `finally`.
func (p *pass) addEntry(name string, edge *dsl.Edge) *node {
	entry := &node{Node: &dsl.Node{Name: dsl.Name{Text: name, Span: edge.Key.Span}, Next: edge}, id: len(p.nodes)}
	p.nodes = append(p.nodes, entry)
	return entry
}

func (p *pass) isEntry(n *node) bool { return n == p.start || n == p.finally }

// declared returns the nodes without those that stand for `start` and `finally`.
func (p *pass) declared() []*node { return p.nodes[:len(p.tree.Nodes)] }

func (n *node) name() string { return n.Name.Text }

func (n *node) edges() [2]*dsl.Edge { return [2]*dsl.Edge{n.Next, n.Fallback} }

// argument returns an argument of the node's action if that is of the kind, or else nil.
func (n *node) argument(kind plan.ActionKind, name string) *dsl.Value {
	if n.kind != kind {
		return nil
	}
	return n.Action.Args.Field(name)
}

func (n *node) runsSubgraph() bool { return n.kind == plan.Subgraph }

func (n *node) takesFixed(argument string) bool {
	_, fixed := n.spec.Argument(argument)
	return fixed
}

// stateKey returns a declared key, and nil for any other name.
func (p *pass) stateKey(name string) (id int, key *dsl.StateKey) {
	if id, ok := p.keys.ids[name]; ok && id < len(p.tree.State) {
		return id, p.tree.State[id]
	}
	return 0, nil
}

// carried returns the keys of the graph's thread.
func (p *pass) carried() []dsl.Name {
	if p.tree.Thread == nil {
		return nil
	}
	return p.tree.Thread.Keys
}

func (p *pass) isCarried(key string) bool {
	return slices.ContainsFunc(p.carried(), func(name dsl.Name) bool { return name.Text == key })
}

// constantText returns a string that holds no expression.
func constantText(value *dsl.Value) (string, bool) {
	if value == nil || len(value.Exprs) > 0 {
		return "", false
	}
	text, ok := value.Scalar.(string)
	return text, ok
}

// isConstant reports whether a value is sound, and holds no expression at any depth.
func isConstant(value *dsl.Value) bool {
	return value.Kind != dsl.BrokenValue && len(value.Exprs) == 0 &&
		!slices.ContainsFunc(value.Items, func(item *dsl.Value) bool { return !isConstant(item) }) &&
		!slices.ContainsFunc(value.Fields, func(field dsl.Field) bool { return !isConstant(field.Value) })
}

func items(value *dsl.Value) []*dsl.Value {
	if value == nil {
		return nil
	}
	return value.Items
}

// names is one of a graph's name spaces.
type names struct {
	list    []string
	ids     map[string]int
	speller *diag.Speller
	meant   map[string]bool // the names that a misspelling was taken for
}

func declare[T any](entries []T, name func(T) string, builtIn ...string) names {
	n := names{list: make([]string, 0, len(entries)), ids: make(map[string]int, len(entries)), meant: map[string]bool{}}
	for _, entry := range entries {
		n.list = append(n.list, name(entry))
	}
	n.list = append(n.list, builtIn...)
	for id, text := range n.list {
		n.ids[text] = id
	}
	n.speller = diag.NewSpeller(n.list)
	return n
}

func (n *names) has(name string) bool {
	_, ok := n.ids[name]
	return ok
}

// guess returns the name that a misspelt one most likely means, or "".
func (n *names) guess(word string) string {
	meant, _ := n.speller.Suggest(word)
	n.meant[meant] = true
	return meant
}
