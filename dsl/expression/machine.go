package expression

import (
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// The budget of one evaluation: a condition, or a whole template. It counts
// work and not time, so the same values give the same verdict on any machine.
const (
	maxSteps  = 50_000_000
	maxMemory = 256 << 20 // bytes built, whether or not they are kept

	bytesPerStep  = 8 // of text that is scanned
	bytesPerItem  = 16
	bytesPerField = 64
)

// machine holds what changes during an evaluation.
type machine struct {
	*Expr
	// semantics is that of the whole evaluation: a template sets it for all its expressions.
	semantics     Semantics
	scope         Scope
	steps, memory int
	locals        []any
	stack         []any // arguments of the calls under way
	item, acc     any
	index         int
	reducing      bool
	// built is set once the expression has put values into an array or object.
	built bool
	// secret keeps every value out of messages.
	secret bool
}

// failure unwinds an evaluation. It never leaves the package as a panic.
type failure string

var machines = sync.Pool{New: func() any { return new(machine) }}

func start(scope Scope, semantics Semantics) *machine {
	m := machines.Get().(*machine)
	m.scope, m.semantics, m.steps, m.memory = scope, semantics, maxSteps, maxMemory
	return m
}

// stop must be deferred. It turns a failure into *err.
func (m *machine) stop(err *error) {
	if r := recover(); r != nil {
		reason, ok := r.(failure)
		if !ok {
			panic(r)
		}
		if m.Expr != nil {
			reason = "in `" + failure(brief(m.text)) + "`: " + reason
		}
		*err = errors.New(string(reason))
		return
	}
	*m = machine{locals: m.locals, stack: m.stack}
	machines.Put(m)
}

func (m *machine) failf(format string, args ...any) {
	panic(failure(fmt.Sprintf(format, args...)))
}

func (m *machine) fail(message, help string) {
	if help != "" {
		message += "; " + help
	}
	panic(failure(message))
}

// show writes a string or a number into a message.
func (m *machine) show(value any) string {
	if m.secret {
		return "(hidden)"
	}
	if text, ok := value.(string); ok {
		return quoteText(text)
	}
	return fmt.Sprint(value)
}

func (m *machine) step(count int) {
	if m.steps -= count; m.steps < 0 {
		m.failf("it is over its budget of %d million steps", maxSteps/1_000_000)
	}
}

func (m *machine) scan(text string) { m.step(len(text) / bytesPerStep) }

// allocate is called before count things of that size are built.
func (m *machine) allocate(count, size int) {
	if size > 0 && count > m.memory/size {
		m.failf("it is over its budget of %d MB", maxMemory>>20)
	}
	m.memory -= count * size
}

func (m *machine) descend(depth int) int {
	if depth >= jsonvalue.MaxDepth {
		m.failf("a value nests more than %d levels deep", jsonvalue.MaxDepth)
	}
	return depth + 1
}

// weigh charges for writing a value out. Values share their parts, so one that
// was cheap to build can still be too large to write.
func (m *machine) weigh(value any, depth int) {
	m.step(4)
	m.allocate(1, 8+2*depth)
	switch v := value.(type) {
	case string:
		m.allocate(len(v), 1)
	case json.Number:
		m.allocate(len(v), 1)
	case []any:
		depth = m.descend(depth)
		for _, item := range v {
			m.weigh(item, depth)
		}
	case map[string]any:
		depth = m.descend(depth)
		for _, key := range m.sortedKeys(v) { // in order, so that the same limit is met first every time
			m.allocate(len(key), 1)
			m.weigh(v[key], depth)
		}
	}
}

// run evaluates e to a JSON value. Only what e built itself is walked again,
// so passing a large value through costs nothing.
func (m *machine) run(e *Expr) any {
	m.Expr, m.built = e, false
	value := m.eval(e.root)
	if e.repeats && m.built {
		left := m.memory
		m.memory = maxMemory
		m.weigh(value, 0)
		m.memory = left
	}
	if e.usesTime {
		value = m.withoutTime(value, 0)
	}
	return value
}

// Eval returns the expression's value, which may share parts with the scope's.
func (e *Expr) Eval(scope Scope) (value any, err error) {
	if value, ok := readPath(e.root, scope); ok {
		return value, nil
	}
	m := start(scope, e.semantics)
	defer m.stop(&err)
	return m.run(e), nil
}

// Test evaluates a condition. Anything but true or false is an error.
func (e *Expr) Test(scope Scope) (holds bool, err error) {
	m := start(scope, e.semantics)
	defer m.stop(&err)
	m.Expr = e
	value := m.eval(e.root)
	holds, ok := value.(bool)
	if !ok {
		m.failf("a condition must be true or false, but this is %s", kindOf(value))
	}
	return holds, nil
}

// Constant returns the value of an expression that gives the same whatever is
// in scope, such as `1 > 2` or `true || state.x`. It tries only briefly.
func (e *Expr) Constant() (value any, ok bool) {
	if readsFirst(e.root) {
		return nil, false
	}
	var err error
	m := startBriefly(nil)
	m.semantics = e.semantics
	defer m.stop(&err)
	return m.run(e), true
}

// startBriefly is for the compiler's questions, which may go unanswered.
func startBriefly(scope Scope) *machine {
	m := start(scope, LatestSemantics)
	m.steps, m.memory = 2_000, 100_000
	return m
}

// readsFirst spots the usual expression, which starts by reading a name.
func readsFirst(t *term) bool {
	for len(t.args) > 0 {
		t = t.args[0]
	}
	return t.form == formName
}
