package expression

import (
	"cmp"
	"encoding/json"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// loop evaluates a function that takes a predicate.
func (m *machine) loop(t *term) any {
	array := m.expect(t.args[0], kindArray, t.name).([]any)
	var third any
	if len(t.args) > 2 {
		third = m.expect(t.args[2], t.signature.param(2), t.name)
	}
	item, index, acc, reducing := m.item, m.index, m.acc, m.reducing
	result := m.iterate(t, array, third)
	m.item, m.index, m.acc, m.reducing = item, index, acc, reducing
	return result
}

// apply evaluates the predicate for one item. Without one, it gives the item.
func (m *machine) apply(t *term, array []any, i int) any {
	if len(t.args) < 2 {
		m.step(2)
		return m.requireItem(t, array[i], t.signature.param(1))
	}
	m.step(1 + int(t.args[1].size))
	m.item, m.index = array[i], i
	return m.expect(t.args[1], t.signature.param(1), t.name)
}

func (m *machine) requireItem(t *term, item any, want kinds) any {
	if got := kindOf(item); got&want == 0 {
		m.failf("`%s` needs each item to be %s, but one is %s", t.name, want, got)
	}
	return item
}

func (m *machine) iterate(t *term, array []any, third any) any {
	// find returns the index of the first item with that outcome, or -1.
	find := func(from, by int, outcome bool) int {
		for i := from; i >= 0 && i < len(array); i += by {
			if m.apply(t, array, i).(bool) == outcome {
				return i
			}
		}
		return -1
	}
	switch t.name {
	case "all":
		return find(0, 1, false) < 0
	case "any":
		return find(0, 1, true) >= 0
	case "none":
		return find(0, 1, true) < 0
	case "one":
		first := find(0, 1, true)
		return first >= 0 && find(first+1, 1, true) < 0
	case "find", "findIndex", "findLast", "findLastIndex":
		from, by := 0, 1
		if strings.Contains(t.name, "Last") {
			from, by = len(array)-1, -1
		}
		switch i := find(from, by, true); {
		case i < 0:
			return nil
		case strings.HasSuffix(t.name, "Index"):
			return i
		default:
			return array[i]
		}
	case "count":
		count := 0
		for i := find(0, 1, true); i >= 0; i = find(i+1, 1, true) {
			count++
		}
		return count
	case "filter":
		kept := []any{}
		for i := find(0, 1, true); i >= 0; i = find(i+1, 1, true) {
			kept = m.push(kept, array[i])
		}
		return kept
	case "sum":
		var total any = 0
		for i := range array {
			total = m.arithmetic(t, "+", total, m.apply(t, array, i))
		}
		return total
	case "reduce":
		return m.reduce(t, array, third)
	}
	values := m.newArray(len(array))
	for i := range array {
		values = append(values, m.apply(t, array, i))
	}
	switch t.name {
	case "sortBy":
		return m.sortBy(t, array, values, third)
	case "groupBy":
		groups := map[string]any{}
		for i, value := range values {
			key := m.key(value)
			group, seen := groups[key].([]any)
			if !seen {
				m.allocate(1, bytesPerField)
			}
			m.step(8)
			groups[key] = m.push(group, array[i])
		}
		return groups
	}
	m.built = true
	return values
}

// push appends to an array that this evaluation made.
func (m *machine) push(array []any, item any) []any {
	m.allocate(1, bytesPerItem)
	m.step(2)
	return append(array, item)
}

func (m *machine) reduce(t *term, array []any, acc any) any {
	from := 0
	if len(t.args) < 3 {
		if len(array) == 0 {
			m.failf("`reduce` needs an initial value, since %s is empty", m.quote(t.args[0]))
		}
		acc, from = array[0], 1
	}
	for i := from; i < len(array); i++ {
		m.acc, m.reducing = acc, true
		acc = m.apply(t, array, i)
	}
	return acc
}

// sortBy orders items by their keys. Equal ones stay in their order.
func (m *machine) sortBy(t *term, items, keys []any, order any) []any {
	direction := 1
	if order == "desc" {
		direction = -1
	} else if order != nil && order != "asc" {
		m.fail(badOrder, "")
	}
	sorted := m.newArray(len(items))
	positions := make([]int, len(items))
	for i := range positions {
		positions[i] = i
		m.requireItem(t, keys[i], kindOrdered)
	}
	slices.SortFunc(positions, func(i, j int) int {
		m.step(1)
		order, ok := m.compare(keys[i], keys[j])
		if !ok {
			m.failf("`%s` cannot compare %s with %s", t.name, kindOf(keys[i]), kindOf(keys[j]))
		}
		return cmp.Or(direction*order, i-j)
	})
	for _, i := range positions {
		sorted = append(sorted, items[i])
	}
	return sorted
}

func (m *machine) sortedKeys(object map[string]any) []string {
	m.step(4 + len(object)*(2+bits.Len(uint(len(object)))))
	keys := make([]string, 0, len(object))
	for key := range object {
		m.scan(key)
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

func (m *machine) collectionFunction(t *term, args []any) any {
	array, _ := args[0].([]any)
	var second any
	if len(args) > 1 {
		second = args[1]
	}
	switch t.name {
	case "first":
		return m.get(args[0], 0)
	case "last":
		return m.get(args[0], -1)
	case "get":
		return m.get(args[0], second)
	case "take":
		count := min(m.notNegative(t, second), len(array))
		return array[:count:count]
	case "reverse":
		reversed := append(m.newArray(len(array)), array...)
		slices.Reverse(reversed)
		return reversed
	case "sort":
		return m.sortBy(t, array, array, second)
	case "uniq":
		return m.uniq(array)
	case "concat":
		length := 0
		for _, arg := range args {
			length += len(arg.([]any))
		}
		joined := m.newArray(length)
		for _, arg := range args {
			joined = append(joined, arg.([]any)...)
		}
		return joined
	case "flatten":
		return m.flatten([]any{}, array, 0)
	case "join":
		separator, _ := second.(string)
		m.step(2 * len(array))
		for _, item := range array {
			m.allocate(len(m.requireItem(t, item, kindString).(string))+len(separator), 1)
		}
		return m.library(t, args)
	}
	return m.objectFunction(t, args)
}

func (m *machine) objectFunction(t *term, args []any) any {
	switch t.name {
	case "fromPairs":
		object := m.newObject(len(args[0].([]any)))
		for _, item := range args[0].([]any) {
			pair, _ := item.([]any)
			if len(pair) != 2 || kindOf(pair[0])&kindKey == 0 {
				m.failf("`fromPairs` needs each item to be a [key, value] pair")
			}
			object[m.key(pair[0])] = pair[1]
		}
		return object
	case "merge":
		size := 0
		for _, arg := range args {
			size += len(arg.(map[string]any))
		}
		object := m.newObject(size)
		for _, arg := range args {
			maps.Copy(object, arg.(map[string]any))
		}
		return object
	}
	object := args[0].(map[string]any)
	array := m.newArray(len(object))
	for _, key := range m.sortedKeys(object) {
		switch t.name {
		case "keys":
			array = append(array, key)
		case "values":
			array = append(array, object[key])
		default:
			array = append(array, append(m.newArray(2), key, object[key]))
		}
	}
	return array
}

func (m *machine) get(collection, key any) any {
	if object, ok := collection.(map[string]any); ok {
		return object[m.key(key)]
	}
	array, _ := collection.([]any)
	if index, ok := key.(int); ok && index < len(array) && index >= -len(array) {
		return array[(index+len(array))%len(array)]
	}
	return nil
}

func (m *machine) flatten(flat, array []any, depth int) []any {
	for _, item := range array {
		m.step(1)
		if inner, ok := item.([]any); ok {
			flat = m.flatten(flat, inner, m.descend(depth))
		} else {
			flat = m.push(flat, item)
		}
	}
	return flat
}

func (m *machine) uniq(array []any) []any {
	type encoded string
	seen, kept := map[any]bool{}, []any{}
	for _, item := range array {
		key := item
		switch v := item.(type) {
		case string:
			m.scan(v)
		case json.Number:
			m.step(digitSteps(v))
			key = wideKey(v)
		case time.Time:
			key = v.UTC()
		case []any, map[string]any, *time.Location:
			key = encoded(m.toText(item))
		}
		m.step(10)
		if !seen[key] {
			m.allocate(1, bytesPerField)
			seen[key], kept = true, m.push(kept, item)
		}
	}
	return kept
}

// average evaluates mean or median. Of no numbers at all it is 0, as in expr.
func (m *machine) average(t *term, args []any) any {
	numbers := m.flatten(nil, args, 0)
	for _, number := range numbers {
		m.requireItem(t, number, kindNumber)
	}
	m.step(len(numbers) * bits.Len(uint(len(numbers))))
	if m.semantics >= Semantics2 && slices.ContainsFunc(numbers, isLong) {
		return m.exactAverage(t, numbers)
	}
	for i, number := range numbers {
		if _, unknownToExpr := number.(json.Number); unknownToExpr {
			m.step(digitSteps(number))
			numbers[i], _ = jsonvalue.Float(number)
		}
	}
	return m.finite(t, m.library(t, numbers).(float64))
}

// extreme evaluates min or max. It gives the item as it was written, the first
// of equal ones, and nil of none at all.
func (m *machine) extreme(t *term, args []any) any {
	want := kindOrdered
	if m.semantics < Semantics2 {
		want = kindNumber
	}
	var best, bestKey any
	for _, item := range m.flatten(nil, args, 0) {
		key := m.requireItem(t, item, want)
		if text, ok := item.(string); ok {
			key = m.timestamp(t, text)
		}
		order, ok := m.compare(key, bestKey)
		if !ok && best != nil {
			m.failf("`%s` cannot compare %s with %s", t.name, kindOf(best), kindOf(item))
		}
		if best == nil || order != 0 && (order < 0) == (t.name == "min") {
			best, bestKey = item, key
		}
	}
	return best
}
