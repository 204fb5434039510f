package scenario

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"gopkg.in/yaml.v3"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// mapping keeps its keys in the order in which people read them.
type mapping []pair

// pair has a JSON value, in which a mapping may stand for any object.
type pair struct {
	Key   string
	Value any
}

// with adds a mapping under a key, unless it is empty.
func (m mapping) with(key string, inner mapping) mapping {
	if len(inner) == 0 {
		return m
	}
	return append(m, pair{key, inner})
}

func sorted(object any) (m mapping) {
	fields, _ := object.(map[string]any)
	for _, key := range sortedKeys(fields) {
		m = append(m, pair{key, fields[key]})
	}
	return m
}

// mapText copies a JSON value with each of its strings changed.
func mapText(value any, change func(string) string) any {
	switch value := value.(type) {
	case string:
		return change(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = mapText(item, change)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(value))
		for key, field := range value {
			fields[key] = mapText(field, change)
		}
		return fields
	}
	return value
}

func asYAML(value any) []byte {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	node, _ := nodeOf(value)
	_ = encoder.Encode(node) // what it could not write would be missed when the file is read back
	_ = encoder.Close()
	return out.Bytes()
}

// nodeOf also says about how wide the value is on one line. A short collection is written on one.
func nodeOf(value any) (node *yaml.Node, width int) {
	const longestLine = 80
	node = new(yaml.Node)
	add := func(part any) {
		inner, more := nodeOf(part)
		node.Content, width = append(node.Content, inner), width+more+2
	}
	switch value := value.(type) {
	case map[string]any:
		return nodeOf(sorted(value))
	case mapping:
		node.Kind = yaml.MappingNode
		for _, p := range value {
			add(p.Key)
			add(p.Value)
		}
	case []any:
		node.Kind = yaml.SequenceNode
		for _, item := range value {
			add(item)
		}
	case string:
		node.Kind, node.Tag, node.Value, node.Style = yaml.ScalarNode, "!!str", value, styleOf(value)
		if node.Style == yaml.LiteralStyle {
			return node, longestLine
		}
		return node, len(value)
	default:
		node.Kind, node.Value = yaml.ScalarNode, jsonvalue.Text(value)
		return node, len(node.Value)
	}
	if width <= longestLine {
		node.Style = yaml.FlowStyle
	}
	return node, width
}

// styleOf quotes all that any reader of YAML might take for something else.
func styleOf(text string) yaml.Style {
	isOdd := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }
	switch {
	case plainText().MatchString(text) && !slices.Contains([]string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}, strings.ToLower(text)):
		return 0
	case strings.Contains(text, "\n") && text == strings.TrimSpace(text) && !strings.ContainsFunc(text, isOdd):
		return yaml.LiteralStyle
	}
	return yaml.DoubleQuotedStyle
}

var plainText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_]([\w ./-]*[\w.])?$`) })
