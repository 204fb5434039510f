package check

import (
	"cmp"
	"slices"

	"github.com/graphc/graphc/compiler/internal/values"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/schema"
)

type fields = map[string]*expression.Type

// types has the types of the names that are the same all over a graph.
type types struct {
	inputsType, stateType, envType, secretsType *expression.Type

	keyTypes   []*expression.Type // by state key
	keySchemas []*schema.Schema   // the same, once type-mismatch has compiled them
	builtIns   map[string]*expression.Type
	actions    map[dsl.ActionSpec]actionTypes

	fitting map[[2]*expression.Type]bool // a value's type and a key's: large schemas are compared once
	misfits map[*dsl.Value]bool          // the writes and defaults that were reported
}

func (p *pass) declareTypes() {
	p.builtIns, p.actions = map[string]*expression.Type{}, map[dsl.ActionSpec]actionTypes{}
	record := expression.ArrayOf(expression.ObjectOf(p.failureFields()))
	inputs, state, secrets := fields{}, fields{failures: record, deadLetters: record}, fields{}
	for _, in := range p.tree.Inputs {
		inputs[in.Name.Text] = p.declaredType(in.Schema.JSON)
	}
	for _, key := range p.tree.State {
		t := p.declaredType(key.Schema.JSON)
		if kind := reducedKind(key); t == nil && kind != "" {
			t = expression.TypeOf(map[string]any{"type": kind})
		}
		if kind := reducedKind(key); kind != "" && !fitsReducer(t, kind) {
			t = nil // reported once, at the reducer
		}
		state[key.Name.Text], p.keyTypes = t, append(p.keyTypes, t)
	}
	if len(p.tree.Env) > 0 {
		env := fields{}
		for _, setting := range p.tree.Env {
			env[setting.Name.Text] = p.declaredType(setting.Schema.JSON)
		}
		p.envType = expression.ObjectOf(env)
	}
	for _, name := range p.tree.Secrets {
		secrets[name.Text] = expression.String
	}
	p.inputsType, p.stateType, p.secretsType = expression.ObjectOf(inputs), expression.ObjectOf(state), expression.ObjectOf(secrets)
}

// reducedKind returns the JSON type that a key's reducer works on, if only one.
func reducedKind(key *dsl.StateKey) string {
	switch key.Reducer.Text {
	case "append":
		return "array"
	case "merge":
		return "object"
	case "sum":
		return "number"
	}
	return ""
}

func fitsReducer(t *expression.Type, kind string) bool {
	return t.Allows(kind) || kind == "number" && t.Allows("integer")
}

func startsSet(key *dsl.StateKey) bool { return key.Default != nil || reducedKind(key) != "" }

// failureFields lists the codes and the nodes' names where it can, since a
// condition that misspells one would let the failure pass.
func (p *pass) failureFields() fields {
	text, optional := expression.String, expression.Nullable(expression.Integer)
	name := expression.OneOf(p.nodeNames.list)
	code := expression.OneOf([]string{
		"timeout", "connection", "http", "exit", "bad_result", "bad_write", "expression",
		"model", "unsupported_media", "circuit_open", "subgraph", "failed", "budget",
	})
	if p.tree.Broken || len(p.tree.Nodes) == 0 || len(p.subgraphs) > 0 || slices.ContainsFunc(p.nodes, func(n *node) bool { return n.runsSubgraph() || n.Broken }) {
		name = text // a child's failures are named `node/child`
	}
	return fields{
		"source": name, "node": name, "code": code, "message": text, "at": text,
		"status": optional, "attempts": expression.Integer, "index": optional, "item": nil,
		"tier": expression.OneOf([]string{"core", "supplementary"}),
	}
}

// endedRun names the type that `run` has in `finally`.
const endedRun = "ended run"

// builtIn returns the type of `run`, `node` or `error`.
func (p *pass) builtIn(name string) *expression.Type {
	if p.builtIns[name] == nil {
		text := expression.String
		var f fields
		switch name {
		case "run", endedRun:
			f = fields{"id": text, "started_at": text, "dir": text}
			if name == endedRun {
				cause := expression.Nullable(expression.ObjectOf(p.failureFields()))
				code := expression.OneOf([]string{ // the last is for a subgraph whose node's timeout has passed
					"node_failed", "edge_condition", "invalid_route", "reducer", "output", "step_limit", "deadline", "panic", "invalid_input", "timeout",
				})
				f["status"] = expression.OneOf(values.Statuses)
				f["error"] = expression.Nullable(expression.ObjectOf(fields{"code": code, "message": text, "node": expression.Nullable(text), "cause": cause}))
			}
		case "node":
			f = fields{"key": text}
		case "error":
			f = p.failureFields()
			f["items"] = expression.Nullable(expression.ArrayOf(nil))
			f["messages"], _ = p.typesOf(dsl.SpecOf(string(plan.LLM))).meta.Field("messages")
		}
		p.builtIns[name] = expression.ObjectOf(f)
	}
	return p.builtIns[name]
}

// actionTypes has the types of `result`, without `returns`, and of `meta`.
type actionTypes struct{ result, meta *expression.Type }

func (p *pass) typesOf(action dsl.ActionSpec) actionTypes {
	known, ok := p.actions[action]
	if !ok {
		result, added := action.Schemas()
		meta := fields{"attempts": expression.Integer, "finished_at": expression.String}
		for name, field := range added {
			keywords, _ := field.(map[string]any)
			meta[name] = expression.TypeOf(keywords)
		}
		known = actionTypes{expression.TypeOf(result), expression.ObjectOf(meta)}
		p.actions[action] = known
	}
	return known
}

func (p *pass) resultType(n *node) *expression.Type {
	switch {
	case n.Returns != nil:
		return p.declaredType(n.Returns.JSON)
	case n.Broken:
		return nil
	case n.child != nil:
		return n.child.outputs
	}
	if n.reply = p.replySchema(n); n.reply != nil {
		return expression.TypeOf(n.reply)
	}
	return cmp.Or(p.typeReply(n), p.typesOf(n.spec).result)
}

// replySchema is the schema that an `http` node's arguments give its result, or nil.
func (p *pass) replySchema(n *node) map[string]any {
	if n.kind != plan.HTTP {
		return nil
	}
	text := map[string]any{"type": "string"}
	switch mode, _ := constantText(n.argument(plan.HTTP, "read")); mode {
	case "text", "base64":
		return text
	case "file":
		return map[string]any{
			"type": "object", "required": []any{"path", "bytes", "sha256"},
			"properties": map[string]any{"path": text, "bytes": map[string]any{"type": "integer", "minimum": 0}, "sha256": text},
		}
	}
	return nil
}
