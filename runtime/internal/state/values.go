// Package state gives each node its own view of a run's state: the writes of
// everything before it, reduced in canonical order.
package state

import (
	"errors"
	"fmt"
	"slices"

	"github.com/graphc/graphc/compiler/plan"
)

// Every layout starts with the built-in keys.
const (
	failuresKey = iota
	deadLettersKey
	sharedGapsKey // nameless: see addDeadLetter
	builtInKeys
)

// Layout numbers a graph's state keys. Runs share it.
type Layout struct {
	keys  []Key
	index map[string]int
	start *table
}

// NewLayout puts the built-in keys before the declared ones.
func NewLayout(declared []Key) *Layout {
	layout := &Layout{index: make(map[string]int, len(declared)+builtInKeys), start: new(table)}
	for _, name := range [builtInKeys]string{"failures", "dead_letters", ""} {
		layout.keys = append(layout.keys, Key{Key: plan.Key{Name: name, Reducer: plan.Append, StartsSet: true, Start: []any{}}})
	}
	layout.keys = append(layout.keys, declared...)
	for i := range layout.keys {
		key := &layout.keys[i]
		if key.Name != "" {
			layout.index[key.Name] = i
		}
		if key.StartsSet {
			layout.start = layout.start.with(i, key.start())
		}
	}
	return layout
}

// Find returns a declared key and its index, or nil.
func (l *Layout) Find(name string) (*Key, int) {
	if i := l.index[name]; i >= builtInKeys {
		return &l.keys[i], i
	}
	return nil, 0
}

// Start is the state before any write.
func (l *Layout) Start() Values { return Values{layout: l, table: l.start} }

// Values is the state at one point. It never changes.
type Values struct {
	layout *Layout
	table  *table
	size   int // the sum of its slots' sizes
}

// Get returns a key's value, or nil if it is unset.
func (v Values) Get(name string) any {
	i, ok := v.layout.index[name]
	if !ok {
		return nil
	}
	return v.at(i)
}

func (v Values) at(i int) any { return v.layout.keys[i].read(v.table.get(i)) }

// Declared returns the declared keys that are set.
func (v Values) Declared() map[string]any {
	values := map[string]any{}
	for i := builtInKeys; i < len(v.layout.keys); i++ {
		if v.table.get(i) != nil {
			values[v.layout.keys[i].Name] = v.at(i)
		}
	}
	return values
}

// All returns every key that is set, the built-in ones too.
func (v Values) All() map[string]any {
	values := v.Declared()
	for _, i := range [...]int{failuresKey, deadLettersKey} {
		values[v.layout.keys[i].Name] = v.at(i)
	}
	return values
}

// ReducerError is a reducer that failed on the writes of Nodes.
type ReducerError struct {
	Key   string
	Nodes []string
	Err   error
}

func (e *ReducerError) Error() string {
	if errors.Is(e.Err, ErrTooLarge) {
		return fmt.Sprintf("with what `%s` wrote to `%s`, the state is %v", e.Nodes[0], e.Key, e.Err)
	}
	return fmt.Sprintf("the reducer of `%s` failed: %v", e.Key, e.Err)
}

func (v Values) apply(record *Record) (Values, *ReducerError) {
	if record.Result != nil {
		return *record.Result, nil
	}
	for _, part := range record.Parts {
		var err *ReducerError
		if v, err = v.apply(part); err != nil {
			return v, err
		}
	}
	for _, write := range record.Writes {
		key := &v.layout.keys[write.Key]
		if write.Reset {
			v = v.put(write.Key, key.start())
			continue
		}
		current := v.table.get(write.Key)
		reduced, err := key.reduce(current, write.Value, record.Node)
		if err != nil {
			nodes := slices.Compact([]string{current.writer, record.Node})
			return v, &ReducerError{key.Name, slices.DeleteFunc(nodes, func(n string) bool { return n == "" }), err}
		}
		reduced.size = key.sizeAfter(write, current, reduced)
		if v = v.put(write.Key, reduced); v.size > MaxSize {
			v = v.measured()
		}
		if v.size > MaxSize {
			return v, &ReducerError{key.Name, []string{record.Node}, ErrTooLarge}
		}
	}
	for _, entry := range record.Failures {
		v = v.push(failuresKey, entry.JSON())
	}
	for _, entry := range record.DeadLetters {
		v = v.addDeadLetter(entry)
	}
	return v, nil
}

func (v Values) push(key int, item any) Values {
	v.table = v.table.with(key, &slot{value: []any{item}, before: v.table.get(key)})
	return v
}
