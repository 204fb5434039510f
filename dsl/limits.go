package dsl

import (
	"fmt"

	"gopkg.in/yaml.v3"
)

// MaxFileSize is the size in bytes of the largest file that is read. A caller
// need not load more than one byte beyond it.
const MaxFileSize = 16 << 20

const (
	maxNesting     = 200       // lists and mappings inside each other
	maxAliasValues = 2_000_000 // keys and values that aliases add, in all
	maxAliasBytes  = 32 << 20  // text that aliases add, in all
	maxDiagnostics = 20_000
)

// extent is the size of a YAML value with its aliases expanded.
type extent struct{ values, bytes, depth int }

// measurer holds a document to the limits before anything is expanded, in one
// visit of each YAML node.
type measurer struct {
	*reader
	anchors map[*yaml.Node]extent // of those that have been read to their end
	added   extent
}

func (m *measurer) measure(node *yaml.Node, depth int) (size extent, ok bool) {
	size = extent{values: 1, bytes: len(node.Value)}
	switch node.Kind {
	case yaml.AliasNode:
		if size, ok = m.expand(node); !ok {
			return size, false
		}
	case yaml.MappingNode, yaml.SequenceNode:
		size.depth = 1
	}
	if depth+size.depth > maxNesting {
		m.tooDeep(m.startOf(node))
		return size, false
	}
	for _, child := range node.Content {
		inner, ok := m.measure(child, depth+1)
		if !ok {
			return size, false
		}
		size = extent{size.values + inner.values, size.bytes + inner.bytes, max(size.depth, inner.depth+1)}
	}
	if node.Anchor != "" {
		m.anchors[node] = size
	}
	return size, true
}

func (m *measurer) expand(alias *yaml.Node) (extent, bool) {
	size, complete := m.anchors[alias.Alias]
	m.added.values += size.values
	m.added.bytes += size.bytes
	switch {
	case !complete:
		m.report(codeLimit, m.aliasSpan(alias), quote("*"+alias.Value)+" stands inside its own anchor, so it would expand for ever",
			"move the alias out of the value that it names")
	case m.added.values > maxAliasValues || m.added.bytes > maxAliasBytes:
		m.report(codeLimit, m.aliasSpan(alias),
			fmt.Sprintf("aliases expand past the limit of %d values or %d MiB of text", maxAliasValues, maxAliasBytes>>20),
			"use fewer aliases, above all inside other anchors")
	default:
		return size, true
	}
	return size, false
}

func tooLarge(name string) error {
	return fmt.Errorf("%s is larger than the limit of %d MiB; split it", quote(name), MaxFileSize>>20)
}

// expand counts what a named schema or a `file` adds to the graph, and is false past the limit.
func (p *parser) expand(at Span, values, bytes int) bool {
	within := func() bool { return p.expanded.values <= maxAliasValues && p.expanded.bytes <= maxAliasBytes }
	if !within() {
		return false
	}
	p.expanded.values += values
	if p.expanded.bytes += bytes; !within() {
		p.report(codeLimit, at, fmt.Sprintf("named schemas and files expand past the limit of %d values or %d MiB of text", maxAliasValues, maxAliasBytes>>20),
			"use large ones in fewer places")
	}
	return within()
}

func (r *reporter) tooDeep(offset int) {
	r.report(codeLimit, r.runeAt(offset), fmt.Sprintf("lists and mappings nest more than %d levels deep", maxNesting), "flatten the value")
}
