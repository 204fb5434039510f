package expression

import "slices"

// ProvesSet lists, sorted, the state keys that cannot be nil when the
// condition gives that outcome.
func (e *Expr) ProvesSet(outcome bool) []string {
	keys := e.proves(e.root, outcome)
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (e *Expr) proves(t *term, outcome bool) []string {
	if t.form == formUnary && t.name == "!" {
		return e.proves(t.args[0], !outcome)
	}
	if t.form == formBinary && (t.name == "&&" || t.name == "||") {
		first, second := e.proves(t.args[0], outcome), e.proves(t.args[1], outcome)
		if outcome == (t.name == "&&") { // both sides had that outcome
			return append(first, second...)
		}
		return slices.DeleteFunc(first, func(key string) bool { return !slices.Contains(second, key) })
	}
	if t.form == formBinary && t.name == "in" && t.args[1].form == formName && t.args[1].name == "state" {
		if key, ok := t.args[0].literalText(); ok && outcome {
			return []string{key}
		}
	}
	// A test of one key proves it set if, with the key unset, it gives the other outcome.
	const largestTest = 100 // terms
	var key string
	if t.size > largestTest || !readsOneKey(t, &key) || key == "" {
		return nil
	}
	if holds, ok := e.whenUnset(t).(bool); ok && holds != outcome {
		return []string{key}
	}
	return nil
}

// readsOneKey reports whether t reads nothing but the state key *key, which it
// sets if it is empty.
func readsOneKey(t *term, key *string) bool {
	if p, ok := asPath(t); ok {
		if *key == "" {
			*key = p.field
		}
		return p.name == "state" && p.field != "" && p.field == *key
	}
	if t.form == formLocal || t.form == formPointer { // perhaps bound outside t
		return false
	}
	return !slices.ContainsFunc(t.args, func(arg *term) bool { return !readsOneKey(arg, key) })
}

// whenUnset evaluates t against an empty state. It gives nil if that fails.
func (e *Expr) whenUnset(t *term) any {
	var err error
	m := startBriefly(lateScope{})
	defer m.stop(&err)
	m.Expr = e
	return m.eval(t)
}

// guards returns the state keys that are known to be set by the time that the
// ith part of t is evaluated, because of its first part.
func (e *Expr) guards(t *term, i int) []string {
	switch {
	case i == 0 || !allowsForNil(t.args[0]):
	case t.form == formIf:
		return e.proves(t.args[0], i == 1)
	case t.form == formBinary && (t.name == "&&" || t.name == "||"):
		return e.proves(t.args[0], t.name == "&&")
	}
	return nil
}

// allowsForNil reports whether a small term has a `?.`, a `??` or an `in`. Larger
// ones are passed over, to keep a long chain of conditions linear.
func allowsForNil(t *term) bool {
	return t.size <= 100 && (t.optional || t.form == formBinary && (t.name == "??" || t.name == "in") || slices.ContainsFunc(t.args, allowsForNil))
}
