package values

import (
	"slices"

	"github.com/graphc/graphc/dsl"
)

// Condition is what the runs make of an `if`, an `expect` or a `when`.
type Condition struct {
	Expr *dsl.Expr
	Node int
	// Holds says that it is true in some run that tests it.
	Holds bool
	// Varies says that it is false for some values, whichever way the run has come.
	Varies bool
	// Shadowed says that it would hold in some run, but for the routes above it.
	// By is the one of those that is enough for that, if there is one.
	Shadowed bool
	By       *dsl.Expr

	operand *operand
}

type routeOutcome struct {
	when  *dsl.Expr
	holds formula
}

func (s *setting) condition(expr *dsl.Expr) *Condition {
	f := s.found
	if i, known := f.conditionIndex[expr]; known {
		return &f.Conditions[i]
	}
	f.conditionIndex[expr], f.Conditions = len(f.Conditions), append(f.Conditions, Condition{Expr: expr, Node: s.visit.node})
	return &f.Conditions[len(f.Conditions)-1]
}

func (s *setting) noteCondition(expr *dsl.Expr, yes, no formula) {
	if !s.silent {
		s.noteRoute(expr, s.guard, yes, no, nil)
	}
}

// noteRoute notes a condition that the runs of open get to.
func (s *setting) noteRoute(expr *dsl.Expr, open, yes, no formula, earlier []routeOutcome) {
	if s.visit.pass.level == 0 && !s.forItem && no != never && s.meet(open, yes) {
		return // nothing to say of it, and it is not tested again
	}
	c := s.condition(expr)
	c.Varies = c.Varies || no != never
	if c.Holds = c.Holds || s.meet(open, yes); c.Holds {
		return
	}
	if s.noteOperand(c); len(earlier) == 0 {
		return
	}
	alone := s.and(s.guard, yes)
	if alone == never {
		return
	}
	c.Shadowed, c.By = true, nil
	if i := slices.IndexFunc(earlier, func(above routeOutcome) bool { return s.within(alone, above.holds) }); i >= 0 {
		c.By = earlier[i].when
	}
}

func (s *setting) noteChoice(route *dsl.Route, named formula) {
	s.found.Chosen[route] = s.found.Chosen[route] || named != never
}

// Logical says what a condition gives whatever its names hold: true, false, or nil if that depends on them.
func Logical(expr *dsl.Expr) (outcome any) {
	const budget = 100_000
	finished(func() {
		s := &setting{run: &run{world: newWorld(budget)}, guard: always, silent: true, untyped: true}
		if yes, no := s.test(expr); (yes == never) != (no == never) {
			outcome = no == never
		}
	})
	return outcome
}
