package check

import (
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
)

type fields = map[string]*expression.Type

// types has the types of the names that are the same all over a graph.
type types struct {
	inputsType, stateType, secretsType *expression.Type

	keyTypes []*expression.Type // by state key
	builtIns map[[2]string]*expression.Type
}

func (p *pass) declareTypes() {
	p.builtIns = map[[2]string]*expression.Type{}
	record := expression.ArrayOf(expression.ObjectOf(failureFields()))
	inputs, state, secrets := fields{}, fields{failures: record, deadLetters: record}, fields{}
	for _, in := range p.tree.Inputs {
		inputs[in.Name.Text] = expression.TypeOf(in.Schema.JSON)
	}
	for _, key := range p.tree.State {
		t := expression.TypeOf(key.Schema.JSON)
		if kind := reducedKind(key); t == nil && kind != "" {
			t = expression.TypeOf(map[string]any{"type": kind})
		}
		if kind := reducedKind(key); kind != "" && !fitsReducer(t, kind) {
			t = nil // reported once, at the reducer
		}
		state[key.Name.Text], p.keyTypes = t, append(p.keyTypes, t)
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

// StartingValue returns what a state key holds before any write, if anything.
func StartingValue(key *dsl.StateKey) (value any, set bool) {
	if key.Default != nil {
		return key.Default.JSON(), true
	}
	switch reducedKind(key) {
	case "array":
		return []any{}, true
	case "object":
		return map[string]any{}, true
	case "number":
		return 0, true
	}
	return nil, false
}

func startsSet(key *dsl.StateKey) bool { return key.Default != nil || reducedKind(key) != "" }

func failureFields() fields {
	text, optional := expression.String, expression.Nullable(expression.Integer)
	return fields{
		"source": text, "node": text, "code": text, "message": text, "at": text,
		"status": optional, "attempts": expression.Integer, "index": optional, "item": nil,
		"tier": expression.TypeOf(map[string]any{"enum": []any{"core", "supplementary"}}),
	}
}

// builtIn returns the type of `run`, `node`, `error`, or of `meta` for a kind of action.
func (p *pass) builtIn(name, action string) *expression.Type {
	if t := p.builtIns[[2]string{name, action}]; t != nil {
		return t
	}
	text, count := expression.String, expression.Integer
	var f fields
	switch name {
	case "run":
		f = fields{"id": text, "started_at": text}
	case "node":
		f = fields{"key": text}
	case "error":
		f = failureFields()
		f["items"] = expression.Nullable(expression.ArrayOf(nil))
	default:
		f = fields{"attempts": count, "finished_at": text}
	}
	switch action {
	case "http":
		f["status"], f["headers"] = count, expression.OpenObjectOf(fields{}, expression.Nullable(text))
	case "exec":
		f["stderr"] = text
	case "llm":
		f["model"], f["messages"] = text, expression.ArrayOf(nil)
		f["usage"] = expression.ObjectOf(fields{"prompt_tokens": count, "completion_tokens": count, "total_tokens": count})
	}
	t := expression.ObjectOf(f)
	p.builtIns[[2]string{name, action}] = t
	return t
}

func resultType(n *node) *expression.Type {
	switch {
	case n.Returns != nil:
		return expression.TypeOf(n.Returns.JSON)
	case n.Broken:
		return nil
	case n.kind == "exec" || n.kind == "llm":
		return expression.String
	case n.kind == "" || n.kind == "wait":
		return expression.Nil
	case n.child != nil:
		return n.child.outputs
	}
	return nil
}
