package values

import (
	"cmp"
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
)

// Fault is a value that fails in some run.
type Fault struct {
	Span          dsl.Span
	Message, Help string
	// Fix is the text to put at Span, if one edit is right.
	Fix string
	Nil bool
	// Unset is the state key that was never written, if that is why it is nil.
	Unset string
	// Path leads to the fault, if the way there matters. It ends at the node that has it.
	Path []Step

	expr *dsl.Expr // nil for a whole template
}

// IsIn reports whether this is a fault of that expression.
func (f Fault) IsIn(expr *dsl.Expr) bool { return f.expr == expr }

// Step is a node on a path.
type Step struct {
	Node int    // or flow.None for the end of the run
	How  string // "fails", "dead-letters" or "is skipped by its `if`", if it does
}

// A subject is what a fault is told of.
type subject struct {
	span dsl.Span
	text string // "" for a template that is more than one expression
	part string // such as "an item of "
	expr *dsl.Expr
}

func (s subject) fault(predicate, help string) Fault {
	name := "this value"
	if s.text != "" {
		name = quote(s.text)
	}
	return Fault{Span: s.span, Message: s.part + name + " " + predicate, Help: help, expr: s.expr}
}

func (s subject) nilFault(a *absence, consequence string) Fault {
	why := a.cause()
	if why != "" {
		why = " (" + why + ")"
	}
	help := "give it a default with `??`, or test it against nil first"
	switch {
	case s.part != "":
		help = "give it a default with `??` where it is made, or `filter` out what lacks it"
	case consequence == noFields:
		help = "write `?.` after it and give the whole a default with `??`, or test it against nil first"
	}
	f := s.fault("may be nil"+why+", and "+consequence, help)
	f.Nil, f.Unset = true, a.unset
	// Where a failure has no status, any test of its status is meant to be false.
	if s.text == "error.status" && strings.HasPrefix(consequence, "`>") {
		f.Fix, f.Help = "(error.status ?? 0)", "write `(error.status ?? 0)`"
		if a.setBy != "" {
			f.Help += ", or test `error.code == " + show(a.setBy) + "` first"
		}
	}
	return f
}

// refuseNil reports the runs in which a value is nil, and gives the value in the others.
func (s *setting) refuseNil(v value, when formula, about func() subject, consequence string) value {
	if !slices.ContainsFunc(v, func(c choice) bool { return c.kind == kindNil }) {
		return v
	}
	var kept, nils value
	for _, c := range v {
		switch {
		case c.kind != kindNil:
			kept = append(kept, c)
		case c.absence.unset != "" && s.proof == nil: // unset-read goes on to the next reader, so the run is assumed to go on
			kept, nils = append(kept, choice{s.and(c.when, s.guess()), s.inside(c.symbol, "unset", "")}), append(nils, c)
		default:
			nils = append(nils, c)
		}
	}
	for _, c := range nils {
		if s.noteFailing(when, c.when); !c.absence.quiet {
			s.refusals++
		}
		// A quiet nil counts only where the graph itself has found it to be one.
		if !s.silent && (!c.absence.quiet || s.guard != always && !s.meet(s.and(s.guard, when), s.defined(kept)) && s.defined(kept) != never) {
			s.report(s.and(when, c.when), func() Fault { return about().nilFault(c.absence, consequence) })
		}
	}
	return kept
}

// noteFailing notes that the node fails in those of some runs in which bad holds.
func (s *setting) noteFailing(when, bad formula) {
	if !s.silent && s.visit.hasFallback {
		s.visit.failing = s.or(s.visit.failing, s.and(s.guard, s.and(when, bad)))
	}
}

// noteRisk notes that the node may fail in some runs, by a cause that is not followed.
func (s *setting) noteRisk(when formula) {
	if !s.silent && s.visit.hasFallback {
		s.visit.risky = s.or(s.visit.risky, s.and(s.guard, when))
	}
}

// report records a fault that the setting's runs have wherever bad holds.
func (s *setting) report(bad formula, describe func() Fault) {
	if bad == never {
		return
	}
	if s.refusals++; s.silent {
		return
	}
	s.noteFailing(always, bad)
	if s.proof != nil {
		return
	}
	runs := s.and(s.guard, bad)
	if runs == never || s.isVague(bad) {
		return
	}
	f := describe()
	followsPath := f.expr == nil || f.expr.Parsed == nil || slices.ContainsFunc(f.expr.Parsed.Reads(), func(read expression.Read) bool {
		return read.Name == "state" || read.Name == "error" && f.Nil && strings.HasPrefix(f.Message, "`error` ")
	})
	real := s.unguessed(runs)
	if real == never {
		s.found.doubted = append(s.found.doubted, doubtedFault{f, s.visit.node, followsPath})
		return
	}
	if key := (faultKey{f.Span, f.Nil}); !s.found.told[key] {
		s.found.told[key] = true
		if followsPath {
			f.Path = s.pathTo(s.visit, s.witness(real))
		}
		s.found.Faults = append(s.found.Faults, f)
	}
}

type faultKey struct {
	span  dsl.Span
	isNil bool
}

// A doubtedFault was seen only in runs that are assumed to exist.
type doubtedFault struct {
	Fault
	node        int
	followsPath bool
}

// maxPath is how many of a path's last steps are given.
const maxPath = 64

func (r *run) pathTo(v *visit, w witness) []Step {
	how := func(a arrival) string {
		switch {
		case a.failure != nil:
			return "fails"
		case r.holds(a.from.deadLettered, w):
			return "dead-letters"
		case r.holds(a.from.skipped, w):
			return "is skipped by its `if`"
		}
		return ""
	}
	path := []Step{{Node: v.node}}
	for len(path) < maxPath {
		var best *arrival
		for i, a := range v.arrivals {
			if r.holds(a.when, w) && (best == nil || how(*best) == "" && how(a) != "") {
				best = &v.arrivals[i]
			}
		}
		if best == nil {
			break
		}
		v, path = best.from, append(path, Step{best.from.node, how(*best)})
	}
	slices.Reverse(path)
	return path
}

// hold reports the ways in which a template's value may break a shape, and gives the runs in which it fits.
func (s *setting) hold(template *dsl.Value, v value, want shape, place string) formula {
	found := s.misfits(v, want, 0)
	broken := never
	for _, m := range found {
		if m.absence == nil || m.absence.unset == "" || s.proof != nil {
			broken = s.or(broken, m.when)
		} else { // as in refuseNil
			broken = s.or(broken, s.minus(m.when, s.guess()))
		}
		if m.absence != nil && m.absence.quiet {
			continue
		}
		s.report(m.when, func() Fault {
			about := subjectAt(template, m.place, m.items...)
			if m.absence != nil && m.what == "be nil" {
				return about.nilFault(m.absence, place+" does not take nil")
			}
			f := about.fault("may "+m.what+", so it does not always fit "+place, cmp.Or(m.help, "test it first, or make the two schemas agree"))
			if m.absence != nil {
				f.Unset = m.absence.unset
			}
			return f
		})
	}
	s.noteFailing(always, broken)
	return s.minus(s.defined(v), broken)
}

// subjectAt finds the part of a template that gives the value at a place such as ".rows[].id".
func subjectAt(template *dsl.Value, place string, items ...int) subject {
	for {
		var inner *dsl.Value
		rest, isItem := strings.CutPrefix(place, "[]")
		if isItem && len(items) > 0 && items[0] >= 0 && items[0] < len(template.Items) {
			inner, items = template.Items[items[0]], items[1:]
		}
		for _, field := range template.Fields {
			if after, ok := strings.CutPrefix(place, "."+field.Key.Text); ok && (after == "" || after[0] == '.' || after[0] == '[') {
				inner, rest = field.Value, after
			}
		}
		if inner == nil {
			break
		}
		template, place = inner, rest
	}
	about := subject{span: template.Span}
	if template.Whole {
		about = subjectOfExpr(template.Exprs[0])
	}
	if place == "[]" {
		about.part = "an item of "
	} else if field, isItem := strings.CutPrefix(place, "[]."); isItem {
		about.part = quote(field) + " in an item of "
	} else if place != "" {
		about.part = quote(strings.TrimPrefix(place, ".")) + " in "
	}
	return about
}

func subjectOfExpr(expr *dsl.Expr) subject {
	return subject{span: expr.Span, text: expr.Text, expr: expr}
}
