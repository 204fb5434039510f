// Package dsl reads a graph file into a syntax tree in which everything has a
// span, and reports every mistake of syntax and shape in it.
package dsl

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/dsl/internal/language"
)

// Parse reads a graph from YAML or JSON, in UTF-8 or UTF-16. The diagnostics
// are in file order. The graph is never nil: when nothing could be read, it is
// Broken and empty but for its Source.
func Parse(name string, data []byte) (*Graph, []diag.Diagnostic) {
	return parse(newReader(name), data, nil)
}

func newParser(r *reader, files Files) *parser {
	return &parser{
		reader: r, files: files, graph: &Graph{Source: r.source, Start: &Edge{Key: Name{Text: "start"}, Broken: true}},
		expressions: map[string]*expression.Expr{}, textFiles: map[string]*textFile{}, adopted: map[foreignKey]bool{},
	}
}

func parse(r *reader, data []byte, files Files) (*Graph, []diag.Diagnostic) {
	p := newParser(r, files)
	parsedAhead := parseAhead(data)
	p.root = p.document(data)
	if p.expressions = parsedAhead(); p.root != nil && p.looksLikeGraph() {
		p.sections()
		p.graph.Ignores = append(p.ignores(), p.graph.Ignores...)
	} else {
		p.graph.Broken = true
	}
	return p.graph, p.allDiagnostics()
}

// parser turns the values of a document into a Graph.
type parser struct {
	*reader
	root        *Value
	graph       *Graph
	expressions map[string]*expression.Expr // by text: graphs repeat themselves
	declared    map[string]bool             // see nodeNames
	// lost counts the parts that could not be read and may have mattered.
	lost int
	// strayNodes are unknown keys that look like nodes with the wrong indentation.
	strayNodes []Name
	// edgesElsewhere is set when edges are written in another tool's way.
	edgesElsewhere bool

	files    Files // nil if other files are left unread
	included []inclusion
	// namesElsewhere is set when an included file has not been read, so that any name may be in it.
	namesElsewhere bool
	textFiles      map[string]*textFile // by path; nil for one with a mistake
	inTextFile     bool
	namedSchemas
	expanded extent // what named schemas and `file` have added
	foreign  []diag.Diagnostic
	adopted  map[foreignKey]bool
}

const graphHelp = "a graph is a mapping with `name`, `start` and `nodes`; `graphc init` writes one"

func (p *parser) looksLikeGraph() bool {
	root := p.root
	for _, field := range root.Fields {
		key, _ := guess(language.Graph, field.Key.Text)
		// Other tools' files have `steps` or `jobs` too.
		if key == "start" || key == "nodes" && strings.HasPrefix(bareWord(field.Key.Text), "n") {
			return true
		}
	}
	at := p.contentOf(p.source.lineOf(root.Span.Start))
	switch {
	case root.Kind == BrokenValue:
	case root.has(flagEmpty) && strings.Contains(p.source.Text, "#"):
		p.misshapen(Span{}, "the file is empty but for comments", graphHelp)
	case root.has(flagEmpty):
		p.misshapen(Span{}, "the file is empty", graphHelp)
	case root.Kind != MappingValue:
		p.misshapen(at, "this is not a graph: the file holds "+root.describe(), graphHelp)
	case root.Field("format") != nil && root.Field("graphs") != nil:
		p.misshapen(at, "this is not a graph, but a compiled plan", "give the graph file that it was compiled from; `graphc run` takes a plan")
	case root.Field("graph") != nil && root.Field("tests") != nil:
		p.misshapen(at, "this is not a graph, but a file of scenarios", "run it with `graphc test`")
	case root.Field("rules") != nil && root.Field("name") == nil:
		p.misshapen(at, "this is not a graph, but a file of rules", "name it "+quote(RulesFileName)+", and it holds for every graph in and below its folder")
	case len(root.Fields) > 0 && !slices.ContainsFunc(root.Fields, func(f Field) bool { return !language.SharedFile.Has(f.Key.Text) }):
		p.misshapen(at, "this is not a graph, but a shared file", "it is checked with each graph that has it under `include`")
	default:
		p.misshapen(at, "this is not a graph: it has neither `start` nor `nodes`", graphHelp)
	}
	return false
}

// readSections reads first what the other sections can name.
func (p *parser) readSections(allowed *language.Shape) {
	g := p.graph
	p.root.Fields = slices.DeleteFunc(p.root.Fields, func(f Field) bool { return strings.HasPrefix(f.Key.Text, "x-") })
	fields := p.fields(Field{Value: p.root}, allowed)
	g.Broken = p.lost > 0
	read := func(wanted func(name string) bool) {
		for _, f := range fields {
			if wanted(f.Key.Text) {
				g.Broken = !p.section(f) || g.Broken
			}
		}
	}
	read(func(name string) bool { return name == "include" })
	read(func(name string) bool { return name == "services" })
	p.inheritServices()
	p.declareSchemas(p.root.entry("schemas"))
	read(func(name string) bool { return name != "include" && name != "services" })
	p.inheritTheRest()
	p.checkSettings()
}

func (p *parser) sections() {
	g := p.graph
	lostKeys := p.root.has(flagPartial)
	p.readSections(language.Graph)
	if !lostKeys {
		p.requireSections()
	}
	p.checkResets()
	for _, name := range p.strayNodes { // so that the edges to them are not reported too
		if declared := p.nodeNames(); declared != nil && !declared[name.Text] && !isReserved(name.Text) {
			declared[name.Text] = true
			g.Nodes = append(g.Nodes, &Node{Name: name, Span: name.Span, Broken: true})
		}
	}
	if p.edgesElsewhere {
		g.Start.Broken = true
		for _, node := range g.Nodes {
			node.Broken = true
		}
	}
}

// section reads a top-level key, and says whether all its names are known.
func (p *parser) section(f Field) (complete bool) {
	g := p.graph
	switch f.Key.Text {
	case "name":
		p.graphName(f)
	case "description":
		g.Description = p.description(f)
	case "version":
		if f.Value.Scalar != 1 {
			p.wrong(f, "1, the only version of the language that this graphc reads", "write `version: 1` or leave it out; it is not the graph's own version")
		}
	case "include":
		return p.include(f)
	case "env":
		return declare(p, f, "write each setting as `NAME: type`", &g.Env, p.setting)
	case "services":
		return declare(p, f, "write each service as `name: {base_url: ...}`", &g.Services, p.service)
	case "inputs":
		return declare(p, f, "write each input as `name: type`", &g.Inputs, p.input)
	case "state":
		return declare(p, f, "write each key as `name: type`", &g.State, p.stateKey)
	case "secrets":
		return p.secrets(f)
	case "defaults":
		for _, field := range p.fields(f, language.Defaults) {
			p.policy(&g.Defaults, field)
		}
	case "limits":
		p.limits(f)
	case "providers":
		return declare(p, f, "write each provider as `name: {base_url: ...}`", &g.Providers, p.provider)
	case "tools":
		return declare(p, f, "write each tool under its name", &g.Tools, p.tool)
	case "start":
		g.Start = p.edge(f)
	case "finally":
		g.Finally = p.edge(f)
	case "rules":
		p.rules(f)
	case "thread":
		p.thread(f)
	case "nodes":
		if f.Value.isNull() {
			p.wrong(f, "a mapping of nodes", "indent each node under `nodes`")
		}
		return declare(p, f, "write each node under its name, without a `-`: `fetch: {next: end}`", &g.Nodes, p.node)
	case "outputs":
		_, complete = p.entries(f, "write each output as `name: ${{ state.name }}`")
		if f.Value.Kind == MappingValue {
			g.Outputs = f.Value
			for _, output := range g.Outputs.Fields {
				p.checkName(output.Key, "an output")
				p.template(output.Value)
			}
		}
		return complete
	}
	return true
}

// declare reads a mapping of names into list. Read gives nil for one that it refuses.
func declare[T any](p *parser, f Field, help string, list *[]*T, read func(Field) *T) (complete bool) {
	entries, complete := p.entries(f, help)
	*list = slices.Grow(*list, len(entries))
	for _, entry := range entries {
		if declared := read(entry); declared != nil {
			*list = append(*list, declared)
		}
	}
	return complete
}

func (p *parser) requireSections() {
	at := p.contentOf(p.source.lineOf(p.root.Span.Start))
	if len(p.root.Fields) > 0 {
		at = p.root.Fields[0].Key.Span
	}
	if p.root.Field("name") == nil {
		p.misshapen(at, "the graph has no `name`", "add one, such as `name: my-graph`")
	}
	if p.root.Field("start") == nil && !p.edgesElsewhere {
		first := "NODE"
		if len(p.graph.Nodes) > 0 {
			first = p.graph.Nodes[0].Name.Text
		}
		p.misshapen(at, "the graph has no `start`", "name the node that runs first: "+quote("start: "+first))
	}
	if p.root.Field("nodes") == nil {
		p.misshapen(at, "the graph has no `nodes`", "add `nodes`, with each node under its name")
		p.graph.Broken = true
	}
}

func (p *parser) description(f Field) (text string) {
	if !f.Value.isNull() {
		text, _ = p.text(f)
	}
	return text
}

// graphName keeps the name fit for a file's name and a segment of a URL.
func (p *parser) graphName(f Field) {
	const longest = 128
	text, ok := p.text(f)
	if !ok {
		return
	}
	p.graph.Name = Name{text, f.Value.Span}
	if text == "" || len(text) > longest || text[0] == '-' || strings.ContainsFunc(text, func(char rune) bool { return !isNameChar(char) && char != '-' }) {
		p.misshapen(f.Value.Span, quote(text)+" cannot name a graph, since the name goes into file names and URLs",
			"use up to 128 of the letters A to Z, digits, `_` and `-`, not starting with `-`; `description` takes any text")
	}
}

func (p *parser) secrets(f Field) (complete bool) {
	if f.Value.isNull() {
		return true
	}
	// Someone may have put a secret itself here, so no value is repeated in a message.
	if f.Value.Kind != ListValue && f.Value.Kind != BrokenValue {
		p.misshapen(f.Key.Span, "`secrets` must be a list of the names of environment variables", "write `secrets: [API_KEY]`, and keep the value out of the file")
		return false
	}
	p.graph.Secrets, complete = p.words(f, "[API_KEY]")
	for _, name := range p.graph.Secrets {
		if !isName(name.Text) {
			p.misshapen(name.Span, "this cannot name a secret", "write the name of an environment variable: letters, digits and `_`")
		}
	}
	return complete && !f.Value.has(flagTwice)
}

func (p *parser) limits(f Field) {
	limits := &p.graph.Limits
	for _, field := range p.fields(f, language.Limits) {
		switch field.Key.Text {
		case "max_steps":
			limits.MaxSteps = p.count(field, 0)
		case "concurrency":
			limits.Concurrency = p.count(field, 1)
		case "deadline":
			limits.Deadline = p.duration(field)
		case "max_tokens":
			limits.MaxTokens = p.count(field, 1)
		case "max_cost":
			limits.MaxCost = p.cost(field)
		}
	}
}

// nodeNames is the set of keys under `nodes`. Only mistakes need it.
func (p *parser) nodeNames() map[string]bool {
	if nodes := p.root.Field("nodes"); p.declared == nil && nodes != nil {
		p.declared = map[string]bool{}
		for _, field := range nodes.Fields {
			p.declared[field.Key.Text] = true
		}
	}
	return p.declared
}
