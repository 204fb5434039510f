package expression

// readPath gives the value of a path through objects, such as `result.text`. Most
// expressions are one, and this spares them a machine. It returns false for any
// other term, and for a path that fails, which a machine will explain.
func readPath(t *term, scope Scope) (any, bool) {
	if t.form == formName && scope != nil {
		return scope.Value(t.name), true
	}
	if t.form != formMember || scope == nil {
		return nil, false
	}
	from := t.args[0]
	key, ok := t.args[1].literalText()
	if !ok {
		return nil, false
	}
	if from.form == formName && from.name == "state" {
		return scope.State(key), true
	}
	base, _ := readPath(from, scope)
	object, ok := base.(map[string]any)
	return object[key], ok
}
