package form

// Fields are read as values here. A field that cannot be read gets a problem.

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/graphc/graphc/schema"
)

const (
	fillIn    = "Fill this in."
	chooseOne = "Choose one."
)

// value is not ok for a field that is left out.
func (f *field) value() (value any, ok bool) {
	if f.given {
		value, ok = f.read(), true
	} else {
		value, ok = f.emptyValue()
	}
	if ok && f.problem == "" && (len(f.children) == 0 || f.firstProblem() == nil) {
		f.check(value)
	}
	return value, ok
}

func (f *field) emptyValue() (value any, ok bool) {
	switch {
	case !f.required && !f.initial.exists:
		return nil, false
	case f.shape.nullable:
		return nil, true
	case f.kind == textKind && (!f.required || f.initial.value == "") && f.shape.brokenRule("") == "":
		return "", true // whoever clears a default does not want it back
	case !f.required && f.kind != ticksKind:
		return nil, false
	case f.kind == choiceKind:
		f.problem = chooseOne
	case f.kind == textKind || f.kind == numberKind || f.kind == jsonKind:
		f.problem = fillIn
	default:
		return f.read(), true
	}
	return nil, false
}

// needsInput reports whether the field is refused when it is empty.
func (f *field) needsInput() bool {
	switch {
	case !f.required || f.shape.nullable || f.isRow || f.initial.value == "":
		return false
	case f.kind == listKind || f.kind == ticksKind:
		least, _ := f.shape.keywords["minItems"].(int)
		return least > 0
	}
	return f.kind != groupKind && f.kind != fixedKind
}

func (f *field) read() (value any) {
	if f.unchanged && f.initial.exists {
		return f.initial.value
	}
	switch f.kind {
	case textKind:
		value = f.readText()
	case numberKind:
		value, f.problem = readNumber(f.text(), f.shape.integer)
	case jsonKind:
		value, f.problem = f.shape.readJSON(f.text())
	case choiceKind:
		value = f.readChoice(f.text())
	case ticksKind:
		value = f.readTicks()
	case groupKind:
		value = f.readMembers()
	case listKind, optionalKind:
		value = f.readRows()
	case fixedKind:
		value = f.shape.keywords["const"]
	}
	return value
}

// readText keeps a text as it was typed, but for what nobody can see and the schema does not want.
func (f *field) readText() string {
	text := f.text()
	// Enter after a single line was meant to send it.
	if line := strings.TrimRight(text, "\n"); !strings.Contains(line, "\n") {
		text = line
	}
	// A phone puts a space after a word that it has completed.
	if f.shape.has("format") || f.shape.brokenRule(text) != "" {
		return strings.TrimSpace(text)
	}
	return text
}

func (f *field) readChoice(chosen string) any {
	at := slices.IndexFunc(f.shape.options, func(o option) bool { return o.token == chosen })
	if at < 0 {
		f.problem = chooseOne
		return nil
	}
	return f.shape.options[at].value
}

func (f *field) readTicks() []any {
	items := []any{}
	for _, ticked := range f.texts {
		if ticked != "" { // the hidden field before the boxes
			items = append(items, f.readChoice(ticked))
		}
	}
	return items
}

func (f *field) readMembers() object {
	values := object{}
	maps.Copy(values, f.unnamed)
	for _, child := range f.children {
		value, ok := child.value()
		switch {
		case ok && child.isOthers:
			others, isObject := value.(object)
			hasOwnField := func(m member) bool { _, found := others[m.key]; return found }
			if child.problem == "" && (!isObject || slices.ContainsFunc(f.shape.members(), hasOwnField)) {
				child.problem = "Write an object here, with only the names that have no field above."
			}
			maps.Copy(values, others)
		case ok:
			values[child.key] = value
		}
	}
	return values
}

func (f *field) readRows() any {
	items := []any{}
	for _, row := range f.givenRows() {
		item, _ := row.value()
		items = append(items, item)
	}
	switch {
	case len(items) == 0 && f.initial.exists && f.initial.value == nil:
		return nil
	case len(items) > 0 && f.kind == optionalKind:
		return items[0]
	}
	return items
}

func (f *field) givenRows() []*field {
	return slices.DeleteFunc(slices.Clone(f.children), func(row *field) bool { return !row.given })
}

// check tries the field's own rules, so that every field can have its error at
// once. Then the validator judges the whole value, and names one fault at a time.
func (f *field) check(value any) {
	s := f.shape
	f.problem = s.brokenRule(value)
	if text, isText := value.(string); isText && f.problem != "" {
		f.problem += s.keyboardsPart(text)
	}
	if f.problem != "" || s.depth > 0 || s.isInputs {
		return
	}
	compiled, err := schema.Compile(s.document)
	if err == nil {
		err = compiled.Validate(value)
	}
	if fault, isFault := errors.AsType[*schema.Error](err); isFault {
		f.blame(fault.Path, fault.Message)
	} else if err != nil {
		f.problem = err.Error()
	}
}

// blame gives a fault to the innermost field on its path.
func (f *field) blame(path []any, message string) {
	rows := f.givenRows()
	if f.kind == optionalKind && len(rows) > 0 {
		rows[0].blame(path, message)
		return
	}
	if len(path) == 0 {
		if !f.blameMissing(message) {
			f.problem = plainWords(nil, message)
		}
		return
	}
	if index, isIndex := path[0].(int); isIndex && index < len(rows) {
		rows[index].blame(path[1:], message)
		return
	}
	for _, child := range f.children {
		if child.isOthers { // it is the last
			child.blame(path, message)
			return
		}
		if child.key == path[0] {
			child.blame(path[1:], message)
			return
		}
	}
	f.problem = plainWords(path, message)
}

// blameMissing marks the properties that a condition of the schema requires.
func (f *field) blameMissing(message string) (found bool) {
	for _, child := range f.children {
		quoted := "'" + child.key + "'"
		isMissing := strings.HasPrefix(message, "missing properties: ") && strings.Contains(message, quoted)
		if isMissing || strings.HasPrefix(message, "property "+quoted+" is required") {
			child.problem, found = "The other answers make this one required.", true
		}
	}
	return found
}
