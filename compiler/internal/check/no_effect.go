package check

import (
	"slices"

	"github.com/graphc/graphc/compiler/internal/values"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/expression"
)

var noEffect = Check{
	Code:     "no-effect",
	Severity: diag.Warning,
	Summary:  "A setting or a person's answer cannot have the effect that it is there for.",
	Reason: "By default `retry` leaves out `exit` and `subgraph`, which are how programs and subgraphs usually fail. Settings " +
		"can also undo each other, as a `delay` above `max_delay` or a `timeout` past the deadline does. Redirects are followed " +
		"before `ok` is looked at, tools under `params` are never run, a message says only its `content`, and writing `[]` to an `append` key does not clear it. " +
		"After an `interrupt` the run goes on whatever the answer is, unless a condition tests it, and silence takes the `fallback`. " +
		"A `callback()` needs a question that is open or still to come, and a `form` needs a `callback()`.",
	Bad: `name: sync
start: pull
nodes:
  pull:
    exec: {command: [git, pull]}
    retry: {max_attempts: 3}
    next: end
`,
	Good: `name: sync
start: pull
nodes:
  pull:
    exec: {command: [git, pull]}
    retry: {max_attempts: 3, errors: [exit, timeout]}
    next: end
`,
	run: checkEffects,
}

func checkEffects(p *pass) {
	p.checkPolicies()
	p.checkAnswers()
	p.checkCallbackEffects()
	for a := range p.actionsInUse() {
		switch a.kind {
		case plan.HTTP:
			p.checkAccepted(a)
			p.checkReadMode(a)
		case plan.MCP:
			p.checkServerPolicies(a.node)
		case plan.LLM:
			p.checkModelSettings(a.node)
			p.checkMessages(a.args.Field("messages"))
			p.checkExitIsRead(a.node)
		}
	}
	for _, n := range p.nodes {
		p.checkEmptyWrites(n)
	}
}

func (p *pass) checkAccepted(a actionUse) {
	accepted := a.args.Field("ok")
	follows := a.args.Field("redirects").JSON() != false
	allSucceed := len(items(accepted)) > 0
	for _, item := range items(accepted) {
		status, _ := item.Scalar.(int)
		allSucceed = allSucceed && (status/100 == 2 || status/100 == 3 && !follows)
		allowsGet := (status == 301 || status == 302) && values.FailsIfMoved(a.args)
		if follows && !allowsGet && slices.Contains([]int{301, 302, 303, 307, 308}, status) {
			p.report(item.Span, "a redirect is followed before `ok` is looked at, so the node does not see the %d", status).
				help("write `redirects: false` in its place, or remove it to get the page that the redirect leads to")
			return
		}
	}
	if allSucceed && !slices.ContainsFunc(a.sites, func(s *Site) bool { return s.readsName("meta") }) {
		p.report(accepted.Span, "`ok` only adds statuses of 400 or more, so every other success still passes").
			help("to demand a status, write `expect: meta.status == %v`; otherwise remove `ok`", accepted.Items[0].Scalar)
	}
}

// checkReadMode reports a `returns` that describes the body, where `read` gives something else.
func (p *pass) checkReadMode(a actionUse) {
	if a.node == nil || a.node.Returns == nil {
		return
	}
	read, schema := a.args.Field("read"), a.node.Returns.JSON
	returns := expression.TypeOf(schema)
	required, _ := schema["required"].([]any)
	isOtherField := func(name any) bool { return name != "path" && name != "bytes" && name != "sha256" }
	switch mode, _ := constantText(read); {
	case mode == "file" && (!returns.Allows("object") || slices.ContainsFunc(required, isOtherField)):
		p.report(read.Span, "with `read: file` the result is `{path, bytes, sha256}`, which this node's `returns` never accepts").
			help("remove `returns`, which does not look into the file; or remove `read`")
	case mode == "base64" && !returns.Allows("string"):
		p.report(read.Span, "with `read: base64` the result is text, which this node's `returns` does not accept").help("remove `returns` or `read`")
	}
}

func (p *pass) checkModelSettings(n *node) {
	args := n.Action.Args
	hasTools, mayExit := len(items(args.Field("tools"))) > 0, len(n.exits()) > 0 || n.mayHideTools()
	for _, param := range entries(args.Field("params")) {
		switch name := param.Key.Text; {
		case name == "tools" && hasTools:
			p.report(param.Key.Span, "the node's `tools` replace these").help("declare every tool under the graph's `tools`, and name it in the node's")
		case name == "tools" && mayDeclareFunction(param.Value):
			p.report(param.Key.Span, "a tool under `params` is offered to the model, but nothing runs it").
				help("declare it under the graph's `tools`, and name it in the node's `tools`")
		case slices.Contains([]string{"system", "prompt", "max_turns", "fallback_models", "attachments", "retry", "returns"}, name):
			p.report(param.Key.Span, "under `params`, `%s` is only sent to the endpoint, as a field that it does not know", name).help("move it out of `params`")
		}
	}
	const moreTurns = "allow at least 2: one for the call, and one for the answer"
	switch turns, last := args.Field("max_turns"), args.Field("last_turn"); {
	case last != nil && !hasTools && !n.mayHideTools():
		p.report(last.Span, "without `tools` the model answers in its first turn, so `last_turn` does nothing").help("remove it, or give the node `tools`")
	case turns.JSON() != 1 || !hasTools:
	case last.JSON() == "answer":
		p.report(turns.Span, "the only turn is the last, in which the model must answer, so it can call no tool").help(moreTurns)
	case !mayExit:
		p.report(turns.Span, "with one turn, any call of a tool fails the node").help(moreTurns)
	}
}

// checkMessages reports a written-out message that says nothing. A model's own may hold only tool calls.
func (p *pass) checkMessages(list *dsl.Value) {
	for _, message := range items(list) {
		p.checkMessages(message) // a list is spliced in
		role, _ := constantText(message.Field("role"))
		if (role == "user" || role == "system" || role == "developer") && message.Field("content") == nil && !p.flawed {
			p.report(message.Field("role").Span, "this `%s` message has no `content`, so it tells the model nothing", role).
				help("put its text under `content`, as in `{role: %s, content: Hello}`", role)
		}
	}
}

// mayDeclareFunction is false for a list of the tools that an endpoint runs itself, such as its web search.
func mayDeclareFunction(tools *dsl.Value) bool {
	return tools.Whole || slices.ContainsFunc(tools.Items, func(tool *dsl.Value) bool {
		return tool.Kind == dsl.ScalarValue || tool.Field("function") != nil || tool.Field("parameters") != nil
	})
}

// checkEmptyWrites reports a write that seems meant to clear a key with a reducer.
func (p *pass) checkEmptyWrites(n *node) {
	for _, write := range n.Set {
		_, key := p.stateKey(write.Key.Text)
		if key == nil {
			continue
		}
		v, kind := write.Value, reducedKind(key)
		isEmpty := kind == "number" && v.Scalar == 0 ||
			kind == "array" && v.Kind == dsl.ListValue && len(v.Items) == 0 ||
			kind == "object" && v.Kind == dsl.MappingValue && len(v.Fields) == 0
		if isEmpty && !n.resets(key.Name.Text) && p.mayHoldWrites(n, key) {
			p.report(v.Span, "`%s` has the reducer `%s`, so this adds nothing and does not clear it", key.Name.Text, key.Reducer.Text).
				help("to clear it, write `reset: [%s]`", key.Name.Text)
		}
	}
}

// mayHoldWrites is false for the first node of a graph, which only spells out the starting value
// unless a thread carries the key, and for a fallback, which adds nothing in place of what failed.
func (p *pass) mayHoldWrites(n *node, key *dsl.StateKey) bool {
	if p.flow == nil || n.catches {
		return false
	}
	return key.Default != nil || p.isCarried(key.Name.Text) || slices.ContainsFunc(p.flow.In[n.id], func(c int) bool { return p.choices[c].From != p.flow.Start })
}
