package sched

// A memo has every request and result of a run, and these may be far more than the
// run ever held at once: think of a loop over 200 large pages. So a machine that can
// read its journal keeps only the first few large results. Of each later one it keeps
// the number of its event, and reads that again when a repair reuses it. Of a large
// request it keeps a digest, since requests are only compared.

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// Each of these is a [weight].
const (
	largeValue  = 4 << 10
	keptResults = 2 << 20
	// reusedPerStep ends a step, whose events are all in memory and become one record.
	// Journals depend on where steps end: neither this nor weight can change.
	reusedPerStep = 1 << 20
)

// shelf is where a machine has put results away.
type shelf struct {
	read func(seq int64) (*event.Event, *event.Error) // nil if it keeps them all
	kept int
	err  *event.Error
}

// ReadError says that the journal could not be read again. The machine's steps are
// then wrong, and must not be recorded.
func (m *Machine) ReadError() *event.Error { return m.shelf.err }

// weight is about the bytes of memory that a value takes.
func weight(value any) int {
	total := 16
	switch v := value.(type) {
	case string:
		total += len(v)
	case []any:
		for _, item := range v {
			total += weight(item)
		}
	case map[string]any:
		total += 256
		for name, field := range v { // any order gives the same sum
			total += 32 + len(name) + weight(field)
		}
	}
	return total
}

// recordAttempt is record for an outcome that the event numbered seq has.
func (c *callRecall) recordAttempt(m *Machine, o outcome, seq int64) outcome {
	if o = c.record(o); c == nil || o.fault != nil {
		return o
	}
	c.weight = weight(o.result)
	// With `undoes`, a result may be wanted again before its event is committed.
	if m.shelf.read == nil || c.weight < largeValue || (m.replay == nil && m.program.undoes) {
		return o
	}
	if m.shelf.kept += c.weight; m.shelf.kept > keptResults {
		c.outcome.result, c.shelved = nil, seq
	}
	return o
}

// endWithReused reads a result only when its turn has come, so that one of a
// `foreach` is let go of before the next is read.
func (c *call) endWithReused(m *Machine, o outcome) {
	weight, shelved := c.past.weight, c.past.shelved
	m.enqueue(c.frame(), taskFunc(func(m *Machine) {
		m.reused += weight
		if shelved != 0 && m.shelf.err == nil {
			var e *event.Event
			if e, m.shelf.err = m.shelf.read(shelved); e != nil {
				o.result = e.Result
			}
		}
		c.end(m, o)
	}))
}

// stepIsFull is false in the first release's runs, and in a replay whose step goes on.
func (m *Machine) stepIsFull() bool {
	return m.reused > reusedPerStep && m.program.semantics >= expression.Semantics2 &&
		(m.replay == nil || len(m.out.Events) == len(m.replay.step))
}

// toCompare gives a request that equals another's just if the two requests are equal.
func (s *shelf) toCompare(request expression.Prepared) expression.Prepared {
	if s.read != nil && weight(request.Value) >= largeValue {
		digest := sha256.New()
		spell(digest, request.Value)
		request.Value = [sha256.Size]byte(digest.Sum(nil))
	}
	return request
}

// spell writes the same text for two values just if [jsonvalue.Equal] holds. JSON
// would not do, since it has two ways to write 1e21.
func spell(w io.Writer, value any) {
	switch v := value.(type) {
	case string:
		fmt.Fprintf(w, "s%d:%s", len(v), v)
	case []any:
		fmt.Fprintf(w, "a%d:", len(v))
		for _, item := range v {
			spell(w, item)
		}
	case map[string]any:
		fmt.Fprintf(w, "o%d:", len(v))
		for _, name := range slices.Sorted(maps.Keys(v)) {
			spell(w, name)
			spell(w, v[name])
		}
	case float64:
		fmt.Fprintf(w, "%s;", strconv.FormatFloat(v, 'f', -1, 64))
	default:
		fmt.Fprintf(w, "%s;", jsonvalue.Text(v))
	}
}
