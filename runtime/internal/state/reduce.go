package state

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// Key is a state key and its reducer.
type Key struct {
	plan.Key
	Reduce    *expression.Expr // for plan.Custom
	Semantics expression.Semantics
}

// slot is a key's value. An `append` or `merge` only links the update to the
// slot before it, and the value is built when something reads it. So a write
// costs the same whatever the size of the value, in every branch.
type slot struct {
	value  any   // the update while before is set
	before *slot // nil once the value is built
	writer string
	size   int // at least that of the value, as far as writes have made it
	// buffer is an array's value with the capacity behind it, and free is how
	// much of that capacity no slot has taken. Only the slot that ends where
	// the free part begins may grow in place.
	buffer []any
	free   *int
}

func (k *Key) start() *slot {
	if !k.StartsSet {
		return nil
	}
	return &slot{value: k.Start}
}

// Accepts says why the key's reducer cannot take a value.
func (k *Key) Accepts(value any) error {
	var wanted string
	switch k.Reducer {
	case plan.Append:
		if _, ok := value.([]any); !ok {
			wanted = "an array"
		}
	case plan.Merge:
		if _, ok := value.(map[string]any); !ok {
			wanted = "an object"
		}
	case plan.Sum:
		if _, ok := jsonvalue.Float(value); !ok {
			wanted = "a number"
		}
	}
	if wanted == "" {
		return nil
	}
	return fmt.Errorf("`%s` takes %s, not %s", k.Reducer, wanted, jsonvalue.Describe(value))
}

func (k *Key) reduce(current *slot, update any, writer string) (*slot, error) {
	if current == nil {
		return &slot{value: update, writer: writer}, nil
	}
	value := update
	var err error
	switch k.Reducer {
	case plan.Append, plan.Merge:
		return &slot{value: update, before: current, writer: writer}, nil
	case plan.Sum:
		value, err = k.add(current.value, update)
	case plan.Min, plan.Max:
		var order int
		order, err = k.compare(update, current.value)
		if order == 0 || (order < 0) != (k.Reducer == plan.Min) {
			value = current.value
		}
	case plan.Custom:
		value, err = k.Reduce.Eval(reducerScope{current.value, update})
	}
	return &slot{value: value, writer: writer}, err
}

func (k *Key) read(s *slot) any {
	if s == nil {
		return nil
	}
	if s.before == nil {
		return s.value
	}
	var updates []any
	built := s
	for ; built.before != nil; built = built.before {
		updates = append(updates, built.value)
	}
	slices.Reverse(updates)
	if k.Reducer == plan.Merge {
		s.value = mergeAll(built.value, updates)
	} else {
		s.appendAll(built, updates, k.Keep)
	}
	s.before = nil
	return s.value
}

func mergeAll(base any, updates []any) map[string]any {
	object, _ := base.(map[string]any)
	if object = maps.Clone(object); object == nil {
		object = map[string]any{}
	}
	for _, update := range updates {
		fields, _ := update.(map[string]any)
		maps.Copy(object, fields)
	}
	return object
}

func (s *slot) appendAll(base *slot, updates []any, keep int) {
	buffer, free := base.buffer, base.free
	if free == nil || *free != cap(buffer)-len(buffer) {
		array, _ := base.value.([]any)
		buffer, free = slices.Clip(array), nil
	}
	for _, update := range updates {
		items, _ := update.([]any)
		if len(items) > cap(buffer)-len(buffer) {
			free = nil // append moves to a new array
		}
		buffer = append(buffer, items...)
		if keep > 0 && len(buffer) > keep {
			buffer = buffer[len(buffer)-keep:]
		}
	}
	if buffer == nil {
		buffer = []any{}
	}
	if free == nil {
		free = new(int)
	}
	*free = cap(buffer) - len(buffer)
	s.value, s.buffer, s.free = slices.Clip(buffer), buffer, free
}

// exactSum adds as expressions do, which keep the digits of a long number or fail.
var exactSum = sync.OnceValue(func() *expression.Expr {
	sum, _ := expression.Parse("current + update")
	return sum
})

func (k *Key) add(a, b any) (any, error) {
	if x, ok := a.(int); ok {
		if y, ok := b.(int); ok {
			sum := x + y
			if (sum > x) != (y > 0) {
				return nil, errors.New("the sum does not fit in 64 bits")
			}
			return sum, nil
		}
	}
	x, okA := jsonvalue.Float(a)
	y, okB := jsonvalue.Float(b)
	if !okA || !okB {
		return nil, fmt.Errorf("cannot add %s to %s", jsonvalue.Describe(b), jsonvalue.Describe(a))
	}
	if k.Semantics >= expression.Semantics2 && max(math.Abs(x), math.Abs(y)) >= 1<<53 {
		return exactSum().Under(k.Semantics).Eval(reducerScope{a, b})
	}
	return jsonvalue.From(x + y)
}

func (k *Key) compare(a, b any) (int, error) {
	switch x := a.(type) {
	case string:
		if y, ok := b.(string); ok {
			return k.compareText(x, y)
		}
	case int:
		if y, ok := b.(int); ok {
			return cmp.Compare(x, y), nil
		}
	}
	x, okA := jsonvalue.Float(a)
	y, okB := jsonvalue.Float(b)
	if !okA || !okB {
		return 0, fmt.Errorf("cannot compare %s with %s", jsonvalue.Describe(a), jsonvalue.Describe(b))
	}
	if k.Semantics < expression.Semantics2 {
		return cmp.Compare(x, y), nil
	}
	order, _ := jsonvalue.Compare(a, b)
	return order, nil
}

var dateOfUpdate = sync.OnceValue(func() *expression.Expr {
	date, _ := expression.Parse("date(update)")
	return date
})

// compareText orders two timestamps by their instants, and other text by its characters.
// A timestamp in an unknown zone has no order, and gives the error that `date` gives.
func (k *Key) compareText(a, b string) (int, error) {
	if k.Semantics < expression.Semantics2 {
		return cmp.Compare(a, b), nil
	}
	x, okA := expression.ParseMoment(a)
	y, okB := expression.ParseMoment(b)
	if okA && okB {
		return x.Compare(y), nil
	}
	for _, text := range []string{a, b} {
		if expression.HasUnknownZone(text) {
			_, err := dateOfUpdate().Under(k.Semantics).Eval(reducerScope{update: text})
			return 0, err
		}
	}
	return cmp.Compare(a, b), nil
}

type reducerScope struct{ current, update any }

func (s reducerScope) State(string) any { return nil }

func (s reducerScope) Value(name string) any {
	switch name {
	case "current":
		return s.current
	case "update":
		return s.update
	}
	return nil
}
