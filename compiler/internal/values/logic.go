package values

import "math"

// A formula is a set of runs: those in which some tests of numeric variables
// come out a certain way. It is kept as a reduced, ordered decision diagram, so two
// formulas are the same set exactly if they are the same number.
//
// Each test asks whether a variable is below a cut. `1 <= x < 5 and y < 0` is
//
//	y < 0 ? (x < 1 ? never : (x < 5 ? always : never)) : never
//
// The newest variable is tested first, so that adding to a long path costs little.
// The cuts of one variable follow each other in rising order.
type formula int32

const (
	never formula = iota
	always
)

// A variable is an index in logic.variables.
type variable int32

// guessed is a bit that is set in the runs that the analysis only assumes may
// exist. They keep a route from being called dead, but show no fault. It is
// tested before all others.
const guessed variable = 0

type domain struct {
	low, high float64
	whole     bool
	// vague says that some of what was known of it has been dropped.
	vague bool
}

type test struct {
	cut          float64
	variable     variable
	below, above formula
}

type operation uint8

const (
	opAnd operation = iota + 1
	opOr
	opMinus
)

type cached struct {
	a, b, result formula
	op           operation
}

type logic struct {
	variables []domain
	tests     []test
	heights   []int32   // by formula: its longest chain of tests
	unique    []formula // a hash table of the tests, which is several times faster here than a map
	cache     []cached
	marks     []int32 // by formula: the last walk that met it
	walk      int32
	work      int
	budget    int
	// showsNoFault is set for a proof, which need not know what has been dropped.
	showsNoFault bool
}

// overBudget unwinds an analysis that has done all the work that it may.
type overBudget struct{}

func newLogic(budget int) *logic {
	return &logic{
		variables: []domain{guessed: {high: 1, whole: true}}, tests: make([]test, 2), heights: make([]int32, 2),
		unique: make([]formula, 256), cache: make([]cached, 256), budget: budget,
	}
}

func (l *logic) spend(work int) {
	if l.work += work; l.work > l.budget {
		panic(overBudget{})
	}
}

func (l *logic) newVariable(d domain) variable {
	l.variables = append(l.variables, d)
	return variable(len(l.variables) - 1)
}

// newBit gives the runs in which a new unknown is true.
func (l *logic) newBit() formula { return l.atLeast(l.newVariable(domain{high: 1, whole: true}), 1) }

// vagueBit is a new bit that stands for something that was dropped.
func (l *logic) vagueBit() formula {
	return l.atLeast(l.newVariable(domain{high: 1, whole: true, vague: true}), 1)
}

// newChoice splits all runs into so many sets.
func (l *logic) newChoice(count int) []formula {
	if count == 1 {
		return []formula{always}
	}
	v := l.newVariable(domain{high: float64(count - 1), whole: true})
	sets := make([]formula, count)
	for i := range sets {
		sets[i] = l.equals(v, float64(i))
	}
	return sets
}

func (l *logic) guess() formula { return l.atLeast(guessed, 1) }

func (l *logic) atLeast(v variable, cut float64) formula {
	d := l.variables[v]
	if d.whole {
		cut = math.Ceil(cut)
	}
	switch {
	case cut <= d.low:
		return always
	case cut > d.high:
		return never
	}
	if cut == 0 {
		cut = 0 // and not -0, which hashes differently
	}
	return l.branch(test{cut, v, never, always})
}

func (l *logic) above(v variable, cut float64) formula {
	return l.atLeast(v, math.Nextafter(cut, math.Inf(1)))
}

func (l *logic) equals(v variable, number float64) formula {
	return l.minus(l.atLeast(v, number), l.above(v, number))
}

func (l *logic) branch(t test) formula {
	if next := l.tests[t.above]; t.below == t.above || t.above > always && next.variable == t.variable && next.below == t.below {
		return t.above
	}
	slot := l.slotOf(t)
	if *slot != never {
		return *slot
	}
	f := formula(len(l.tests))
	*slot, l.tests = f, append(l.tests, t)
	l.heights = append(l.heights, 1+max(l.heights[t.below], l.heights[t.above]))
	if 2*len(l.tests) > len(l.unique) {
		l.unique = make([]formula, 4*len(l.unique))
		for i, known := range l.tests[2:] {
			*l.slotOf(known) = formula(2 + i)
		}
		if len(l.cache) < maxCache {
			l.cache = make([]cached, 4*len(l.cache))
		}
	}
	return f
}

const (
	maxCache = 1 << 16
	scatter  = 0x9E3779B97F4A7C15
)

// slotOf finds a test in the table, or the empty slot where it belongs.
func (l *logic) slotOf(t test) *formula {
	hash := (uint64(t.below)<<32|uint64(t.above))*scatter + math.Float64bits(t.cut) + uint64(t.variable)
	for i := (hash ^ hash>>32) * scatter >> 32; ; i++ {
		if slot := &l.unique[i&uint64(len(l.unique)-1)]; *slot == never || l.tests[*slot] == t {
			return slot
		}
	}
}

func (l *logic) and(a, b formula) formula   { return l.apply(opAnd, min(a, b), max(a, b)) }
func (l *logic) or(a, b formula) formula    { return l.apply(opOr, min(a, b), max(a, b)) }
func (l *logic) minus(a, b formula) formula { return l.apply(opMinus, a, b) }
func (l *logic) not(f formula) formula      { return l.apply(opMinus, always, f) }

// meet reports whether some run is in both sets.
func (l *logic) meet(a, b formula) bool { return l.and(a, b) != never }

// within reports whether every run of a is one of b.
func (l *logic) within(a, b formula) bool { return l.minus(a, b) == never }

// apply takes the lower formula first, unless the order matters.
func (l *logic) apply(op operation, a, b formula) formula {
	switch {
	case op == opAnd && (a == never || a == b), op == opOr && (a == always || a == b), op == opMinus && b == never:
		return a
	case op == opAnd && a == always, op == opOr && a == never:
		return b
	case op == opMinus && (a == never || b == always || a == b):
		return never
	}
	hash := (uint64(a)<<34 | uint64(b)<<2 | uint64(op)) * scatter >> 32
	if c := l.cache[hash&uint64(len(l.cache)-1)]; c.op == op && c.a == a && c.b == b {
		return c.result
	}
	l.spend(1)
	top := l.tests[b]
	if a > always && comesFirst(l.tests[a], top) {
		top = l.tests[a]
	}
	aBelow, aAbove := l.split(a, top)
	bBelow, bAbove := l.split(b, top)
	if op != opMinus {
		aBelow, bBelow, aAbove, bAbove = min(aBelow, bBelow), max(aBelow, bBelow), min(aAbove, bAbove), max(aAbove, bAbove)
	}
	top.below, top.above = l.apply(op, aBelow, bBelow), l.apply(op, aAbove, bAbove)
	result := l.branch(top)
	l.cache[hash&uint64(len(l.cache)-1)] = cached{a, b, result, op}
	return result
}

func comesFirst(a, b test) bool {
	if a.variable == b.variable {
		return a.cut < b.cut
	}
	return a.variable == guessed || b.variable != guessed && a.variable > b.variable
}

// split gives what is left of f on each side of a test that comes no later than its own first.
func (l *logic) split(f formula, at test) (below, above formula) {
	switch t := l.tests[f]; {
	case f <= always || t.variable != at.variable:
		return f, f
	case t.cut == at.cut:
		return t.below, t.above
	default:
		return t.below, f
	}
}

// unguessed leaves out the runs that are only assumed.
func (l *logic) unguessed(f formula) formula {
	below, _ := l.split(f, test{cut: 1, variable: guessed})
	return below
}

// eachVariable visits the variables that a formula tests, perhaps more than once.
func (l *logic) eachVariable(f formula, visit func(*domain)) {
	l.walk++
	l.marks = append(l.marks, make([]int32, len(l.tests)-len(l.marks))...)
	var descend func(f formula)
	descend = func(f formula) {
		if f > always && l.marks[f] != l.walk {
			l.marks[f] = l.walk
			l.spend(1)
			t := l.tests[f]
			if t.variable != guessed {
				visit(&l.variables[t.variable])
			}
			descend(t.below)
			descend(t.above)
		}
	}
	descend(f)
}

func (l *logic) isVague(f formula) (vague bool) {
	l.eachVariable(f, func(d *domain) { vague = vague || d.vague })
	return vague
}

// drop notes that what a formula says of its variables is about to be lost.
func (l *logic) drop(f formula) {
	if !l.showsNoFault {
		l.eachVariable(f, func(d *domain) { d.vague = true })
	}
}

// forget replaces a formula with one new bit. Whatever is impossible afterwards
// was impossible before, and the dropped variables show no more faults.
func (l *logic) forget(f formula) formula {
	l.drop(f)
	if l.unguessed(f) == never {
		return l.and(l.guess(), l.vagueBit())
	}
	return l.vagueBit()
}

// A witness is one run: a value for the variables that matter to it.
type witness map[variable]float64

// witness picks a run from a formula, with its bits false where it can.
func (l *logic) witness(f formula) witness {
	w := witness{}
	for f > always {
		t := l.tests[f]
		if t.below == never {
			w[t.variable], f = t.cut, t.above
			continue
		}
		if _, set := w[t.variable]; !set {
			w[t.variable] = l.variables[t.variable].low
		}
		f = t.below
	}
	return w
}

func (l *logic) holds(f formula, w witness) bool {
	for f > always {
		t := l.tests[f]
		number, set := w[t.variable]
		if f = t.below; set && number >= t.cut {
			f = t.above
		}
	}
	return f == always
}
