package form

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// Sizes are counted in fields. One with much text or many options counts as several.
const (
	bytesPerField = 1000
	// shapeRoom bounds what a list or an object shows at first. A larger one is a JSON box.
	shapeRoom = 300
	// formRoom bounds a form to which rows have been added.
	formRoom = 3000
)

// field is a shape at one place in a form, with what stands in it.
type field struct {
	place
	kind kind // that of the shape, unless the place or the size asks for another

	texts    []string // what is typed, or the tokens that are chosen
	children []*field
	unnamed  object // the properties of the initial value that no field shows
	// unchanged says that texts is how the initial value is shown. The field then
	// gives that very value, even one that a browser cannot send, such as "\r".
	unchanged bool
	// given says that the field or one inside it is not empty.
	given   bool
	canGrow bool
	focused bool
	problem string
}

// place is what a field takes from the field around it.
type place struct {
	shape    *shape
	name     string
	key      string // of a property, or of a row
	label    string
	required bool
	initial  initial
	inRow    bool // it is a row, or lies inside one
	isRow    bool
	isBare   bool // it is the row of an optionalKind
	isOthers bool // it has the properties that have no field of their own
}

// initial is the value that a field shows until someone changes it.
type initial struct {
	value  any
	exists bool
	// settled says that a default, here or further out, has said whether there is a value.
	settled bool
}

// builder makes fields. One that was not sent has its initial value.
type builder struct {
	sent       url.Values
	action     string
	room, used int
	measuring  bool
}

func (b *builder) isFull() bool { return b.used > b.room }

func (b *builder) root(s *shape) *field {
	return b.build(place{shape: s, name: rootName, label: "Answer", required: true})
}

func (b *builder) build(p place) *field {
	s := p.shape
	if value, hasDefault := s.keywords["default"]; hasDefault && !p.initial.settled {
		p.initial = initial{value, true, true}
	}
	p.label = cmp.Or(s.text("title"), p.label)
	f := &field{place: p, kind: b.kindAt(p)}
	b.used += f.size()
	switch f.kind {
	case groupKind:
		b.addMembers(f)
	case listKind, optionalKind:
		b.addRows(f)
	case fixedKind:
		f.given = f.initial.exists
	default:
		b.addTexts(f)
	}
	return f
}

func (b *builder) kindAt(p place) kind {
	s := p.shape
	isContainer := (s.kind == groupKind || s.kind == listKind) && !s.isInputs
	switch {
	case s.has("const") && p.required && !p.isRow:
		return fixedKind
	case isContainer && !b.measuring && s.measure() > shapeRoom:
		return jsonKind
	case s.kind == groupKind && !p.isBare && (s.nullable || (!p.required && !s.has("default"))):
		return optionalKind
	}
	return s.kind
}

// measure depends on the schema alone, so a field is of the same kind in every request.
func (s *shape) measure() int {
	if s.size == 0 {
		b := builder{room: shapeRoom, measuring: true}
		b.build(place{shape: s, required: true, isBare: true})
		s.size = b.used
	}
	return s.size
}

func (f *field) size() int {
	const markupOfOption = 100
	s := f.shape
	size := len(f.name) + len(f.label) + len(s.text("description")) + len(s.text("pattern"))
	for _, o := range s.options {
		size += markupOfOption + len(o.token) + len(o.label)
	}
	if f.initial.exists {
		size += len(jsonvalue.Text(f.initial.value))
	}
	return 1 + min(size/bytesPerField, shapeRoom/2) // so that any one field fits
}

func (b *builder) addTexts(f *field) {
	shown := f.initialTexts()
	f.texts = shown
	if sent := b.sent[f.name]; sent != nil {
		f.texts = nil
		for _, text := range sent {
			f.texts = append(f.texts, asBrowsersKeep(text))
		}
	}
	isEmpty := func(text string) bool { return text == "" }
	f.unchanged = slices.Equal(slices.DeleteFunc(slices.Clone(f.texts), isEmpty), slices.DeleteFunc(slices.Clone(shown), isEmpty))
	isTyped := f.kind != choiceKind && f.kind != ticksKind
	f.given = (f.unchanged && f.initial.exists) || slices.ContainsFunc(f.texts, func(text string) bool {
		return text != "" && (!isTyped || strings.TrimSpace(text) != "")
	})
}

func (f *field) initialTexts() (texts []string) {
	value := f.initial.value
	switch {
	case !f.initial.exists:
		return nil
	case value == nil:
		return []string{""}
	case f.kind == choiceKind:
		return []string{token(value)}
	case f.kind == jsonKind:
		return []string{indented(value)}
	case f.kind != ticksKind:
		return []string{asBrowsersKeep(jsonvalue.Text(value))}
	}
	for _, o := range f.shape.options {
		if slices.ContainsFunc(list(value), func(item any) bool { return jsonvalue.Equal(item, o.value) }) {
			texts = append(texts, o.token)
		}
	}
	return texts
}

// asBrowsersKeep ends each line with LF. A browser sends CRLF, and cannot hold a NUL.
func asBrowsersKeep(text string) string {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	return strings.ReplaceAll(text, "\x00", "\uFFFD")
}

func (f *field) text() string {
	if len(f.texts) == 0 {
		return ""
	}
	return f.texts[0]
}

func memberName(parent, key string) string {
	return parent + "." + strings.ReplaceAll(url.QueryEscape(key), ".", "%2E")
}

func (b *builder) addMembers(f *field) {
	values, isObject := f.initial.value.(object)
	if f.initial.exists && !isObject { // null, which the optionalKind around it stands for
		f.initial = initial{}
	}
	f.given = f.initial.exists
	f.unnamed = maps.Clone(values)
	for _, m := range f.shape.members() {
		if b.isFull() {
			return
		}
		value, exists := values[m.key]
		delete(f.unnamed, m.key)
		f.adopt(b.build(place{
			shape: m.shape, name: memberName(f.name, m.key), key: m.key, label: m.key, required: m.required,
			initial: initial{value, exists, f.initial.settled}, inRow: f.inRow,
		}))
	}
	if others := f.shape.others(); others != nil {
		p := place{shape: others, name: f.name + ".*", label: "Other fields", isOthers: true}
		if len(f.unnamed) > 0 {
			p.initial, f.unnamed = initial{f.unnamed, true, true}, nil
		}
		f.adopt(b.build(p))
	}
}

func (f *field) adopt(child *field) {
	f.children = append(f.children, child)
	f.given = f.given || child.given
}

// addRows reads the keys of the rows from hidden fields. A row keeps its key when
// others are removed. The first keys are those of the initial value's items.
func (b *builder) addRows(f *field) {
	items := f.initialItems()
	f.given = f.initial.exists && (f.kind == listKind || f.initial.value == nil)
	keys, next := b.rowKeys(f, len(items))
	for _, key := range keys {
		if b.isFull() {
			return
		}
		if b.action == remove+memberName(f.name, strconv.Itoa(key)) {
			f.focused = true
		} else {
			f.adopt(b.buildRow(f, key, items))
		}
	}
	switch {
	case b.measuring:
	case b.action == add+f.name && len(f.children) < f.mostRows():
		b.addRow(f, next)
	case b.sent[f.name] == nil && len(keys) == 0 && !f.inRow && b.used < shapeRoom && f.mostRows() > 0:
		// An empty row saves a click. One with defaults would be sent although nobody asked for it.
		if row := b.buildRow(f, next, nil); !row.given {
			f.adopt(row)
		}
	}
	f.canGrow = len(f.children) < f.mostRows()
}

// addRow leaves room for the fields that follow, so that the form can still be sent.
func (b *builder) addRow(f *field, key int) {
	if len(b.sent) > formRoom/2 || b.used > formRoom/2 {
		f.problem, f.focused = "This form has no room for more.", true
		return
	}
	row := b.buildRow(f, key, nil)
	row.firstControl().focused = true
	f.adopt(row)
}

func (f *field) initialItems() []any {
	if f.kind == optionalKind && f.initial.value != nil {
		return []any{f.initial.value}
	}
	return list(f.initial.value)
}

func (f *field) mostRows() int {
	if f.kind == optionalKind {
		return 1
	}
	if most, isBounded := f.shape.keywords["maxItems"].(int); isBounded {
		return most
	}
	return formRoom
}

// rowKeys also gives a key that no row has.
func (b *builder) rowKeys(f *field, initialRows int) (keys []int, next int) {
	if b.sent[f.name] == nil {
		for key := range initialRows {
			keys = append(keys, key)
		}
	}
	next = initialRows
	for _, text := range b.sent[f.name] {
		if key, err := strconv.ParseUint(text, 10, 30); err == nil {
			keys = append(keys, int(key))
			next = max(next, int(key)+1)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys), next // a row that came twice would multiply its text
}

func (b *builder) buildRow(f *field, key int, items []any) *field {
	p := place{shape: f.shape, key: strconv.Itoa(key), label: f.label, required: true, inRow: true, isRow: true, isBare: f.kind == optionalKind}
	p.name = memberName(f.name, p.key)
	if key < len(items) {
		p.initial = initial{items[key], true, true}
	}
	if p.isBare {
		return b.build(p)
	}
	p.shape = f.shape.item()
	row := b.build(p)
	row.label += " " + strconv.Itoa(len(f.children)+1)
	return row
}

func (f *field) firstControl() *field {
	for _, child := range f.children {
		if child.kind != fixedKind {
			return child.firstControl()
		}
	}
	return f
}

func (f *field) firstProblem() *field {
	if f.problem != "" {
		return f
	}
	for _, child := range f.children {
		if found := child.firstProblem(); found != nil {
			return found
		}
	}
	return nil
}
