package values

import (
	"math"
	"slices"
	"strconv"
)

// An array is a row of parts. Each is there in some runs, and is either one item
// or a stream of them. After `[a]` and, on one branch, `inputs.rows` have been
// appended to a key, it has the parts "a, always" and "the rows, on that branch".
type part struct {
	when formula
	one  value
	many *stream
}

// A stream is any number of items that are alike.
type stream struct {
	id     int32
	length value
	// item makes one item. Two with different tags have nothing to do with each other.
	item     func(tag string) value
	untyped  bool
	filtered bool
	tests    []streamTest
}

// A streamTest remembers a filter of a stream. In the runs in which that found
// nothing, no item passes it. So `all(rows, .id != nil)` guards `first(rows).id`.
type streamTest struct {
	found  formula
	passes func(item value) formula
	// key is what passes gives for the typical item of predicates at this depth.
	key   formula
	depth int
}

const (
	maxParts = 32
	maxTests = 8
)

func tagOf(tag string, id int32) string { return tag + "/" + strconv.Itoa(int(id)) }

func (w *world) newStream(length value, item func(tag string) value) *stream {
	return &stream{id: w.newSymbol(kindArray).id, length: length, item: item}
}

func (w *world) newArray(parts []part) *symbol {
	s := w.newSymbol(kindArray)
	if s.parts = parts; len(parts) > maxParts {
		recent := len(parts) - maxParts/4
		s.parts = append([]part{{when: always, many: w.blend(parts[:recent])}}, parts[recent:]...)
	}
	return s
}

func (w *world) arrayOf(s *stream) value { return only(w.newArray([]part{{when: always, many: s}})) }

// blend makes one stream of parts, and so forgets their order.
func (w *world) blend(parts []part) *stream {
	blended := w.newStream(w.lengthOf(parts), nil)
	blended.item = func(tag string) value { return w.anyItem(parts, tagOf(tag, blended.id)) }
	blended.untyped = slices.ContainsFunc(parts, func(p part) bool { return p.many != nil && p.many.untyped })
	return blended
}

// partsOf views anything else as the array that it may be.
func (w *world) partsOf(s *symbol) []part {
	switch s.kind {
	case kindArray:
		return s.parts
	case kindNil:
		return nil
	}
	return w.remember(ask("items", s), func() value {
		items := w.newStream(w.length(s), func(tag string) value { return only(w.inside(s, "item", tag)) })
		items.untyped = true
		return w.arrayOf(items)
	})[0].parts
}

// inside is the unknown at some place in another.
func (w *world) inside(s *symbol, topic, detail string) *symbol {
	return w.opaque(question{topic, detail, [3]int32{s.id}}, kindUnknown)[0].symbol
}

// allParts lays the cases of a value end to end, as only one of them is there in any run.
func (w *world) allParts(v value) []part {
	if len(v) == 1 && v[0].when == always {
		return w.partsOf(v[0].symbol)
	}
	var parts []part
	for _, c := range v {
		for _, p := range w.partsOf(c.symbol) {
			if p.when = w.and(p.when, c.when); p.when != never {
				parts = append(parts, p)
			}
		}
	}
	return parts
}

// filled gives the runs in which a part has an item.
func (w *world) filled(p part) formula {
	if p.many == nil {
		return p.when
	}
	return w.and(p.when, w.positive(p.many.length))
}

func (w *world) nonEmpty(parts []part) formula {
	runs := never
	for _, p := range parts {
		runs = w.or(runs, w.filled(p))
	}
	return runs
}

func (w *world) lengthOf(parts []part) value {
	total := w.literal(0)
	for _, p := range parts {
		length := w.literal(1)
		if p.many != nil {
			length = p.many.length
		}
		total = w.sum(total, w.either(p.when, length, w.literal(0)))
	}
	return total
}

func (w *world) plainItem(s *stream, tag string) value {
	return w.remember(question{"item of", tag, [3]int32{s.id}}, func() value { return s.item(tag) })
}

// itemOf is an item of a stream, in the runs that agree with the filters of that stream.
func (w *world) itemOf(s *stream, tag string) value {
	item := w.plainItem(s, tag)
	if w.testing { // a filter that looks into its own stream
		return item
	}
	w.testing = true
	agrees := always
	for _, test := range s.tests {
		agrees = w.minus(agrees, w.minus(test.passes(item), test.found))
	}
	w.testing = false
	return w.restrict(item, agrees)
}

func (w *world) itemIn(p part, tag string) value {
	if p.many == nil {
		return p.one
	}
	return w.itemOf(p.many, tag)
}

// anyItem is an item of any part that has one.
func (w *world) anyItem(parts []part, tag string) value {
	if len(parts) == 0 {
		return nil
	}
	pick := w.line(question{topic: "part", detail: tag}, domain{high: float64(len(parts) - 1), whole: true})
	var item value
	for i, p := range parts {
		item = w.add(item, w.and(w.equals(pick, float64(i)), w.filled(p)), w.itemIn(p, tag))
	}
	return item
}

// at is the item at an index, in the runs in which there is one, and those runs.
func (w *world) at(array, index *symbol) (item value, exists formula) {
	parts := w.partsOf(array)
	position, isFixed := index.constant.(int)
	if !isFixed {
		length, _ := w.rangeOf(w.length(array))
		_, highest := w.bounds(index)
		exists = w.nonEmpty(parts)
		if highest >= length {
			exists = w.and(exists, w.bit(ask("has index", array, index)))
		}
		return w.restrict(w.anyItem(parts, tagOf(tagOf("at", array.id), index.id)), exists), exists
	}
	tag := strconv.Itoa(position)
	if position < 0 {
		parts, position = slices.Clone(parts), -position-1
		slices.Reverse(parts)
	}
	for len(parts) > 0 && position > 0 && parts[0].when == always && parts[0].many == nil {
		parts, position = parts[1:], position-1
	}
	if position > 0 {
		exists = w.where(w.lengthOf(parts), func(s *symbol) formula { return w.reaches(s, float64(position), true) })
		return w.restrict(w.anyItem(parts, tagOf(tag, array.id)), exists), exists
	}
	for _, p := range parts {
		if here := w.minus(w.filled(p), exists); here != never {
			item, exists = w.add(item, here, w.itemIn(p, tag)), w.or(exists, here)
		}
	}
	return item, exists
}

// mapped changes each item, and keeps their number.
func (w *world) mapped(parts []part, change func(item value, tag string) value) []part {
	changed := make([]part, len(parts))
	for i, p := range parts {
		if changed[i].when = p.when; p.many == nil {
			changed[i].one = change(p.one, "")
			continue
		}
		changed[i].many = w.newStream(p.many.length, func(tag string) value { return change(w.itemOf(p.many, tag), tag) })
		changed[i].many.untyped, changed[i].many.filtered = p.many.untyped, p.many.filtered
	}
	return changed
}

// filteredStream is the items of a stream that pass a test. The key is what the test
// gives for one item, so two filters that mean the same are the same stream.
func (w *world) filteredStream(from *stream, key formula, depth int, passes func(item value) formula) *stream {
	q := question{topic: "filter", about: [3]int32{from.id, int32(key)}}
	if w.streams[q] == nil {
		_, most := w.rangeOf(from.length)
		// If the first item passes, something is left. So `all` of an array that has items implies `any`.
		must, may := passes(w.plainItem(from, "0")), w.positive(from.length)
		// Likewise if a narrower filter has left something, and nothing is if a wider one has not.
		for _, earlier := range from.tests {
			if earlier.depth == depth && w.within(earlier.key, key) {
				must = w.or(must, earlier.found)
			} else if earlier.depth == depth && w.within(key, earlier.key) {
				may = w.and(may, earlier.found)
			}
		}
		count := only(w.newCount(0, most))
		count = w.either(w.minus(must, w.positive(count)), w.literal(1), count)
		length := w.either(may, count, w.literal(0))
		kept := w.newStream(length, nil)
		kept.item = func(tag string) value {
			item := w.itemOf(from, tagOf(tag, kept.id))
			return w.restrict(item, passes(item))
		}
		kept.filtered, w.streams[q] = true, kept
		if len(from.tests) < maxTests {
			from.tests = append(from.tests, streamTest{w.positive(length), passes, key, depth})
		}
	}
	return w.streams[q]
}

// sample is an array of the same items in another order, and with another length if that is not nil.
func (w *world) sample(q question, array *symbol, length func(whole value) value) value {
	return w.remember(q, func() value {
		blended := w.blend(w.partsOf(array))
		if length != nil {
			blended.length = length(blended.length)
		}
		return w.arrayOf(blended)
	})
}

// someOf is the length of a selection that keeps at least so many items of an array that has any.
func (w *world) someOf(least float64) func(value) value {
	return func(whole value) value {
		_, most := w.rangeOf(whole)
		return w.either(w.positive(whole), only(w.newCount(least, math.Max(least, most))), w.literal(0))
	}
}
