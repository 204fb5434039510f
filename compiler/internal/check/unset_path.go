package check

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl"
)

// reportHole reports an unset read with the path that leads to it.
func (u unsetKeys) reportHole(id int, r reading, choices []int) {
	key, reader, last := u.tree.State[id], "the outputs read", "end"
	if r.node != nil {
		reader, last = "`"+r.node.name()+"` reads", r.node.name()
	}
	name, tries := key.Name.Text, u.facts[id].Tries
	if len(tries) == 0 {
		u.report(r.site.span(r.read), "%s `state.%s`, which nothing writes", reader, name).
			note(key.Name.Span, "`%s` has no default", name).help("set `%s` in an earlier node, or give it a `default`", name)
	} else {
		if len(choices) > 0 && u.choices[choices[0]].Finally {
			choices = choices[1:]
		}
		guard := " ?? ..."
		if strings.HasPrefix(r.site.Expr.Text[r.read.End:], ".") { // `??` after the field would come too late
			guard = "?.FIELD ?? ..."
		}
		f := u.report(r.site.span(r.read), "%s `state.%s`, which is still unset on the path %s", reader, name, u.spell(id, choices, last)).
			help("give `%s` a `default`, write it on this path too, or guard the read: `state.%[1]s%s`", name, guard)
		if r.node != nil && r.node.inFinally && slices.ContainsFunc(tries, func(writer int) bool { return !u.nodes[writer].inFinally }) {
			f.help("the run may fail or be stopped at any point: give `%s` a `default`, guard the read with `state.%[1]s%s`, or go by `run.status`", name, guard)
		}
		if u.isCarried(name) {
			f.help("a thread's first run has nothing to carry: %s", f.Help)
		}
		u.noteWriter(f, id, r, choices)
	}
}

func (u unsetKeys) tries(id, node int) bool {
	_, ok := slices.BinarySearch(u.facts[id].Tries, node)
	return ok
}

// spell writes a path out, and leaves out the plain stretches of a long one.
func (u unsetKeys) spell(id int, choices []int, last string) string {
	var steps []string
	for i, c := range choices {
		n := u.nodes[u.choices[c].From]
		step := n.name()
		if u.choices[c].Fallback {
			step += " (fails)"
		} else if how := u.skipsWrite(n, u.keys.list[id]); how != "" && u.tries(id, n.id) {
			step += " (" + how + ")"
		}
		switch {
		case i == 0 && !u.isEntry(n):
			steps = append(steps, "…")
		case i == 0 || step != n.name() || len(choices) <= 8 || i >= len(choices)-3:
			steps = append(steps, step)
		case steps[len(steps)-1] != "…":
			steps = append(steps, "…")
		}
	}
	return strings.Join(append(steps, last), " → ")
}

// noteWriter points at the write that the author most likely counted on.
func (u unsetKeys) noteWriter(f *finding, id int, r reading, choices []int) {
	name, reader := u.keys.list[id], r.node
	writer, why := u.nodes[u.facts[id].Tries[0]], "but not on this path"
	if reader != nil && slices.ContainsFunc(choices, func(c int) bool { return len(u.choices[c].To) > 1 }) {
		why += ", and a node sees no write of a parallel one"
	}
	if inFinally := reader != nil && reader.inFinally; inFinally && !writer.inFinally {
		why = "but a run can end without that"
	} else if writer.inFinally && !inFinally {
		why = "but in `finally`, which comes after the rest and the outputs"
	}
	if reader != nil && u.tries(id, reader.id) {
		writer, why = reader, "but a node's own `set` comes too late for it, or may not happen"
		if reader.Foreach != nil && !reader.Enough.Given && r.site.Scope.place == inNext {
			why = "but not when its `foreach` has no items"
		}
	}
	for _, c := range choices {
		if n := u.nodes[u.choices[c].From]; u.tries(id, n.id) {
			writer, why = n, "but not when it fails"
			if !u.choices[c].Fallback {
				why = "but not when it " + u.skipsWrite(n, name)
			}
		}
	}
	write := writer.Set[slices.IndexFunc(writer.Set, func(write dsl.Field) bool { return write.Key.Text == name })]
	f.note(write.Key.Span, "`%s` writes it, %s", writer.name(), why)
}
