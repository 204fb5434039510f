// Package form turns a schema into HTML fields, and what a browser sends back
// into a value, or into the same fields with each error at its field.
//
// It keeps nothing between requests, and needs no script. A schema is read as a
// tree of shapes. The shapes and what was sent make a tree of fields, which is
// then read as a value, or written as HTML.
//
// A field's name is its path, as in `v.people.2.age`. No name is a plain word,
// since that would hide a property of the <form> element from scripts.
package form

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"unicode/utf8"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/schema/jsonvalue"
)

type object = map[string]any

const (
	rootName = "v"
	// versionName is the first field of every form. It has a digest of the schema.
	versionName = "graphc_form"
	// actionName is the name of every button.
	actionName = "graphc_do"
)

// The values of buttons. A field's name follows those that end in a colon.
const (
	send    = "send"
	approve = "approve"
	refuse  = "refuse"
	add     = "add:"
	remove  = "remove:"
)

// Form is the fields for one value. It is not safe for concurrent use.
type Form struct {
	root    *shape
	version string
	changed string // what it means if the version differs
	buttons []button
}

const (
	fieldsChanged = "Nothing was sent, because the fields have changed. Check them, and try again."
	// QuestionChanged is the problem of a form that was filled in for another question.
	QuestionChanged = "Nothing was sent, because the question has changed. Read it again before you answer."
)

type button struct{ action, label string }

// ForInputs asks for the inputs of a graph, and gives them as an object.
func ForInputs(inputs []plan.Input) *Form {
	root := &shape{kind: groupKind, isInputs: true}
	for _, input := range inputs {
		s := newDocumentShape(input.Schema)
		if input.Default != nil {
			s.keywords["default"] = input.Default
		}
		root.knownMembers = append(root.knownMembers, member{input.Name, s, input.Required})
	}
	return &Form{root, digest(inputs), fieldsChanged, []button{{send, "Start"}}}
}

// ForAnswer asks for the answer to a question. With no schema, that is any text.
func ForAnswer(returns map[string]any) *Form {
	if len(returns) == 0 {
		returns = object{"type": "string", "default": ""}
	}
	return &Form{newDocumentShape(returns), digest(returns), fieldsChanged, []button{{send, "Send"}}}
}

// ForQuestion is [ForAnswer] for an address at which the question may change. It takes no answer to another.
func ForQuestion(message string, data any, returns map[string]any) *Form {
	f := ForAnswer(returns)
	f.version, f.changed = digest([]any{message, data, f.version}), QuestionChanged
	return f
}

// ForApproval asks whether a tool may be called. The note is a text area, so Enter in it presses no button.
func ForApproval() *Form {
	note := object{"type": "string", "title": "Note", "description": "The model reads it if you refuse."}
	f := ForAnswer(object{"type": "object", "properties": object{"note": note}})
	f.buttons = []button{{approve, "Approve"}, {refuse, "Refuse"}}
	return f
}

func digest(source any) string {
	sum := sha256.Sum256([]byte(jsonvalue.Text(source)))
	return fmt.Sprintf("%x", sum[:8])
}

// IsSubmission tells a body that one of these forms has sent from any other.
func IsSubmission(body []byte) bool { return bytes.HasPrefix(body, []byte(versionName+"=")) }

// Filled is a form with what a person has put in it.
type Filled struct {
	// Done says that the person has sent the form, and that the schema accepts Value.
	Done  bool
	Value any
	// Problem says why a form that was sent is not done.
	Problem string

	form *Form
	root *field
}

// Blank gives the form as it is at first, with its defaults.
func (f *Form) Blank() *Filled { return f.show(nil) }

// Refill gives the form with the texts of another form, whose fields have the names of the properties.
// The name "" stands for the whole value.
func (f *Form) Refill(texts url.Values) *Filled {
	sent := url.Values{rootName: texts[""]}
	for key, values := range texts {
		sent[memberName(rootName, key)] = values
	}
	return f.show(sent)
}

func (f *Form) show(sent url.Values) *Filled {
	b := builder{sent: sent, room: f.room()}
	return &Filled{form: f, root: b.root(f.root)}
}

// room is how large the form may grow. Each input is bounded by itself.
func (f *Form) room() int { return formRoom + len(f.root.knownMembers)*shapeRoom }

// Submit takes a URL-encoded body, and does what its button asks. With no
// button, it only fills the fields. The error is for a body that no form sends.
func (f *Form) Submit(body []byte) (*Filled, error) {
	sent, err := parseBody(body)
	if err != nil {
		return nil, err
	}
	action := sent.Get(actionName)
	b := builder{sent: sent, action: action, room: f.room()}
	filled := &Filled{form: f, root: b.root(f.root)}
	if b.isFull() {
		return nil, errors.New("the form has too many fields")
	}
	switch {
	case !f.sendsOn(action):
	case sent.Get(versionName) != f.version:
		filled.Problem = f.changed
	default:
		filled.read(action)
	}
	return filled, nil
}

func parseBody(body []byte) (url.Values, error) {
	sent, err := url.ParseQuery(string(body))
	if err != nil {
		return nil, fmt.Errorf("the body is not a form: %w", err)
	}
	for _, texts := range sent {
		for _, text := range texts {
			if !utf8.ValidString(text) {
				return nil, errors.New("the form is not UTF-8")
			}
		}
	}
	return sent, nil
}

func (f *Form) sendsOn(action string) bool {
	for _, b := range f.buttons {
		if b.action == action {
			return true
		}
	}
	return false
}

func (f *Filled) read(action string) {
	value, _ := f.root.value()
	if first := f.root.firstProblem(); first != nil {
		first.focused = true
		f.Problem = "Nothing was sent. Correct what is marked, and try again."
		return
	}
	if action != send {
		value.(object)["approved"] = action == approve
	}
	f.Done, f.Value = true, value
}
