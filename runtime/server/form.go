package server

// The page for a question with `form: true`. It has no script, and loads nothing.

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"html"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/schema/jsonvalue"
)

const formStyle = `body{font:1rem/1.5 system-ui,sans-serif;max-width:36rem;margin:2rem auto;padding:0 1rem;color-scheme:light dark}` +
	`h1{font-size:1.3rem}h1,pre{white-space:pre-wrap;overflow-wrap:anywhere}label,small{display:block}label{margin:1rem 0}` +
	`textarea,select,input{display:block;box-sizing:border-box;width:100%}textarea,select,input,button{font:inherit;padding:.4rem}`

// page is HTML. Only its formats are markup: every value is escaped.
type page struct{ strings.Builder }

func (p *page) add(format string, values ...string) {
	escaped := make([]any, len(values))
	for i, value := range values {
		escaped[i] = html.EscapeString(value)
	}
	fmt.Fprintf(p, format+"\n", escaped...)
}

// showForm shows where a callback stands, after a request that may have been refused.
func showForm(w http.ResponseWriter, r *http.Request, c *runtime.Callback, refusal error) error {
	var p page
	status := http.StatusOK
	p.WriteString(`<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">` +
		`<title>Question</title><style>` + formStyle + `</style><main>`)
	if refusal != nil {
		told, ok := errors.AsType[*problem](refusal)
		if !ok {
			return refusal
		}
		status = told.status
		p.add(`<p role="alert"><strong>%s</strong></p>`, told.Message)
	}
	switch c.Status {
	case runtime.CallbackOpen:
		p.addQuestion(c, r)
	case runtime.CallbackEarly:
		p.add(`<h1>This question is not open at the moment. Load the page again later.</h1>`)
	case runtime.CallbackAccepted:
		p.add(`<h1>Thank you. Your answer was taken.</h1>`)
	case runtime.CallbackAnswered:
		p.add(`<h1>This question has already been answered.</h1>`)
	case runtime.CallbackGone:
		status = http.StatusGone
		p.add(`<h1>This question takes no answer any more.</h1>`)
	}
	p.add(`</main></html>`)
	style := sha256.Sum256([]byte(formStyle))
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'sha256-"+base64.StdEncoding.EncodeToString(style[:])+
		"'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write([]byte(p.String())) // nobody is left to tell
	return nil
}

// addQuestion keeps what the person has typed, if that was refused.
func (p *page) addQuestion(c *runtime.Callback, r *http.Request) {
	p.add(`<h1>%s</h1>`, c.Question.Message)
	if c.Question.Data != nil {
		p.add(`<pre>%s</pre>`, jsonvalue.Text(c.Question.Data))
	}
	p.add(`<form method="post">`)
	properties, _ := c.Returns["properties"].(object)
	required, _ := c.Returns["required"].([]any)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		property, _ := properties[name].(object)
		p.addField(name, name, property, slices.Contains(required, any(name)), r.PostForm.Get(name))
	}
	if len(properties) == 0 {
		p.addField(wholeAnswer, "Answer", c.Returns, c.Returns != nil, r.PostForm.Get(wholeAnswer))
	}
	p.add(`<button>Send</button></form>`)
}

func (p *page) addField(name, label string, property object, required bool, typed string) {
	p.add(`<label>%s`, label)
	if description, ok := property["description"].(string); ok {
		p.add(`<small>%s</small>`, description)
	}
	attribute := ""
	if required {
		attribute = "required"
	}
	choices, _ := property["enum"].([]any)
	if property["type"] == "boolean" && choices == nil {
		choices = []any{true, false}
	}
	switch {
	case choices != nil:
		p.add(`<select name="%s" %s><option></option>`, name, attribute)
		for _, choice := range choices {
			p.addChoice(choice, typed)
		}
		p.add(`</select>`)
	case property["type"] == "integer" || property["type"] == "number":
		p.add(`<input type="number" step="any" name="%s" value="%s" %s>`, name, typed, attribute)
	default:
		p.add(`<textarea name="%s" %s>%s</textarea>`, name, attribute, typed)
	}
	p.add(`</label>`)
}

func (p *page) addChoice(choice any, typed string) {
	value, attribute := jsonvalue.Text(choice), ""
	if value == typed {
		attribute = "selected"
	}
	label := value
	switch choice {
	case true:
		label = "Yes"
	case false:
		label = "No"
	}
	p.add(`<option value="%s" %s>%s</option>`, value, attribute, label)
}
