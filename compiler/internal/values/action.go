package values

import (
	"slices"
	"sync"
	"time"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
)

// An attempt is a node's action, `expect` and `set`, for the node or for one item.
type attempt struct {
	// ok has the runs in which it succeeds, unless the world outside fails it.
	ok      formula
	updates []value // for each write of the node
	after   *setting
	takes   time.Duration // at least
}

func (r *run) attempt(s *setting, n *dsl.Node) attempt {
	a := attempt{ok: always}
	proving, finishes := r.proof != nil && !s.silent, always
	if proving {
		finishes = r.proof.acts(s, n)
	}
	if n.Action != nil {
		a.ok, a.takes = s.arguments(n.Action)
		s = s.under(a.ok)
		s.sharedArguments(n)
	}
	a.ok, s = r.and(a.ok, finishes), s.under(finishes)
	if specOf(n).AlwaysFails() {
		return attempt{after: s}
	}
	if n.Expect != nil || len(n.Set) > 0 || n.Next != nil && (n.Next.Choose != nil || len(n.Next.Routes) > 1) {
		s = s.with("result", r.resultOfNode(s.visit.node, n)).with("meta", r.metaOf(s.visit.node, n))
	}
	if n.Expect != nil {
		yes, no := s.test(n.Expect)
		s.noteCondition(n.Expect, yes, no)
		s.noteFailing(always, no)
		a.ok, s = r.and(a.ok, yes), s.under(yes)
	}
	for _, write := range n.Set {
		update := s.render(write.Value)
		if k := r.keys[write.Key.Text]; k != nil {
			fits := s.hold(write.Value, update, k.takes(), quote("state."+k.Name.Text))
			if s.visit.hasFallback && n.Action == nil && (slices.ContainsFunc(update, isUntyped) || hasLimits(k.Schema.JSON)) {
				s.noteRisk(always)
			}
			if proving && !s.fitsPlainly(write.Value, k.Schema.JSON) {
				s.visit.mayNotWrite = true
			}
			update = r.retyped(r.restrict(r.settled(update), fits), k.shape)
			a.ok = r.and(a.ok, fits)
			if k.Reduce != nil && !s.silent {
				r.custom(s.under(fits), k, s.read(k.Name.Text), update)
			}
		}
		a.updates = append(a.updates, update)
	}
	a.after = s
	return a
}

// settled is a value as it is once written: a key that is given the nil of an unset one is set.
func (w *world) settled(v value) value {
	return w.each(v, func(s *symbol) value {
		if s.kind == kindNil && s.absence.unset != "" {
			return w.quietNil() // unset-read speaks for it
		}
		return only(s)
	})
}

// takes is the shape of a write to the key.
func (k *key) takes() shape {
	if k.shape == nil {
		if name, ok := map[string]string{"append": "array", "merge": "object", "sum": "number"}[k.Reducer.Text]; ok {
			return shapeOf(keywords{"type": name})
		}
	}
	return k.shape
}

// arguments gives the runs in which an action's arguments are right, and how long it must take.
func (s *setting) arguments(action *dsl.Action) (ok formula, takes time.Duration) {
	spec, child := dsl.SpecOf(action.Kind.Text), s.graph.Child(action)
	if name := spec.ScalarArg(); name != "" {
		v := s.render(action.Args)
		ok = s.hold(action.Args, v, s.argumentShape(spec, name), quote(action.Kind.Text))
		if spec.Waits() {
			takes = s.duration(action.Args, s.restrict(v, ok))
		}
		return ok, takes
	}
	ok = always
	for _, field := range action.Args.Fields {
		switch name := field.Key.Text; {
		case !isComputed(field.Value):
		case child != nil:
			for _, given := range field.Value.Fields {
				var want shape
				if i := slices.IndexFunc(child.Inputs, func(in *dsl.Input) bool { return in.Name.Text == given.Key.Text }); i >= 0 {
					want = shapeOf(child.Inputs[i].Schema.JSON)
				}
				ok = s.and(ok, s.hold(given.Value, s.render(given.Value), want, "the subgraph's input "+quote(given.Key.Text)))
			}
		case (name == "prompt" || name == "messages") && action.Args.Field("prompt") != nil && action.Args.Field("messages") != nil:
			want := keywords{"anyOf": []any{spec.ArgumentSchema(name), keywords{"type": "null"}}} // the other may do alone
			ok = s.and(ok, s.hold(field.Value, s.render(field.Value), shapeOf(want), quote(name)))
		default:
			ok = s.and(ok, s.hold(field.Value, s.render(field.Value), s.argumentShape(spec, name), quote(name)))
		}
	}
	return ok, 0
}

type argument struct {
	spec dsl.ActionSpec
	name string
}

func (r *run) argumentShape(spec dsl.ActionSpec, name string) shape {
	want, known := r.argumentShapes[argument{spec, name}]
	if !known {
		want = shapeOf(spec.ArgumentSchema(name))
		r.argumentShapes[argument{spec, name}] = want
	}
	return want
}

// duration gives the least that a value may be as a duration, and reports text that is
// neither that nor a date. A date may be past, so it may take no time.
func (s *setting) duration(template *dsl.Value, v value) time.Duration {
	var lengths []time.Duration
	for _, c := range s.pruned(v, s.guard) {
		text, isText := c.constant.(string)
		length, err := time.ParseDuration(text)
		_, isDate := expression.ParseMoment(text)
		if lengths = append(lengths, max(length, 0)); isText && !isDate && (err != nil || length < 0) && isComputed(template) {
			s.report(c.when, func() Fault {
				return subjectAt(template, "").fault("may be "+show(text)+", which is not a duration", "a duration is not negative, and has a unit: `ms`, `s`, `m` or `h`; a date is like `2027-01-31T09:30:00Z`")
			})
		}
	}
	if lengths == nil {
		return 0
	}
	return slices.Min(lengths)
}

// sharedArguments looks at the providers and tools that a node names. A tool's fault does not fail the node.
func (s *setting) sharedArguments(n *dsl.Node) {
	if s.silent || !specOf(n).HasParts() && n.Action.Kind.Text != "mcp" {
		return
	}
	providers, tools := s.graph.Uses(s.visit.node)
	for _, provider := range providers {
		for _, field := range provider.Args.Fields {
			s.render(field.Value)
		}
	}
	for _, tool := range tools {
		args := s.unknown()
		if tool.Parameters != nil {
			args = s.typed(args[0].symbol, shapeOf(withDefaultsRequired(tool.Parameters.JSON)))
		}
		called := s.with("args", args)
		if tool.Approve != nil {
			called.test(tool.Approve)
		}
		if tool.Action != nil {
			called.arguments(tool.Action)
		}
	}
}

// withDefaultsRequired is the schema of a tool's arguments once their defaults are filled in.
func withDefaultsRequired(schema keywords) keywords {
	properties, _ := schema["properties"].(keywords)
	var filled []any
	for _, name := range sortedNames(properties) {
		if property, _ := properties[name].(keywords); property["default"] != nil {
			filled = append(filled, name)
		}
	}
	if schema["required"] == nil || filled == nil {
		return schema
	}
	return both(schema, keywords{"required": filled})
}

func (r *run) resultOfNode(id int, n *dsl.Node) value {
	want, known := r.resultShapes[id]
	if !known {
		switch child := r.graph.Child(n.Action); {
		case n.Returns != nil:
			want = shapeOf(n.Returns.JSON)
		case child != nil:
			want = shapeOf(child.Outputs)
		case r.graph.Reply(id) != nil:
			want = shapeOf(r.graph.Reply(id))
		case !n.Broken:
			want = r.shapesOf(specOf(n)).result
		}
		r.resultShapes[id] = want
	}
	return r.typed(r.newSymbol(kindUnknown), want)
}

type actionShapes struct {
	result shape
	meta   map[string]shape
}

func (r *run) shapesOf(spec dsl.ActionSpec) actionShapes {
	shapes, known := r.actionShapes[spec]
	if !known {
		result, meta := spec.Schemas()
		shapes = actionShapes{shapeOf(result), map[string]shape{"attempts": shapeOf(keywords{"type": "integer"})}}
		for name, field := range meta {
			shapes.meta[name] = readShape(field, nil)
		}
		r.actionShapes[spec] = shapes
	}
	return shapes
}

func (r *run) metaOf(id int, n *dsl.Node) value {
	s := r.newObject(&object{has: func(*symbol) formula { return r.newBit() }})
	exit := sync.OnceValue(func() exitCall { return r.newExitCall(id) })
	s.object.field = func(key *symbol) value {
		return r.remember(ask("field", s, key), func() value {
			name, _ := nameOf(key)
			want := r.shapesOf(specOf(n)).meta[name]
			switch {
			case r.graph.LacksMeta(id, name):
				return r.unknown()
			case name == "status" && want != nil:
				return r.successStatus(n)
			case name == "headers": // a service that always sends a header has no way to say so
				return r.unknown()
			case name == "exit":
				return exit().name
			case name == "args":
				return exit().args
			case name == "cut_short" && want != nil && !mayCutShort(n):
				return r.literal(false)
			case name == "messages" && want != nil:
				return r.arrayOf(r.newStream(only(r.estimate(1, inf, always)), func(string) value { return r.unknown() }))
			}
			return r.typed(r.newSymbol(kindUnknown), want)
		})
	}
	return only(s)
}
