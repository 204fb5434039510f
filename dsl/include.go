package dsl

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/internal/language"
)

// Files gives the parser the other files that a file names. A path is relative to
// the file that names it. An error is a whole message, and after "; " its help.
type Files interface {
	// Read returns a file's name in diagnostics, and its content.
	Read(from *Source, path string) (name string, data []byte, err error)
	// Include returns what [ParseShared] makes of a file.
	Include(from *Source, path string) (*Graph, []diag.Diagnostic, error)
	// Component returns a schema from the OpenAPI document at a path, with no references
	// but into itself. If the document has none of that name, it returns the names that it has.
	Component(from *Source, path, name string) (schema map[string]any, names []string, err error)
}

const codeBadFile diag.Code = "bad-file"

// ParseWith is [Parse] for a graph that may name other files. Parse leaves those unread.
func ParseWith(name string, data []byte, files Files) (*Graph, []diag.Diagnostic) {
	return parse(newReader(name), data, files)
}

// ParseShared reads a file that graphs include. Its tree has no nodes, and is not changed by those who include it.
func ParseShared(name string, data []byte, files Files) (*Graph, []diag.Diagnostic) {
	p := newParser(newSharedReader(name), files)
	switch p.root = p.document(data); {
	case p.root == nil:
		p.graph.Broken = true
	case p.root.isNull():
	case p.root.Kind != MappingValue:
		p.misshapen(p.contentOf(p.source.lineOf(p.root.Span.Start)), "a shared file must be a mapping",
			"its keys are "+language.Join(language.SharedFile.Names(), "and"))
		p.graph.Broken = true
	case p.root.Field("nodes") != nil:
		p.misshapen(p.root.entry("nodes").Key.Span, "this file is included, but it is a graph",
			"move what is shared into a file of its own; to run this graph, use a `graph` node")
		p.graph.Broken = true
	default:
		p.readSections(language.SharedFile)
		p.graph.Ignores = append(p.ignores(), p.graph.Ignores...)
	}
	return p.graph, p.allDiagnostics()
}

func newSharedReader(name string) *reader {
	r := newReader(name)
	r.source.shared = true
	return r
}

// adopt takes in other files' sources and diagnostics.
func (p *parser) adopt(sources []*Source, found []diag.Diagnostic) {
	for _, source := range sources {
		if !slices.Contains(p.graph.Others, source) {
			p.graph.Others = append(p.graph.Others, source)
		}
	}
	for _, d := range found {
		if key := (foreignKey{d.Location, d.Message}); !p.adopted[key] {
			p.adopted[key], p.foreign = true, append(p.foreign, d)
		}
	}
}

// namedAt adds to the mistakes that make a file unreadable where that file is named.
func (p *parser) namedAt(at Span, found []diag.Diagnostic) []diag.Diagnostic {
	found = slices.Clone(found) // other graphs share them
	for i, d := range found {
		if d.Code == codeSyntax || d.Code == codeLimit {
			found[i].Related = append(slices.Clip(d.Related), diag.Related{Location: p.source.Locate(at), Message: "the file is named here"})
		}
	}
	return found
}

type foreignKey struct {
	diag.Location
	message string
}

func (p *parser) allDiagnostics() []diag.Diagnostic { return append(p.diagnostics(), p.foreign...) }

func (p *parser) badFile(at Span, err error) {
	message, help, _ := strings.Cut(err.Error(), "; ")
	p.report(codeBadFile, at, message, cmp.Or(help, "a path is relative to the file that names it"))
}

// An inclusion is a shared file, and the place that names it.
type inclusion struct {
	*Graph
	at Span
}

// include reads `include`, and says whether every file could be read.
func (p *parser) include(f Field) (complete bool) {
	if f.Value.isNull() {
		return true
	}
	example := "[platform.yaml]"
	if text, ok := f.Value.text(); ok {
		example = "[" + text + "]"
	}
	_, complete = p.words(f, example)
	for _, v := range f.Value.Items {
		file, ok := p.path(item(f, v))
		if complete = complete && ok; !ok || p.files == nil {
			continue
		}
		shared, found, err := p.files.Include(p.source, file.Text)
		if err != nil {
			p.badFile(file.Span, err)
			complete = false
			continue
		}
		p.adopt(append([]*Source{shared.Source}, shared.Others...), p.namedAt(file.Span, found))
		p.included, complete = append(p.included, inclusion{shared, file.Span}), complete && !shared.Broken
	}
	p.namesElsewhere = !complete || p.files == nil && len(f.Value.Items) > 0
	return complete
}

// inherit adds the entries of the included files to a list, apart from those whose names it has.
// Meaning gives what two entries must have in common to be the same.
func inherit[T any](p *parser, what string, own *[]T, listOf func(*Graph) []T, name func(T) Name, meaning func(T) any) {
	if len(p.included) == 0 {
		return
	}
	ownCount, index := len(*own), make(map[string]int, len(*own))
	for i, entry := range *own {
		index[name(entry).Text] = i
	}
	for _, file := range p.included {
		for _, entry := range listOf(file.Graph) {
			switch i, known := index[name(entry).Text]; {
			case !known:
				index[name(entry).Text], *own = len(*own), append(*own, entry)
			case i >= ownCount && name((*own)[i]) != name(entry) && !reflect.DeepEqual(meaning((*own)[i]), meaning(entry)):
				p.clash(file, "the "+what+" "+quote(name(entry).Text), name((*own)[i]).Span, name(entry).Span)
			}
		}
	}
}

func (p *parser) clash(file inclusion, what string, first, second Span) {
	p.report(codeDuplicateKey, file.at, "two included files define "+what+" differently", "make them agree, or define it in this file, which then wins").
		note(first, "one definition is here").note(second, "the other is here")
}

func (p *parser) inheritServices() {
	inherit(p, "service", &p.graph.Services, func(g *Graph) []*Service { return g.Services },
		func(s *Service) Name { return s.Name }, func(s *Service) any { return [2]any{s.Args.JSON(), s.OpenAPI.Text} })
}

func (p *parser) inheritSchemas() {
	inherit(p, "schema", &p.graph.Schemas, func(g *Graph) []*NamedSchema { return g.Schemas },
		func(s *NamedSchema) Name { return s.Name }, func(s *NamedSchema) any { return s.Schema.JSON })
}

func (p *parser) inheritTheRest() {
	g := p.graph
	inherit(p, "setting", &g.Env, func(g *Graph) []*Input { return g.Env },
		func(in *Input) Name { return in.Name }, func(in *Input) any { return [3]any{in.Schema.JSON, in.Default == nil, in.Default.JSON()} })
	inherit(p, "secret", &g.Secrets, func(g *Graph) []Name { return g.Secrets }, func(name Name) Name { return name }, func(Name) any { return nil })
	inherit(p, "provider", &g.Providers, func(g *Graph) []*Provider { return g.Providers }, func(p *Provider) Name { return p.Name }, providerMeaning)
	inherit(p, "tool", &g.Tools, func(g *Graph) []*Tool { return g.Tools }, func(t *Tool) Name { return t.Name }, toolMeaning)
	own := g.Defaults
	for _, file := range p.included {
		g.Defaults = policyMerger{p, file, own}.merge(g.Defaults, file.Defaults)
		g.Ignores = append(g.Ignores, slices.DeleteFunc(slices.Clone(file.Ignores), func(ignore Ignore) bool { return slices.Contains(g.Ignores, ignore) })...)
	}
}

func providerMeaning(p *Provider) any {
	models := map[string]any{}
	for _, model := range p.Models {
		models[model.Name.Text] = []any{model.Accepts.Value, model.Params.JSON(), model.Price, model.Structured}
	}
	return [2]any{p.Args.JSON(), models}
}

func toolMeaning(t *Tool) any {
	meaning := []any{t.Description, t.Timeout.Given, t.Timeout.Value, t.Concurrency.Value}
	if t.Approve != nil {
		meaning = append(meaning, t.Approve.Text)
	}
	if t.Parameters != nil {
		meaning = append(meaning, t.Parameters.JSON)
	}
	if t.Action != nil {
		meaning = append(meaning, t.Action.Kind.Text, t.Action.Args.JSON())
	}
	return meaning
}

// A policyMerger adds one included file's `defaults`, field by field.
type policyMerger struct {
	*parser
	file inclusion
	own  Policy
}

func mergeSetting[T any](m policyMerger, name string, into *Setting[T], added Setting[T]) {
	switch {
	case !added.Given:
	case !into.Given:
		*into = added
	case cmp.Or(into.Span.File, m.source) != m.source && !reflect.DeepEqual(into.Value, added.Value):
		m.clash(m.file, quote("defaults."+name), into.Span, added.Span)
	}
}

func (m policyMerger) merge(into, added Policy) Policy {
	mergeSetting(m, "timeout", &into.Timeout, added.Timeout)
	if into.Retry != nil && added.Retry != nil {
		if m.own.Retry == nil && into.Retry.Off != added.Retry.Off {
			m.clash(m.file, "`defaults.retry`", into.Retry.Span, added.Retry.Span)
		}
		retry := *into.Retry
		mergeSetting(m, "retry.max_attempts", &retry.MaxAttempts, added.Retry.MaxAttempts)
		mergeSetting(m, "retry.delay", &retry.Delay, added.Retry.Delay)
		mergeSetting(m, "retry.factor", &retry.Factor, added.Retry.Factor)
		mergeSetting(m, "retry.max_delay", &retry.MaxDelay, added.Retry.MaxDelay)
		mergeSetting(m, "retry.jitter", &retry.Jitter, added.Retry.Jitter)
		mergeSetting(m, "retry.errors", &retry.Errors, added.Retry.Errors)
		into.Retry = &retry
	}
	if into.Breaker != nil && added.Breaker != nil {
		if m.own.Breaker == nil && into.Breaker.Off != added.Breaker.Off {
			m.clash(m.file, "`defaults.breaker`", into.Breaker.Span, added.Breaker.Span)
		}
		breaker := *into.Breaker
		mergeSetting(m, "breaker.threshold", &breaker.Threshold, added.Breaker.Threshold)
		mergeSetting(m, "breaker.reset", &breaker.Reset, added.Breaker.Reset)
		into.Breaker = &breaker
	}
	into.Retry, into.Breaker = cmp.Or(into.Retry, added.Retry), cmp.Or(into.Breaker, added.Breaker)
	return into
}
