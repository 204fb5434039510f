package server

// Forms in Chromium. But for the double clicks, all is done by keyboard.

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// orderFields has a field of each kind.
const orderFields = `{
  order: {type: string, description: "The number on the <b>invoice</b>."},
  rush: {type: boolean, title: Is it urgent},
  size: {enum: [small, large], default: small},
  country: {enum: [AT, BE, CH, DE, DK, FR, NL]},
  copies: {type: integer, minimum: 1, maximum: 10},
  price: {type: number, minimum: 0},
  via: {type: array, items: {enum: [mail, chat]}},
  tags: {type: array, items: string},
  letter: {type: string, default: ""}}`

const filledOrder = `{"copies":3,"country":"DK","letter":"Dear “Ann”,\n\nIt’s True. ","order":"4711","price":1.5,"rush":false,"size":"large","tags":["b","c"],"via":["chat"]}`

func named(name string) string { return `[name="` + name + `"]:not([type=hidden])` }

// fill replaces the text of a field.
func (b *tab) fill(name, text string) {
	b.Helper()
	b.retype(named(name), text)
}

// seeAt waits for a text among those that a screen reader gives with a field.
func (b *tab) seeAt(name, text string) {
	b.Helper()
	b.await(text+" at "+name, func() bool {
		return b.holds(fmt.Sprintf(`%s?.getAttribute("aria-describedby")?.split(" ").some(id => document.getElementById(id)?.textContent.includes(%q))`, matching(named(name), ""), text))
	})
}

func (b *tab) seeTyped(name, text string) {
	b.Helper()
	b.await(text+" in "+name, func() bool { return b.holds(fmt.Sprintf("%s?.value === %q", matching(named(name), ""), text)) })
}

func (b *tab) seeFocus(selector string) {
	b.Helper()
	b.await("the focus on "+selector, func() bool { return b.holds("document.activeElement === " + matching(selector, "")) })
}

// fillInOrder makes mistakes first, and leaves the form ready to give filledOrder.
func (b *tab) fillInOrder(button, picture string) {
	b.seeAt("v.order", "The number on the <b>invoice</b>.")
	b.seeAt("v.copies", "A whole number, at least 1, at most 10")
	b.see("legend", "Is it urgent (required)")
	b.photograph(picture)
	b.fill("v.copies", "11")
	b.fill("v.price", "1,250")
	b.fill("v.letter", "Dear “Ann”,"+kb.Enter+kb.Enter+"It’s True. ")
	b.press(".form-buttons button", button)
	b.see("[role=alert]", "Nothing was sent")
	for name, problem := range map[string]string{
		"v.order": "Fill this in.", "v.rush": "Choose one.", "v.country": "Choose one.", "v.copies": "Must be at most 10.", "v.price": "The comma can be read in two ways.",
	} {
		b.seeAt(name, problem)
	}
	b.seeFocus(named("v.order"))
	b.photograph(picture + "-errors")

	b.keys("4711" + kb.Tab + kb.ArrowRight + kb.Tab + kb.ArrowRight + kb.Tab + "DK" + kb.Tab + "3 " + kb.Tab + "1,5" + kb.Tab + kb.Tab + " " + kb.Tab + "a")
	for i, tag := range []string{"b", "c"} {
		b.press(`[aria-label="Add tags"]`, "")
		b.seeFocus(named(fmt.Sprint("v.tags.", i+1)))
		b.keys(tag)
	}
	b.press(`[aria-label="Remove tags 1"]`, "")
	b.seeNo(named("v.tags.0"), "")
	b.seeFocus(`[aria-label="Add tags"]`)
	b.photograph(picture + "-filled")
}

func takingInputs(inputs string) []*plan.Plan {
	return []*plan.Plan{compile("name: job\ninputs: " + inputs + "\nstart: a\nnodes: {a: {next: end}}\noutputs: {got: '${{ inputs }}'}")}
}

// wantOnlyRun checks that there is one run, and what it gives as `got`.
func (s *site) wantOnlyRun(got string) {
	s.Helper()
	runs := must(jsonvalue.Parse([]byte(s.want(200, "", "GET /v1/runs")))).(object)["runs"].([]any)
	if len(runs) != 1 {
		s.Fatalf("there are %d runs", len(runs))
	}
	id := runs[0].(object)["run_id"].(string)
	s.awaitStatus(id, "completed")
	s.want(200, `"got":`+got, "GET /v1/runs/"+id)
}

func TestFormOfAGraphsInputs(t *testing.T) {
	atBothWidths(t, func(w *world) {
		b := w.serve(Config{Graphs: takingInputs(orderFields)}).openAt("#/graphs/job")
		b.fillInOrder("Start", "form-inputs")
		b.do(chromedp.Reload())
		b.seeTyped("v.tags.2", "c")
		b.press(".form-buttons button", "Start")
		b.see("#status", "completed")
		b.wantOnlyRun(filledOrder)

		b.do(chromedp.Navigate(b.url + "/#/graphs/job"))
		b.seeTyped("v.order", "")
	})
}

func TestFormOfACallbackNeedsNoScript(t *testing.T) {
	atBothWidths(t, func(w *world) {
		w.Setenv("GRAPHC_PUBLIC_URL", publicURL)
		v := &vendor{urls: make(chan string, 1)}
		v.site = w.serve(Config{Graphs: []*plan.Plan{compile(`
name: job
inputs: {mood: string}
state: {got: any}
start: submit
nodes:
  submit: {http: {url: "` + v.listen(w) + `", json: "${{ callback('done') }}"}, next: done}
  done:
    interrupt: {message: What do you order?, form: true, data: {offer: "Dear \"Ann\",\nthank <b>you</b>.", sizes: [small, large]}}
    returns: {type: object, required: [order, rush, country], properties: ` + orderFields + `}
    set: {got: "${{ result }}"}
    next: end`)}})
		path := v.submit("r", "fine")
		v.awaitStatus("r", "paused")
		b := v.openAt(path[1:])
		b.see("dd p", "Dear \"Ann\",\nthank <b>you</b>.")
		if b.holds("document.scripts.length") {
			w.Error("the page has a script")
		}
		b.fillInOrder("Send", "form-callback")
		b.tabTo(named("v.price"), "")
		b.keys(kb.Enter) // which must not press the first button that is seen, a row's Remove
		b.see("h1", "Thank you")
		b.wantOnlyRun(filledOrder)
	})
}

func TestFormOfTheApproverOfADraft(t *testing.T) {
	const draft = "Dear \"customers\",\n\nexports to <CSV> are here."
	atBothWidths(t, func(w *world) {
		api := w.outside(func(out http.ResponseWriter, r *http.Request, _ bool) {
			content := draft
			switch body := string(must(io.ReadAll(r.Body))); {
			case strings.Contains(body, "List each claim"):
				content = `{"faults": []}`
			case strings.Contains(body, "Shorter, please."):
				content = "Exports are here."
			}
			_, _ = io.WriteString(out, jsonvalue.Text(object{"choices": []any{object{"message": object{"content": content}}}}))
		})
		s := w.serve(Config{Graphs: example("draft-review")})
		s.want(200, "paused", `POST /v1/graphs/draft-review/runs {"run_id": "r", "wait": true, "inputs": {"brief": "CSV", "api": "`+api+`"}}`)
		b := s.openAt("#/runs/r")
		b.see(".question dd", draft)
		b.seeNo(".lane", "tokens") // this model sends no counts
		b.press(".question button", "Send")
		b.seeAt("v.approved", "Choose one.")
		b.keys(kb.ArrowRight + kb.Tab + "Shorter, please.")
		b.seeNo(".form-error", "")
		b.photograph("form-draft")
		b.press(".question button", "Send")

		b.see(".question dd", "Exports are here.")
		b.seeTyped("v.note", "")
		b.seeNo(".question :checked", "")
		b.tabTo(named("v.approved"), "")
		b.keys(" " + kb.Enter)
		s.awaitStatus("r", "completed")
		s.want(200, `{"drafts":2,"outcome":"published","text":"Exports are here."}`, "GET /v1/runs/r")
	})
}

func TestFormRefusesAMisspeltField(t *testing.T) {
	atBothWidths(t, func(w *world) {
		b := w.serve(Config{Graphs: takingInputs(`{payee: {oneOf: [
  {type: object, properties: {iban: string, urgent: boolean}, required: [iban]},
  {type: object, properties: {card: string}, required: [card]}]}}`)}).openAt("#/graphs/job")
		b.fill("v.payee", `{“iban”: “DE02”, “urgnet”: True} `)
		b.press(".form-buttons button", "Start")
		b.seeAt("v.payee", `There is no field "urgnet". Did you mean "urgent"?`)
		b.seeTyped("v.payee", `{“iban”: “DE02”, “urgnet”: True} `)
		b.photograph("form-json")
		b.fill("v.payee", `{“iban”: “DE02”, “urgent”: True} `)
		b.press(".form-buttons button", "Start")
		b.see("#status", "completed")
		b.wantOnlyRun(`{"payee":{"iban":"DE02","urgent":true}}`)
	})
}

// The question comes again at once, with its button in the same place.
func TestFormTakesADoubleClickAsOne(t *testing.T) {
	atBothWidths(t, func(w *world) {
		s := w.serve(Config{Graphs: []*plan.Plan{compile(`
name: job
state: {got: {type: array, reducer: append}}
start: ask
nodes:
  ask:
    interrupt: {message: "Round ${{ len(state.got) + 1 }}"}
    returns: {type: array, items: integer, default: [1, 2, 3]}
    set: {got: "${{ [result] }}"}
    next: [{when: len(state.got) < 4, to: ask}, {else: end}]`)}})
		s.want(200, "paused", `POST /v1/graphs/job/runs {"wait": true, "run_id": "r"}`)
		b := s.openAt("#/runs/r")
		ready := func(round string) {
			b.see(".question", round)
			b.see(`.schema-form:not([aria-busy="true"]) button`, "Send")
		}
		b.doubleClick(".form-row button", "Remove", func() { b.seeNo(named("v.0"), "") })
		ready("Round 1")
		b.doubleClick(".form-buttons button", "Send", func() {})
		ready("Round 2")
		b.doubleClick(".form-buttons button", "Send", func() { ready("Round 3") })
		b.fill("v.0", "5")
		b.holds(`[1, 2].map(() => document.querySelector(".form-buttons button").click())`) // as two presses of Enter, but surely before the reply
		ready("Round 4")
		b.fill("v.0", "6"+kb.Enter)
		s.wantOnlyRun("[[2,3],[1,2,3],[5,2,3],[6,2,3]]")
	})
}

func TestFormOfAToolsApproval(t *testing.T) {
	atBothWidths(t, func(w *world) {
		api := w.outside(func(out http.ResponseWriter, r *http.Request, _ bool) {
			message := object{"tool_calls": []any{object{"id": "1", "function": object{"name": "book", "arguments": `{"room": "grand"}`}}}}
			switch body := string(must(io.ReadAll(r.Body))); {
			case strings.Contains(body, "Booked"):
				message = object{"content": body[strings.Index(body, "Booked"):][:len("Booked small.")]}
			case strings.Contains(body, "It’s too dear."):
				message = object{"tool_calls": []any{object{"id": "2", "function": object{"name": "book", "arguments": `{"room": "small"}`}}}}
			}
			_, _ = io.WriteString(out, jsonvalue.Text(object{"choices": []any{object{"message": message}}}))
		})
		s := w.serve(Config{Graphs: []*plan.Plan{compile(`
name: job
state: {got: string}
providers: {p: {base_url: "` + api + `"}}
tools:
  book: {parameters: {type: object, properties: {room: string}, required: [room]}, approve: true, result: "Booked ${{ args.room }}."}
start: ask
nodes:
  ask: {llm: {model: p/m, prompt: Find a room., tools: [book]}, set: {got: "${{ result }}"}, next: end}`)}})
		s.want(200, "paused", `POST /v1/graphs/job/runs {"wait": true, "run_id": "r"}`)
		b := s.openAt("#/runs/r")
		b.see(".question dd", "grand")
		b.fill("v.note", "It’s too dear."+kb.Enter) // which decides nothing
		b.photograph("form-approval")
		b.press(".question button", "Refuse")
		b.see(".question dd", "small")
		b.press(".question button", "Approve")
		s.wantOnlyRun(`"Booked small."`)
	})
}

func TestFormForgetsItsDraftOnSigningOut(t *testing.T) {
	b := newWorld(t).serve(Config{Token: "all", Graphs: takingInputs("{secret: string}")}).openAt("#/graphs/job")
	signIn := func() {
		b.seeFocus("#token")
		b.keys("all" + kb.Enter)
	}
	signIn()
	b.fill("v.secret", "private")
	b.do(chromedp.Reload())
	b.seeTyped("v.secret", "private")
	b.fill("v.secret", "more private")
	b.press("header button", "Sign out")
	b.press("#locked button", "Sign in")
	signIn()
	b.seeTyped("v.secret", "")
}
