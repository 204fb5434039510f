package form

// Fields as HTML. viewer/form.css has their style.

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/graphc/graphc/schema/jsonvalue"
)

const (
	// mostRadios is how many options are shown side by side. More are a list that drops down.
	mostRadios = 6
	// mostExamples bounds the schemas that one form compiles for its hints.
	mostExamples = 20
)

type writer struct {
	*Page
	idPrefix string // random, since a page may have several forms
	ids      int
	examples map[*shape]string
}

// AddForm writes what stands inside a <form class="schema-form">.
func (p *Page) AddForm(f *Filled) {
	w := &writer{Page: p, idPrefix: fmt.Sprintf("f%x-", rand.Uint64()), examples: map[*shape]string{}}
	w.Add(`<input type="hidden" name="%s" value="%s">`, versionName, f.form.version)
	if f.form.sendsOn(send) { // Enter presses the first button, which must not be a row's
		w.Add(`<button class="form-unseen" tabindex="-1" aria-hidden="true" name="%s" value="%s"></button>`, actionName, send)
	}
	if f.Problem != "" {
		w.Add(`<p class="form-alert" role="alert">%s</p>`, f.Problem)
	}
	w.field(f.root)
	w.Add(`<div class="form-buttons">`)
	for _, b := range f.form.buttons {
		w.Add(`<button name="%s" value="%s"`, actionName, b.action)
		if b.action != refuse {
			w.attribute("class", "primary")
		}
		w.Add(`>%s</button>`, b.label)
	}
	w.Add(`</div>`)
}

// control is a field with the ids of its parts.
type control struct {
	*field
	id    string
	notes []string
}

func (w *writer) field(f *field) {
	w.ids++
	c := &control{field: f, id: w.idPrefix + strconv.Itoa(w.ids)}
	switch {
	case f.kind == groupKind || f.kind == listKind || f.kind == optionalKind:
		w.container(c)
	case f.kind == ticksKind || (f.kind == choiceKind && len(f.shape.options) <= mostRadios):
		w.boxes(c)
	default:
		w.Add(`<div class="form-field"><label for="%s"`, c.id)
		w.caption(c)
		w.Add(`</label>`)
		w.notes(c)
		w.single(c)
		w.Add(`</div>`)
	}
}

// caption ends the opening tag of a label or a legend, and writes its text.
func (w *writer) caption(c *control) {
	if c.isRow && c.kind != groupKind { // the list's own caption says enough to the eye
		w.attribute("class", "form-unseen")
	}
	w.Add(`>%s`, c.label)
	if c.needsInput() {
		w.Add(` <span class="form-mark">(required)</span>`)
	}
	if c.kind == optionalKind {
		w.Add(` <span class="form-mark">(optional)</span>`)
	}
}

func (w *writer) notes(c *control) {
	note := func(class, text string) {
		if text != "" {
			c.notes = append(c.notes, c.id+"-"+strconv.Itoa(len(c.notes)))
			w.Add(`<p class="%s" id="%s">%s</p>`, class, c.notes[len(c.notes)-1], text)
		}
	}
	if !c.isBare {
		note("form-hint", c.shape.text("description"))
	}
	if c.kind == jsonKind {
		note("form-hint", w.jsonHint(c.shape))
	}
	note("form-hint", c.hint())
	note("form-error", c.problem)
}

func (w *writer) jsonHint(s *shape) string {
	example, isKnown := w.examples[s]
	if !isKnown && len(w.examples) < mostExamples {
		example = s.example()
		w.examples[s] = example
	}
	hint := "Write this as JSON"
	if s.takes("") {
		hint = "Write this as plain text, or as JSON"
	}
	if example != "" {
		hint += ", such as " + example
	}
	return hint
}

// common writes the attributes that tie an element to its field.
func (w *writer) common(c *control, takesFocus bool) {
	w.attribute("name", c.name)
	w.attribute("aria-describedby", strings.Join(c.notes, " "))
	if c.problem != "" {
		w.attribute("aria-invalid", "true")
	}
	w.flag("autofocus", c.focused && takesFocus)
}

func (w *writer) single(c *control) {
	open := func(tag string) {
		w.Add(`<%s id="%s"`, tag, c.id)
		w.common(c, true)
		if c.needsInput() { // `required` would have the browser show its own errors, one at a time
			w.attribute("aria-required", "true")
		}
	}
	switch {
	case c.kind == fixedKind:
		w.Add(`<output id="%s">%s</output>`, c.id, label(c.shape.keywords["const"]))
	case c.kind == choiceKind:
		open("select")
		w.Add(`><option value=""></option>`)
		for _, o := range c.shape.options {
			w.Add(`<option value="%s"`, o.token)
			w.flag("selected", o.token == c.text())
			w.Add(`>%s</option>`, o.label)
		}
		w.Add(`</select>`)
	case (c.kind == numberKind || (c.kind == textKind && c.shape.isLine())) && !strings.Contains(c.text(), "\n"):
		open("input")
		w.keyboard(c.field)
		w.Add(` type="%s" value="%s">`, c.inputType(), c.text())
	default:
		const mostRows = 12
		open("textarea")
		w.keyboard(c.field)
		rows := strings.Count(c.text(), "\n") + 2
		if c.kind == jsonKind {
			w.attribute("class", "form-json")
		}
		// A browser drops the first line break of a text area.
		w.Add(" rows=\"%s\">\n%s</textarea>", strconv.Itoa(min(rows, mostRows)), c.text())
	}
}

// inputType avoids a date's field for a text that it would drop.
func (f *field) inputType() string {
	_, err := time.Parse(time.DateOnly, f.text())
	if f.kind == textKind && f.shape.text("format") == "date" && (err == nil || f.text() == "") {
		return "date"
	}
	return "text"
}

// keyboard tells a phone which keys to show, and whether to correct what is typed.
func (w *writer) keyboard(f *field) {
	w.attribute("inputmode", f.inputMode())
	if f.isProse() {
		w.attribute("dir", "auto")
	} else {
		w.Add(` autocapitalize="none" autocorrect="off" spellcheck="false"`)
	}
}

func (f *field) inputMode() string {
	s := f.shape
	mayBeNegative := true // an iPhone's keys for numbers have no minus
	for _, keyword := range []string{"minimum", "exclusiveMinimum"} {
		if least, isBounded := jsonvalue.Float(s.keywords[keyword]); isBounded && least >= 0 {
			mayBeNegative = false
		}
	}
	switch {
	case f.kind == numberKind && !mayBeNegative && s.integer:
		return "numeric"
	case f.kind == numberKind && !mayBeNegative:
		return "decimal"
	case s.text("format") == "email":
		return "email"
	case s.text("format") == "uri":
		return "url"
	}
	return ""
}

// isProse guesses from the schema, the default and the name, as in `order_id`.
func (f *field) isProse() bool {
	shown, _ := f.initial.value.(string)
	isWord := shown != "" && !strings.ContainsAny(shown, " \n")
	lastWord := strings.ToLower(f.key[strings.LastIndexAny(f.key, "_-")+1:])
	isNamedAsCode := slices.Contains([]string{"id", "key", "code", "url", "email", "path", "file"}, lastWord)
	return f.kind == textKind && !f.shape.isCode() && !isWord && !isNamedAsCode
}

// boxes writes radio buttons or checkboxes.
func (w *writer) boxes(c *control) {
	inputType, options := "radio", c.shape.options
	w.Add(`<fieldset class="form-field"><legend`)
	w.caption(c)
	w.Add(`</legend>`)
	w.notes(c)
	switch {
	case c.kind == ticksKind:
		inputType = "checkbox"
		w.Add(`<input type="hidden" name="%s">`, c.name) // a browser sends nothing for boxes with no tick
	case c.shape.nullable || (!c.required && !c.initial.exists): // a radio button cannot be cleared
		options = append(slices.Clip(options), option{label: "No answer"})
	}
	w.Add(`<div class="form-options">`)
	for i, o := range options {
		w.Add(`<label><input type="%s" value="%s"`, inputType, o.token)
		w.common(c, i == 0)
		w.flag("checked", slices.Contains(c.texts, o.token) || (o.token == "" && c.text() == ""))
		w.Add(`> %s</label>`, o.label)
	}
	w.Add(`</div></fieldset>`)
}

func (w *writer) container(c *control) {
	hasCaption := c.kind != groupKind || (!c.isBare && (c.name != rootName || c.shape.has("title")))
	w.Add(`<fieldset`)
	if hasCaption {
		w.attribute("class", "form-field form-group")
	}
	// After a row was removed, the button that adds one takes the focus.
	if c.focused && (c.problem != "" || !c.canGrow) {
		w.Add(` tabindex="-1" autofocus`)
	}
	if c.problem != "" {
		w.attribute("aria-describedby", c.id)
	}
	w.Add(`>`)
	if hasCaption {
		w.Add(`<legend`)
		w.caption(c)
		w.Add(`</legend>`)
	}
	w.Add(`<div id="%s">`, c.id)
	w.notes(c)
	w.Add(`</div>`)
	if c.kind == groupKind {
		for _, child := range c.children {
			w.field(child)
		}
	} else {
		w.rows(c)
	}
	w.Add(`</fieldset>`)
}

func (w *writer) rows(c *control) {
	button := func(action, verb, what string, takesFocus bool) {
		w.Add(`<button name="%s" value="%s" aria-label="%s" formnovalidate`, actionName, action, verb+" "+what)
		w.flag("autofocus", takesFocus)
		w.Add(`>%s</button>`, verb)
	}
	w.Add(`<input type="hidden" name="%s">`, c.name) // says that the list was sent, even with no rows
	for _, row := range c.children {
		w.Add(`<div class="form-row"><input type="hidden" name="%s" value="%s">`, c.name, row.key)
		w.field(row)
		button(remove+row.name, "Remove", row.label, false)
		w.Add(`</div>`)
	}
	if c.canGrow {
		button(add+c.name, "Add", c.label, c.focused && c.problem == "")
	}
}
