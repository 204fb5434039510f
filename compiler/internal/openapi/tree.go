package openapi

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/pb33f/go-yaml"
	"github.com/pb33f/libopenapi/datamodel"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/graphc/graphc/schema/jsonvalue"
)

const (
	maxNesting     = 200       // lists and mappings inside each other
	maxAliasValues = 2_000_000 // values that aliases add to a file, in all
)

// A node is a value of a file. The methods that read one accept nil.
type node struct {
	keys   []string         // of a mapping, in the file's order
	fields map[string]*node // nil unless it is a mapping
	items  []*node
	tag    string // of a scalar, such as "!!int"
	scalar string
	target *node // of its `$ref`
}

func (n *node) get(key string) *node {
	if n == nil {
		return nil
	}
	return n.fields[key]
}

func (n *node) names() []string {
	if n == nil {
		return nil
	}
	return n.keys
}

func (n *node) list() []*node {
	if n == nil {
		return nil
	}
	return n.items
}

func (n *node) text() string {
	if n == nil {
		return ""
	}
	return n.scalar
}

func (n *node) isMapping() bool { return n != nil && n.fields != nil }

func (n *node) isTrue() bool { return strings.EqualFold(n.text(), "true") }

// value gives a scalar as JSON.
func (n *node) value() any {
	switch n.tag {
	case "!!null":
		return nil
	case "!!bool":
		return n.isTrue()
	case "!!int", "!!float":
		if number, err := jsonvalue.Parse([]byte(n.scalar)); err == nil {
			return number
		}
	}
	return n.scalar
}

// resolved follows references to their end.
func (n *node) resolved() *node {
	for n != nil && n.target != nil {
		n = n.target
	}
	return n
}

// parse reads JSON or YAML.
func parse(data []byte) (*node, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("is not text: %w; save it as UTF-8", err)
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, errors.New("is empty; save the document again")
	}
	// The library also says whether this is a whole document, which a file that one refers to need not be.
	info, err := datamodel.ExtractSpecInfoWithConfig(data, &datamodel.DocumentConfiguration{SkipJSONConversion: true})
	if info == nil || info.RootNode == nil {
		cause := strings.TrimPrefix(err.Error(), "unable to parse specification: ")
		return nil, fmt.Errorf("cannot be read as JSON or YAML: %s; look there for a tab in the indentation, a no-break space, a Markdown fence, a `//` comment, or text that is not UTF-8", strings.ReplaceAll(cause, "; ", ", "))
	}
	if len(info.RootNode.Content) == 0 {
		return nil, errors.New("is empty; save the document again")
	}
	b := builder{anchors: map[*yaml.Node]anchor{}}
	return b.build(info.RootNode.Content[0], 0)
}

// A builder makes the tree of one file, in which an alias shares its anchor's node.
type builder struct {
	anchors map[*yaml.Node]anchor // those that have been read to their end
	values  int                   // so far, with aliases expanded
	added   int                   // those of them that aliases gave
}

type anchor struct {
	node   *node
	values int
}

func (b *builder) build(from *yaml.Node, depth int) (*node, error) {
	if depth > maxNesting {
		return nil, fmt.Errorf("nests more than %d levels deep at line %d; move the inner part out, and name it with `$ref`", maxNesting, from.Line)
	}
	if from.Kind == yaml.AliasNode {
		return b.expand(from)
	}
	n, before := new(node), b.values
	b.values++
	switch from.Kind {
	case yaml.MappingNode:
		if err := b.fill(n, from, depth); err != nil {
			return nil, err
		}
	case yaml.SequenceNode:
		n.items = make([]*node, len(from.Content))
		for i, item := range from.Content {
			var err error
			if n.items[i], err = b.build(item, depth+1); err != nil {
				return nil, err
			}
		}
	default:
		n.tag, n.scalar = from.ShortTag(), from.Value
	}
	if from.Anchor != "" {
		b.anchors[from] = anchor{n, b.values - before}
	}
	return n, nil
}

func (b *builder) expand(alias *yaml.Node) (*node, error) {
	known, complete := b.anchors[alias.Alias]
	if !complete {
		return nil, fmt.Errorf("has an alias inside its own anchor at line %d; a schema that contains itself needs `$ref`", alias.Line)
	}
	b.values += known.values
	if b.added += known.values; b.added > maxAliasValues {
		return nil, fmt.Errorf("has aliases that add more than %d values by line %d; use `$ref` in their place", maxAliasValues, alias.Line)
	}
	return known.node, nil
}

func (b *builder) fill(n *node, from *yaml.Node, depth int) error {
	n.keys, n.fields = make([]string, 0, len(from.Content)/2), make(map[string]*node, len(from.Content)/2)
	var merged []*node
	for i := 0; i+1 < len(from.Content); i += 2 {
		key := from.Content[i]
		value, err := b.build(from.Content[i+1], depth+1)
		switch {
		case err != nil:
			return err
		case key.Value == "<<":
			merged = append(append(merged, value), value.items...)
		case n.fields[key.Value] != nil:
			return fmt.Errorf("has the key `%s` for the second time at line %d; remove one", key.Value, key.Line)
		default:
			n.keys, n.fields[key.Value] = append(n.keys, key.Value), value
		}
	}
	for _, other := range merged {
		for _, key := range other.keys {
			if n.fields[key] == nil {
				n.keys, n.fields[key] = append(n.keys, key), other.fields[key]
			}
		}
	}
	return nil
}
