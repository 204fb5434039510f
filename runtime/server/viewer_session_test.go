package server

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const keptAnywhere = "JSON.stringify([sessionStorage, localStorage, document.cookie, location.href, [...document.querySelectorAll('input')].map(e => e.value)])"

func TestSigningInAndOut(t *testing.T) {
	atBothWidths(t, func(w *world) {
		s := w.serve(Config{Token: "may-write", ReadToken: "may-look"})
		s.want(200, "", `POST /v1/graphs/asks/runs {"run_id": "question", "wait": true}`, "Authorization: Bearer may-write")
		b := s.openAt("#/runs/question")
		wantForgotten := func(text string) {
			w.Helper()
			w.await(text+" to be forgotten", func() bool { return !b.holds(keptAnywhere + ".includes('" + text + "')") })
		}

		b.see("dialog[open]", "Token")
		b.photograph("sign-in")
		b.keys("may-write" + kb.Escape)
		b.seeNo("dialog[open]", "")
		wantForgotten("may-write")

		b.press("#locked button", "Sign in")
		b.see("dialog[open]", "")
		b.keys("“wrong”" + kb.Enter)
		b.see("dialog[open]", "not valid")
		b.keys(" may-look " + kb.Enter)
		b.see("#read-only", "read-only")
		b.see(".question", "A read-only token cannot answer")
		b.see("#controls button[aria-disabled]", "Stop")
		b.photograph("read-only")

		b.press(".question button", "Use another token")
		b.see("dialog[open]", "")
		b.keys("may-write")
		b.press("dialog button", "Cancel")
		wantForgotten("may-write")
		b.see("#read-only", "")

		b.press("header button", "Use another token")
		b.see("dialog[open]", "")
		b.keys("may-write" + kb.Enter)
		b.seeNo("#read-only", "")
		b.do(chromedp.Reload())
		b.sayYes()
		b.see("#outputs", "true")

		b.press("h1 a", "asks")
		b.tabTo(`[name="v.mood"]`, "")
		b.keys("private")
		b.press("header button", "Sign out")
		b.see("#locked", "needs a token")
		wantForgotten("may-write")
		wantForgotten("private")
		w.wantRuns(1)
	})
}

func TestSigningInDoesNotRepeatAStartThatWasRefused(t *testing.T) {
	w := newWorld(t)
	s := w.serve(Config{Token: "old"})
	b := s.openAt("#/graphs/strict")
	b.see("dialog[open]", "")
	b.keys("old" + kb.Enter)
	b.tabTo(`[name="v.mood"]`, "")
	b.keys("glad")
	b.tabTo("#start .primary", "Start")

	s.shutDown()
	w.serveAt(s.url[len("http://"):], Config{Token: "new"})
	b.keys(kb.Enter)
	b.await("a way to sign in", func() bool { return b.holds(`document.querySelector("#locked")`) })
	if !b.holds(`document.querySelector("dialog[open]")`) {
		b.press("#locked button", "Sign in")
	}
	b.see("dialog[open]", "")
	b.keys("new" + kb.Enter)
	b.await("the typed text", func() bool { return b.holds(`document.querySelector('[name="v.mood"]')?.value.includes("glad")`) })
	w.wantRuns(0)
}

func (b *tab) sayYes() {
	b.Helper()
	b.tabTo(".question [type=radio]", "")
	b.keys(" " + kb.Enter)
}
