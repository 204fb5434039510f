package values

import (
	"fmt"
	"maps"
	"math"
	"slices"
)

// A value is what an expression gives: in each case's runs, that case's symbol.
// The cases do not overlap. In a run that none of them covers, the expression
// has failed, or that run cannot happen.
type value []choice

type choice struct {
	when formula
	*symbol
}

type kind uint8

const (
	kindUnknown kind = iota // it has no schema, and is blamed for nothing
	kindNil
	kindBoolean
	kindNumber
	kindString
	kindArray
	kindObject
	kindTime // a date, a duration or a zone
)

// A symbol is one value of one kind: a constant, or an unknown with a name of its own.
type symbol struct {
	id       int32
	kind     kind
	fixed    bool
	constant any

	absence *absence // of a nil
	number           // of a number that is not fixed
	text    *text    // of a string that is not fixed
	parts   []part   // of an array
	object  *object

	// For a symbol that a schema describes: that schema, and the unknown that it is a view of.
	form   *form
	origin *symbol
}

// An absence says why a value is nil.
type absence struct {
	why string
	// quiet says that nothing speaks for this nil, and nothing against it.
	quiet bool
	unset string // the state key that was never written, if that is the cause
	// setBy is, for the status of a failure, the code with which its node does give one.
	setBy string
}

func (a *absence) cause() string {
	if a.unset != "" {
		return "nothing has written " + quote(a.unset) + " yet"
	}
	return a.why
}

// A world makes symbols and values. The same question about the same symbols
// always gets the same answer, which is how two conditions come to be related.
type world struct {
	*logic
	symbols   int32
	constants map[any]value
	nils      map[absence]value
	memo      map[question]value
	lines     map[question]variable
	streams   map[question]*stream
	fitting   map[[2]*form]bool
	testing   bool // see itemOf
}

type question struct {
	topic, detail string
	about         [3]int32
}

func newWorld(budget int) *world {
	return &world{
		logic: newLogic(budget), constants: map[any]value{}, nils: map[absence]value{}, memo: map[question]value{},
		lines: map[question]variable{}, streams: map[question]*stream{}, fitting: map[[2]*form]bool{},
	}
}

func ask(topic string, about ...*symbol) question {
	q := question{topic: topic}
	for i, s := range about {
		if i < len(q.about) {
			q.about[i] = s.id
		} else {
			q.detail += fmt.Sprint(" ", s.id)
		}
	}
	return q
}

func (w *world) remember(q question, answer func() value) value {
	v, known := w.memo[q]
	if !known {
		v = answer()
		w.memo[q] = v
	}
	return v
}

// line is the variable that answers a question.
func (w *world) line(q question, d domain) variable {
	v, known := w.lines[q]
	if !known {
		v = w.newVariable(d)
		w.lines[q] = v
	}
	return v
}

func (w *world) bit(q question) formula { return w.atLeast(w.line(q, domain{high: 1, whole: true}), 1) }

func (w *world) newSymbol(k kind) *symbol {
	w.spend(2)
	w.symbols++
	return &symbol{id: w.symbols, kind: k}
}

func only(s *symbol) value { return value{{always, s}} }

func (w *world) unknown() value { return only(w.newSymbol(kindUnknown)) }

// opaque is a value of which only the kind is known.
func (w *world) opaque(q question, k kind) value {
	return w.remember(q, func() value {
		switch k {
		case kindBoolean:
			bit := w.bit(q)
			return w.boolean(bit, w.not(bit))
		case kindNumber:
			return only(w.estimate(math.Inf(-1), math.Inf(1), w.newBit()))
		case kindString:
			return only(w.newText(0, math.Inf(1)))
		case kindArray:
			return only(w.newArray(w.partsOf(w.newSymbol(kindUnknown))))
		case kindObject:
			return only(w.bareObject(w.newSymbol(kindUnknown)))
		}
		return only(w.newSymbol(k))
	})
}

func (w *world) absent(a absence) value {
	if w.nils[a] == nil {
		s := w.newSymbol(kindNil)
		s.fixed, s.absence = true, &a
		w.nils[a] = only(s)
	}
	return w.nils[a]
}

func (w *world) nilBecause(why string) value { return w.absent(absence{why: why}) }

func (w *world) quietNil() value { return w.absent(absence{quiet: true}) }

// literal is the value of some JSON, or of a date, a duration or a zone.
func (w *world) literal(json any) value {
	k := kindTime
	switch json := json.(type) {
	case nil:
		return w.nilBecause("")
	case []any:
		parts := make([]part, len(json))
		for i, item := range json {
			parts[i] = part{when: always, one: w.literal(item)}
		}
		return only(w.newArray(parts))
	case map[string]any:
		fields := make(map[string]value, len(json))
		for _, name := range slices.Sorted(maps.Keys(json)) {
			fields[name] = w.literal(json[name])
		}
		return only(w.literalObject(fields))
	case bool:
		k = kindBoolean
	case int, float64, wideNumber:
		k = kindNumber
	case string:
		k = kindString
	}
	v := w.constants[json]
	if v == nil {
		v = only(w.newSymbol(k))
		v[0].fixed, v[0].constant, w.constants[json] = true, json, v
	}
	return v
}

func (w *world) fixed(json any) *symbol { return w.literal(json)[0].symbol }

// concrete returns the JSON of a symbol that is the same in every run, and not large.
func concrete(s *symbol) (json any, ok bool) {
	room := 200
	var build func(v value) any
	build = func(v value) any {
		if room--; len(v) != 1 || room < 0 {
			room = -1
			return nil
		}
		switch s := v[0]; {
		case s.kind == kindArray:
			items := make([]any, 0, len(s.parts))
			for _, p := range s.parts {
				if p.when != always {
					room = -1
				}
				items = append(items, build(p.one))
			}
			return items
		case s.kind == kindObject && s.object.fields != nil:
			fields := map[string]any{}
			for name, field := range s.object.fields {
				fields[name] = build(field)
			}
			return fields
		case !s.fixed:
			room = -1
		}
		return v[0].constant
	}
	if s.fixed || s.kind != kindArray && s.kind != kindObject {
		return s.constant, s.fixed
	}
	json = build(only(s))
	return json, room >= 0
}

func (w *world) boolean(yes, no formula) value {
	return w.add(w.add(make(value, 0, 2), yes, w.literal(true)), no, w.literal(false))
}

// add puts v, in the runs of when, into a value that is being built.
func (w *world) add(to value, when formula, v value) value {
	if when == never {
		return to
	}
	w.spend(len(v) * (1 + len(to)/16))
	for _, c := range v {
		if c.when = w.and(when, c.when); c.when == never {
			continue
		}
		if i := slices.IndexFunc(to, func(other choice) bool { return other.symbol == c.symbol }); i >= 0 {
			to[i].when = w.or(to[i].when, c.when)
		} else {
			to = append(to, c)
		}
	}
	if len(to) > maxChoices {
		return w.collapse(to)
	}
	return to
}

func (w *world) restrict(v value, when formula) value {
	if when == always {
		return v
	}
	return w.add(nil, when, v)
}

// either is a in the runs of when, and b in the others.
func (w *world) either(when formula, a, b value) value {
	switch when {
	case always:
		return a
	case never:
		return b
	}
	return w.add(w.add(nil, when, a), w.not(when), b)
}

// each replaces every symbol of a value with what change makes of it.
func (w *world) each(v value, change func(*symbol) value) value {
	if len(v) == 1 {
		return w.restrict(change(v[0].symbol), v[0].when)
	}
	var result value
	for _, c := range v {
		result = w.add(result, c.when, change(c.symbol))
	}
	return result
}

// combine calls join for each way in which the symbols of some values can come together.
func (w *world) combine(values []value, join func(when formula, symbols []*symbol) value) value {
	const mostWays = 512
	ways := 1
	for i, v := range values {
		if ways*len(v) > mostWays {
			values[i] = w.collapse(v)
		}
		ways *= len(values[i])
	}
	var result value
	symbols := make([]*symbol, len(values))
	var pick func(i int, when formula)
	pick = func(i int, when formula) {
		switch {
		case when == never:
		case i < len(values):
			for _, c := range values[i] {
				symbols[i] = c.symbol
				pick(i+1, w.and(when, c.when))
			}
		case ways == 1:
			result = w.restrict(join(when, symbols), when)
		default:
			result = w.add(result, when, join(when, symbols))
		}
	}
	pick(0, always)
	return result
}

// where gives the runs in which a value's symbol passes a test.
func (w *world) where(v value, passes func(*symbol) formula) formula {
	runs := never
	for _, c := range v {
		runs = w.or(runs, w.and(c.when, passes(c.symbol)))
	}
	return runs
}

// defined gives the runs in which there is a value at all.
func (w *world) defined(v value) formula {
	return w.where(v, func(*symbol) formula { return always })
}

func truly(holds bool) formula {
	if holds {
		return always
	}
	return never
}

// maxChoices is how many cases a value keeps apart.
const maxChoices = 64

// collapse leaves a few symbols for each kind. Nil, booleans and zero stay
// apart, since so much depends on them.
func (w *world) collapse(v value) value {
	var kept value
	var groups [kindTime + 1]value
	for _, c := range v {
		if c.kind == kindBoolean || c.constant == 0 {
			kept = append(kept, c)
		} else {
			groups[c.kind] = append(groups[c.kind], c)
		}
	}
	for k, group := range groups {
		if len(group) < 2 {
			kept = append(kept, group...)
			continue
		}
		var s *symbol
		switch kind(k) {
		case kindNil:
			s = w.quietNil()[0].symbol
		case kindNumber:
			s = w.anyNumber(group)
		case kindString:
			s = w.newText(0, math.Inf(1))
			s.text.vouched = true
		case kindArray:
			s = w.newArray(w.allParts(group))
		case kindObject:
			s = w.anyObject(group)
		default:
			s = w.newSymbol(kind(k))
		}
		kept = append(kept, choice{w.defined(group), s})
	}
	return kept
}
