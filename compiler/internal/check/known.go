package check

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/compiler/internal/values"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

// known is what is known of the graph's values. It says nothing where a mistake hides a part of the graph.
func (p *pass) known() *values.Result {
	if p.knownValues == nil {
		p.knownValues = sync.OnceValue(p.valueAnalysis(false))
	}
	return p.knownValues()
}

// analyzeAhead starts on a large graph's values while the checks that do not need them run.
func (p *pass) analyzeAhead() {
	const large = 200 // nodes
	if len(p.nodes) < large {
		return
	}
	p.knownValues = sync.OnceValue(p.valueAnalysis(false))
	go func() {
		defer func() { _ = recover() }() // whoever asks for the result gets the panic
		p.knownValues()
	}()
}

// knownIfSound is known for the checks that would only repeat an error in other words.
func (p *pass) knownIfSound() *values.Result {
	if slices.ContainsFunc(p.findings, func(f *finding) bool { return f.Severity == diag.Error }) {
		return &values.Result{}
	}
	return p.known()
}

// valueAnalysis gathers what the analysis needs. The function that it returns changes nothing in the pass.
func (p *pass) valueAnalysis(isChild bool) func() *values.Result {
	if p.flow == nil || p.tree.Broken || len(p.loose)+len(p.misses) > 0 ||
		slices.ContainsFunc(p.parsed, func(d diag.Diagnostic) bool { return d.Severity == diag.Error }) {
		return func() *values.Result { return &values.Result{} }
	}
	g := p.valueGraph(isChild)
	return func() *values.Result { return values.Analyze(g) }
}

func (p *pass) valueGraph(isChild bool) *values.Graph {
	g := &values.Graph{
		Tree: p.tree, Flow: p.flow, NodeIDs: p.nodeNames.ids, IsChild: isChild, Uses: p.uses,
		Contested: map[string]bool{}, MaxSteps: p.maxSteps(p.start), Deadline: p.tree.Limits.Deadline.Value,
		Reply: func(id int) map[string]any { return p.nodes[id].reply },
		LacksMeta: func(id int, field string) bool {
			n := p.nodes[id]
			return slices.Contains(n.addedMeta(), field) && !slices.ContainsFunc(n.sites, func(s *Site) bool { return s.readsField("meta", field) })
		},
		Child: func(action *dsl.Action) *values.Child {
			if child := p.subgraphs[action].child; child != nil {
				return &child.values
			}
			return nil
		},
	}
	for _, race := range p.writes().races {
		g.Contested[p.keys.list[race.Contest]] = true
	}
	g.Updated = p.updatedInParallel()
	if p.finally != nil {
		g.Finally = values.Finally{Node: p.finally.id, MaxSteps: p.maxSteps(p.finally), CarriesOn: func(id int) bool { return p.nodes[id].carriesOn() }}
	}
	if g.MaxSteps > 0 || g.Finally.MaxSteps > 0 {
		g.StepsToEnd = p.stepsToEnd()
	}
	return g
}

// maxSteps is the limit that holds for a node, or 0 for none.
func (p *pass) maxSteps(n *node) int {
	if given := p.tree.Limits.MaxSteps; given.Given || p.firstLoopBeside(n) == nil {
		return given.Value
	}
	return DefaultMaxSteps
}

// uses returns the providers and tools that a node names.
func (p *pass) uses(id int) (providers []*dsl.Provider, tools []*dsl.Tool) {
	for _, use := range p.providerUses(p.nodes[id]) {
		if id, ok := p.providers.ids[use.Text]; ok {
			providers = append(providers, p.tree.Providers[id])
		}
	}
	return providers, p.nodes[id].tools
}

// reportFaults reports the values that may be nil, or all the others.
func (p *pass) reportFaults(nils bool) {
	for _, fault := range p.knownIfSound().Faults {
		if fault.Nil != nils || p.reportedUnset[fault.Unset] {
			continue
		}
		f := p.report(fault.Span, "%s", fault.Message).help("%s", fault.Help)
		if len(fault.Path) > 2 {
			f.note(p.placeOf(fault.Path), "on the path %s", p.spellPath(fault.Path))
		}
		if fault.Fix != "" {
			f.Fix = &diag.Fix{Location: f.Location, Title: "change to `" + fault.Fix + "`", Text: fault.Fix}
		}
	}
}

// placeOf is the last node of a path at which something goes wrong, or else the last but one.
func (p *pass) placeOf(path []values.Step) dsl.Span {
	for _, step := range slices.Backward(path) {
		if step.How != "" {
			return p.nodes[step.Node].Name.Span
		}
	}
	return p.nodes[path[len(path)-2].Node].Name.Span
}

// spellPath writes a path out, and leaves out the plain stretches of a long one.
func (p *pass) spellPath(path []values.Step) string {
	const short, mostShown = 9, 12
	var words []string
	for i, step := range path {
		word := "end"
		if step.Node != flow.None {
			word = p.nodes[step.Node].name()
		}
		switch {
		case i == 0 && (step.Node == flow.None || !p.isEntry(p.nodes[step.Node])):
			words = append(words, "…")
		case step.How != "":
			words = append(words, fmt.Sprintf("%s (%s)", word, step.How))
		case i == 0 || len(path) <= short || i >= len(path)-4:
			words = append(words, word)
		case words[len(words)-1] != "…":
			words = append(words, "…")
		}
	}
	if len(words) > mostShown {
		words = append([]string{"…"}, words[len(words)-mostShown:]...)
	}
	return strings.Join(slices.Compact(words), " → ")
}
