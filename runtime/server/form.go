package server

// The page for a question with `form: true`. It has no script, and loads nothing.

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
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

const formStyle = `:root{color-scheme:light dark}body{font:1rem/1.5 system-ui,sans-serif;max-width:36rem;margin:2rem auto;padding:0 1rem}` +
	`h1{font-size:1.3rem}h1,p,pre,dt{white-space:pre-wrap;overflow-wrap:anywhere}dt{font-weight:bold}dd{margin:0}dd>*{margin:0 0 .75rem}` +
	`label,small{display:block}label,fieldset{margin:1rem 0}fieldset,legend{border:0;padding:0}fieldset label{margin:.25rem 0}` +
	`textarea,select,[type=number]{display:block;box-sizing:border-box;width:100%}textarea,select,input,button{font:inherit;padding:.4rem}`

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

func (p *page) addQuestion(c *runtime.Callback, r *http.Request) {
	p.add(`<h1>%s</h1>`, c.Question.Message)
	p.addData(c.Question.Data)
	p.add(`<form method="post">`)
	properties, _ := c.Returns["properties"].(object)
	required, _ := c.Returns["required"].([]any)
	for _, name := range fieldNames(c.Returns) {
		property, _ := properties[name].(object)
		p.addField(field{name: name, label: name, schema: property, required: slices.Contains(required, any(name))}, r)
	}
	if len(properties) == 0 {
		p.addField(field{name: wholeAnswer, label: "Answer", schema: c.Returns, required: c.Returns != nil}, r)
	}
	p.add(`<button>Send</button></form>`)
}

// addData gives each field of an object a heading, so that a text in it reads as one too.
func (p *page) addData(data any) {
	fields, isObject := data.(object)
	switch {
	case isObject:
		p.add(`<dl>`)
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			p.add(`<dt>%s</dt><dd>`, name)
			p.addValue(fields[name])
			p.add(`</dd>`)
		}
		p.add(`</dl>`)
	case data != nil:
		p.addValue(data)
	}
}

func (p *page) addValue(value any) {
	if text, isText := value.(string); isText {
		p.add(`<p>%s</p>`, text)
		return
	}
	var indented bytes.Buffer
	encoded, _ := jsonvalue.Encode(value) // a JSON value always encodes
	_ = json.Indent(&indented, encoded, "", "  ")
	p.add(`<pre>%s</pre>`, indented.String())
}

// fieldNames has the properties of a schema in the order in which the graph has them.
func fieldNames(returns object) (names []string) {
	properties, _ := returns["properties"].(object)
	written, _ := returns["x-graphc-order"].([]any) // noted by the parser
	if len(written) != len(properties) {
		return slices.Sorted(maps.Keys(properties))
	}
	for _, name := range written {
		names = append(names, jsonvalue.Text(name))
	}
	return names
}
