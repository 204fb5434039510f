package server

// The page for a question with `form: true`. It has no script, and loads nothing.

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/server/internal/form"
)

// callbackStyle is for what stands around the fields.
const callbackStyle = `
body { max-width: 40rem; margin: 1.5rem auto; padding: 0 1rem; font: 1rem/1.5 system-ui, sans-serif; color: #1f2937; background: white; }
h1 { font-size: 1.3rem; }
h1, .data p, pre, dt { white-space: pre-wrap; overflow-wrap: anywhere; }
.data { padding: .5rem 1rem; background: #f4f6f9; border-radius: 6px; }
.data p, dl, ul { margin: .3rem 0; }
.data p + p { margin-top: .8rem; }
dt { margin-top: .6rem; font-size: .9rem; font-weight: 600; color: #5b6472; }
dd { margin: 0; }
dd dl, ul { padding-left: 1.2rem; }
li > dl { padding: 0; }
`

// showCallback shows where a callback stands, after a request that may have been refused.
func showCallback(w http.ResponseWriter, r *http.Request, c *runtime.Callback, filled *form.Filled, refusal error) error {
	ofFields, err := viewer.ReadFile("viewer/form.css")
	if err != nil {
		return err
	}
	style := strings.ReplaceAll(callbackStyle+string(ofFields), "\r", "") // as a browser reads it, before it checks the digest
	var p form.Page
	p.WriteString(`<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">` +
		`<title>Question</title><style>` + style + `</style><main>`)
	status := http.StatusOK
	if filled != nil && filled.Problem != "" {
		status = http.StatusUnprocessableEntity
	}
	if refusal != nil {
		told, ok := errors.AsType[*problem](refusal)
		if !ok {
			return refusal
		}
		status = told.status
		p.Add(`<p class="form-alert" role="alert">%s</p>`, told.Message)
	}
	switch c.Status {
	case runtime.CallbackOpen:
		addQuestion(&p, r, c, filled)
	case runtime.CallbackEarly:
		p.Add(`<h1>This question is not open at the moment. Load the page again later.</h1>`)
		if filled != nil {
			p.Add(`<p class="form-alert" role="alert">Your answer was not taken.</p>`)
		}
	case runtime.CallbackAccepted:
		p.Add(`<h1>Thank you. Your answer was taken.</h1>`)
	case runtime.CallbackAnswered:
		p.Add(`<h1>This question has already been answered.</h1><p>The first answer that was sent is the one that counts.</p>`)
	case runtime.CallbackGone:
		status = http.StatusGone
		p.Add(`<h1>This question takes no answer any more.</h1>`)
	}
	p.Add(`</main></html>`)
	digest := sha256.Sum256([]byte(style))
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'sha256-"+base64.StdEncoding.EncodeToString(digest[:])+
		"'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'")
	writeHTML(w, status, &p)
	return nil
}

// formOf needs a callback that is open.
func formOf(c *runtime.Callback) *form.Form {
	return form.ForQuestion(c.Question.Message, c.Question.Data, c.Returns)
}

func addQuestion(p *form.Page, r *http.Request, c *runtime.Callback, filled *form.Filled) {
	p.Add(`<h1>%s</h1>`, c.Question.Message)
	if c.Question.Data != nil {
		p.Add(`<div class="data">`)
		p.AddData(c.Question.Data)
		p.Add(`</div>`)
	}
	if filled == nil { // a GET, or a refused POST from someone's own page
		if whole, found := r.PostForm[wholeAnswer]; found {
			r.PostForm[""] = whole
		}
		filled = formOf(c).Refill(r.PostForm)
	}
	p.Add(`<form class="schema-form" method="post">`)
	p.AddForm(filled)
	p.Add(`</form>`)
}
