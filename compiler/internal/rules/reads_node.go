package rules

// What a node or a tool computes from what.
//
// A result is computed from its action's arguments, as when a program prints what it
// was given. Only a service is not followed. An error may quote all that its node has read.

import (
	"slices"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
)

// An actionTrace is what comes of an action.
type actionTrace struct {
	result datum
	// outputs has the fields of a subgraph's result.
	outputs map[string]datum
	// request is what `meta.url` holds.
	request datum
	fault   datum
	// What its parts add to the record, even if it succeeds.
	failures, deadLetters datum
}

// traceNode gives the state on the node's `next`, and on its `fallback`.
func (t *tracer) traceNode(a *Actor, state *keyTree) (onward, failed *keyTree) {
	n, f := t.g.Tree.Nodes[a.Node], t.g.Flow
	s := &readScope{tracer: t, state: state, inFinally: f.InFinally(a.Node)}
	var messages, items []datum
	for _, c := range f.In[a.Node] {
		if choice := f.Choices[c]; choice.Fallback {
			messages, items = append(messages, t.faults[choice.From].message), append(items, t.faults[choice.From].item)
		}
	}
	s.cause = nodeFault{t.join(messages...), t.join(items...)}
	if n.Foreach != nil {
		s.item = t.remarked(s.expr(n.Foreach), remark{t.g, n.Foreach.Span, "`%[1]s` takes its items from it", n.Name.Text, ""})
	}
	s.action = t.traceAction(a, s)

	fault := []datum{s.action.fault, s.errorOfExpr(n.If), s.errorOfExpr(n.Foreach), s.errorOfExpr(n.Expect)}
	written := state
	for _, reset := range n.Reset {
		written = written.with(t.height, t.keys[reset.Text], 0)
	}
	for _, write := range n.Set {
		value, id := s.template(write.Value), t.keys[write.Key.Text]
		if a.Action == nil { // it has no result, so what it writes stands for one
			value = t.join(value, t.origins[a.ID])
		}
		fault = append(fault, s.errorOf(write.Value))
		value = t.remarked(value, remark{t.g, write.Key.Span, "`%[1]s` writes it to `state.%[2]s`", n.Name.Text, write.Key.Text})
		reducer := t.g.Plan.State[id].Reducer
		if reducer != plan.Replace && reducer != plan.Last || n.Foreach != nil && n.Enough.Value == 0 {
			value = t.join(value, written.get(t.height, id))
		}
		if reducer == plan.Custom || reducer == plan.Min || reducer == plan.Max || reducer == plan.Sum {
			s.failGraph(value) // the reducer's error may quote it
		}
		written = written.with(t.height, id, value)
	}

	own := t.faults[a.Node]
	t.feed(own.message, t.remarked(t.join(fault...), remark{t.g, n.Name.Span, "the error of `%[1]s` can quote it", n.Name.Text, ""}))
	t.feed(own.item, s.item)
	entry := t.join(own.message, own.item)
	failures := s.action.failures
	if n.Enough.Given { // items may fail while the node succeeds
		failures = t.join(failures, entry)
	}
	onward = t.record(written, failures, s.action.deadLetters)
	failed = state
	if n.Foreach != nil { // it keeps the writes of the items that succeeded
		failed = t.unite(state, state, written)
	}
	failed = t.record(failed, t.join(s.action.failures, entry), s.action.deadLetters)
	if n.If != nil {
		onward = t.unite(onward, onward, state)
	}

	deadLetters := fallsTo(n, plan.ToDeadLetter) || s.inFinally && n.Fallback == nil
	switch {
	case deadLetters:
		onward = t.unite(onward, onward, t.record(failed, 0, entry))
		s.failGraph(entry) // a repair fails rather than lose what had succeeded
	case n.Fallback == nil:
		s.failGraph(entry)
	}
	if fallsTo(n, plan.ToFail) {
		if s.failGraph(entry); s.inFinally {
			failed = t.record(failed, 0, entry)
		}
	}
	s.state = onward
	t.traceEdge(s, n.Next)
	s.state, s.cause = failed, own
	t.traceEdge(s, n.Fallback)
	return onward, failed
}

func fallsTo(n *dsl.Node, target string) bool {
	return n.Fallback != nil && slices.ContainsFunc(n.Fallback.Routes, func(r dsl.Route) bool { return r.Targets[0].Text == target })
}

// record adds entries to `state.failures` and `state.dead_letters`.
func (t *tracer) record(state *keyTree, failures, deadLetters datum) *keyTree {
	add := func(name string, entries, all datum) {
		if entries != 0 {
			t.feed(all, entries)
			state = state.with(t.height, t.keys[name], t.join(t.key(state, name), entries))
		}
	}
	add(failuresKey, failures, t.failures)
	add(deadLettersKey, deadLetters, t.deadLetters)
	return state
}

// traceEdge follows a condition only into the error that it may fail with.
func (t *tracer) traceEdge(s *readScope, edge *dsl.Edge) {
	if edge == nil {
		return
	}
	s.failGraph(s.errorOfExpr(edge.Choose))
	for _, route := range edge.Routes {
		s.failGraph(s.errorOfExpr(route.When))
	}
}

// failGraph adds to the graph's own error. What fails `finally` is a dead letter.
func (s *readScope) failGraph(message datum) {
	if !s.inFinally {
		s.feed(s.runError, message)
		return
	}
	s.feed(s.failures, message)
	s.feed(s.deadLetters, message)
}

func (t *tracer) traceAction(a *Actor, s *readScope) actionTrace {
	if a.Action == nil {
		return actionTrace{}
	}
	origin := t.origins[a.ID]
	templates := []*dsl.Value{a.Action.Args}
	if a.server != nil {
		templates = append(templates, a.server.Action.Args)
	}
	if a.Tool == nil {
		providers, _ := t.g.Facts.Uses(a.Node)
		if a.kind() == plan.LLM && !hasFixedModels(a.Action.Args) {
			providers = t.g.Tree.Providers
		}
		for _, provider := range providers {
			templates = append(templates, provider.Args)
		}
	}
	var reads, faults []datum
	for _, template := range templates {
		eachExpr(template, func(e *dsl.Expr) {
			reads = append(reads, t.remarked(s.expr(e), remark{t.g, e.Span, "`%[1]s` reads it in %[2]s", a.Name.Text, quoteBriefly(e.Text)}))
		})
		faults = append(faults, s.errorOf(template))
	}
	if a.Tool != nil && (a.kind() == plan.MCP || a.kind() == plan.Exit || a.kind() == plan.Call && a.Action.Args.Field("with") == nil) {
		reads = append(reads, s.args)
	}
	arguments := t.join(reads...)
	trace := actionTrace{request: arguments}
	switch {
	case a.Child != nil:
		trace = t.traceSubgraph(a, s)
	case a.kind() == plan.HTTP:
		trace.result = origin
	case a.kind() == plan.LLM:
		arguments = t.add(arguments)
		trace = t.traceTools(a, s, arguments)
	case a.kind() != plan.Wait:
		trace.result = t.join(origin, t.remarked(arguments, remark{t.g, a.Action.Kind.Span, "the result of `%[1]s` can repeat it", a.Name.Text, ""}))
	}
	t.feed(t.arguments[a.ID], arguments)
	trace.fault = t.join(append(faults, trace.fault, trace.result, arguments)...)
	if a.kind() == plan.LLM && (len(a.Tools) > 0 || a.Action.Args.Field("fallback_models") != nil) {
		trace.failures = t.join(trace.failures, trace.fault, s.item)
	}
	return trace
}

func hasFixedModels(args *dsl.Value) (fixed bool) {
	fixed = true
	for _, key := range []string{"model", "fallback_models"} {
		eachExpr(args.Field(key), func(*dsl.Expr) { fixed = false })
	}
	return fixed
}

// traceTools adds to a model's conversation all that its tools reply. It may repeat any of it, to any tool.
func (t *tracer) traceTools(a *Actor, s *readScope, conversation datum) actionTrace {
	answer := t.join(t.origins[a.ID], t.remarked(conversation, remark{t.g, a.Action.Kind.Span, "the model of `%[1]s` can repeat it", a.Name.Text, ""}))
	trace := actionTrace{result: answer}
	for _, tool := range a.Tools {
		called := t.traceAction(tool, &readScope{tracer: t, state: s.state, inFinally: s.inFinally, args: answer})
		reply := t.join(called.result, called.fault)
		t.feed(conversation, t.remarked(reply, remark{t.g, a.Name.Span, "the tool `%[2]s` gives it to the model of `%[1]s`", a.Name.Text, tool.Name.Text}))
		t.feed(conversation, answer) // the refusal of a call quotes it
		trace.failures = t.join(trace.failures, called.failures)
		if called.deadLetters != 0 {
			trace.deadLetters = t.join(trace.deadLetters, called.deadLetters, s.item)
		}
	}
	return trace
}

func (t *tracer) traceSubgraph(a *Actor, s *readScope) actionTrace {
	face := t.faces[a.Child.Index]
	here := map[datum]datum{} // this use's own vertex for each value that leaves the subgraph
	leave := func(there datum) datum {
		if there != 0 && here[there] == 0 {
			here[there] = t.add()
			t.connect(there, here[there], leavingLink)
		}
		return here[there]
	}
	origin := t.origins[a.ID]
	trace := actionTrace{
		outputs: map[string]datum{}, result: t.add(origin), fault: leave(face.fatal),
		failures: t.join(leave(face.failures), s.item), deadLetters: t.join(leave(face.deadLetters), s.item),
	}
	for _, output := range face.outputs {
		trace.outputs[output.name] = t.join(origin, leave(output.value))
		t.feed(trace.result, leave(output.value))
	}
	inputs := a.Action.Args.Field("inputs")
	for _, in := range a.Child.Plan.Inputs {
		given := inputs.Field(in.Name)
		if given == nil {
			continue
		}
		value := t.remarked(s.template(given), remark{t.g, given.Span, "`%[1]s` passes it to its subgraph as `inputs.%[2]s`", a.Name.Text, in.Name})
		t.connect(value, face.inputs[in.Name], enteringLink)
		back := t.remarked(value, remark{t.g, a.Action.Kind.Span, "the subgraph `%[1]s` can give it back", a.Child.Plan.Name, ""})
		for _, there := range face.reaches[in.Name] {
			t.feed(leave(there), back)
		}
	}
	return trace
}

func quoteBriefly(text string) string {
	const longest = 60
	if runes := []rune(text); len(runes) > longest {
		text = string(runes[:longest]) + "…"
	}
	return quote(text)
}
