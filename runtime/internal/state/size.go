package state

import (
	"fmt"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
)

// MaxSize bounds a graph's state, so that one run that grows without end fails
// before it takes its process down. Runs of the first semantics have no bound.
const MaxSize = 256 << 20

// MaxWrite bounds one value that is written. Recording it takes many times its size.
const MaxWrite = 64 << 20

// These end a sentence about what passes a bound.
var (
	ErrTooLarge      = fmt.Errorf("larger than the %d MiB that a graph's state may have", MaxSize>>20)
	ErrWriteTooLarge = fmt.Errorf("larger than the %d MiB that one write may have", MaxWrite>>20)
)

// Size counts a value's text, and a few bytes for each value in it. A part that
// stands in it twice counts twice, as in its JSON, though memory has it once. So
// the count may be far above memory, and it stops once it has passed room.
// A replay counts again, so a change to this or to the bounds needs new semantics.
func Size(value any, room int) int {
	size := 8
	switch v := value.(type) {
	case string:
		size += len(v)
	case []any:
		size = 24
		for i := 0; i < len(v) && size <= room; i++ {
			size += Size(v[i], room-size)
		}
	case map[string]any:
		size = 48
		for name, field := range v {
			if size += len(name) + Size(field, room-size); size > room {
				break
			}
		}
	}
	return size
}

// sizeAfter bounds from above the size of what a write has made of a key.
// It looks at the whole value only where a reducer may have built anything.
func (k *Key) sizeAfter(write Write, current, reduced *slot) int {
	switch {
	case current == nil || k.Semantics < expression.Semantics2:
		return write.Size
	case k.Reducer == plan.Custom:
		return Size(reduced.value, MaxSize)
	case k.Reducer == plan.Append || k.Reducer == plan.Merge:
		return current.size + write.Size
	case k.Reducer == plan.Min || k.Reducer == plan.Max:
		return max(current.size, write.Size)
	}
	return write.Size
}

// put replaces a key's slot, which may be nil.
func (v Values) put(key int, s *slot) Values {
	if old := v.table.get(key); old != nil {
		v.size -= old.size
	}
	if s != nil {
		v.size += s.size
	}
	v.table = v.table.with(key, s)
	return v
}

// measured replaces the bounds by true sizes. They are too high where a `merge`
// has replaced fields, or `keep` has dropped items.
func (v Values) measured() Values {
	for i := builtInKeys; i < len(v.layout.keys); i++ {
		if key, s := &v.layout.keys[i], v.table.get(i); s != nil && (key.Reducer == plan.Merge || key.Keep > 0) {
			value := key.read(s)
			v = v.put(i, &slot{value: value, writer: s.writer, size: Size(value, MaxSize)})
		}
	}
	return v
}
