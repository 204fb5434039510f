// Package delta says how one JSON value differs from another, in about as much
// room as the difference takes.
//
// From {"log": [1, 2], "n": 1} to {"log": [2, 3]} it is
// {"fields": {"log": {"drop": 1, "items": [3]}, "n": {"remove": true}}}.
package delta

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// Delta is one of five edits. Its JSON is a stored format.
type Delta struct {
	Put    []any             `json:"put,omitempty"` // the new value alone, in a list so that it may be null
	Remove bool              `json:"remove,omitempty"`
	Drop   int               `json:"drop,omitempty"` // from the front of an array, before Items are added
	Items  []any             `json:"items,omitempty"`
	Text   string            `json:"text,omitempty"` // added to a text
	Fields map[string]*Delta `json:"fields,omitempty"`
}

// Whole replaces any value.
func Whole(value any) *Delta { return &Delta{Put: []any{value}} }

// Between returns nil for values that are the same.
func Between(before, after any) *Delta {
	// Each level is two in the JSON, whose decoder has a limit.
	const deepest = 8
	return between(before, after, deepest)
}

func between(before, after any, depth int) *Delta {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	switch old := before.(type) {
	case string:
		if text, ok := after.(string); ok && strings.HasPrefix(text, old) {
			return &Delta{Text: text[len(old):]}
		}
	case []any:
		if items, ok := after.([]any); ok {
			drop := dropped(old, items)
			return &Delta{Drop: drop, Items: items[len(old)-drop:]}
		}
	case map[string]any:
		if fields, ok := after.(map[string]any); ok && depth > 0 {
			return betweenObjects(old, fields, depth-1)
		}
	}
	return Whole(after)
}

func betweenObjects(before, after map[string]any, depth int) *Delta {
	fields := map[string]*Delta{}
	for name := range before {
		if _, kept := after[name]; !kept {
			fields[name] = &Delta{Remove: true}
		}
	}
	for name, value := range after {
		if old, had := before[name]; !had {
			fields[name] = Whole(value)
		} else if d := between(old, value, depth); d != nil {
			fields[name] = d
		}
	}
	return &Delta{Fields: fields}
}

// dropped counts the items to take from the front of before, so that after starts
// with the rest. Many equal items would make the search quadratic: it then drops all.
func dropped(before, after []any) int {
	budget := 4 * len(before)
	for drop := max(0, len(before)-len(after)); drop < len(before) && budget > 0; drop++ {
		same := 0
		for drop+same < len(before) && reflect.DeepEqual(before[drop+same], after[same]) {
			same++
		}
		if drop+same == len(before) {
			return drop
		}
		budget -= same
	}
	return len(before)
}

// Apply returns a value after some deltas, in time that grows with their size
// and not with their number times its own. It changes none of its arguments.
func Apply(value any, deltas []*Delta) any {
	for i, d := range slices.Backward(deltas) {
		if len(d.Put) > 0 {
			value, deltas = d.Put[0], deltas[i+1:]
			break
		}
	}
	if len(deltas) == 0 {
		return value
	}
	switch old := value.(type) {
	case string:
		parts := []string{old}
		for _, d := range deltas {
			parts = append(parts, d.Text)
		}
		return strings.Join(parts, "")
	case []any:
		items := append([]any{}, old...)
		for _, d := range deltas {
			items = append(items[min(d.Drop, len(items)):], d.Items...)
		}
		return items
	case map[string]any:
		return applyToObject(old, deltas)
	}
	return value
}

func applyToObject(object map[string]any, deltas []*Delta) map[string]any {
	byField := map[string][]*Delta{}
	for _, d := range deltas {
		for name, field := range d.Fields {
			byField[name] = append(byField[name], field)
		}
	}
	result := make(map[string]any, len(object))
	maps.Copy(result, object)
	for name, edits := range byField {
		if edits[len(edits)-1].Remove {
			delete(result, name)
		} else {
			result[name] = Apply(object[name], edits)
		}
	}
	return result
}

// Settle is [jsonvalue.Settle] for a delta that was decoded.
func (d *Delta) Settle() error {
	for _, field := range d.Fields {
		if err := field.Settle(); err != nil {
			return err
		}
	}
	_, err := jsonvalue.Settle([]any{d.Put, d.Items})
	return err
}

// Weight is roughly the number of bytes that it takes to write a delta.
func (d *Delta) Weight() int {
	total := weight(d.Put) + weight(d.Items) + len(d.Text)
	for name, field := range d.Fields {
		total += len(name) + field.Weight()
	}
	return total
}

func weight(value any) int {
	total := 4
	switch v := value.(type) {
	case string:
		total += len(v)
	case []any:
		for _, item := range v {
			total += weight(item)
		}
	case map[string]any:
		for name, field := range v {
			total += len(name) + weight(field)
		}
	}
	return total
}
