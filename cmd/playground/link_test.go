//go:build !race

package main

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestALinkCarriesTheFilesAndRunsNothing(t *testing.T) {
	service := newService(t)
	sender := visit(t, service.graph("/open"), file{"call.test.yaml", "graph: call.graph.yaml\n# Größe 👩‍🚀\ntests:\n  - {name: mocked, mocks: {ask: {result: hi}}}\n"})
	sender.allowRealCalls("sesame")
	sender.press("#share", "")
	sender.see("#sharing", "")
	link := evaluate[string](sender, `document.querySelector("#link").value`)
	page, code, _ := strings.Cut(link, "#files=")
	content := must(io.ReadAll(must(gzip.NewReader(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(code))))))
	if page != sender.url || !strings.Contains(string(content), "secrets.KEY") || strings.Contains(string(content), "sesame") {
		t.Errorf("the link leads to %s, and holds %s", page, content)
	}
	fragment := "#files=" + code

	// The reader has work of their own, and was last at the runner.
	v := visit(t)
	v.typeAtEnd("# mine")
	v.press("#panes button", "Run")
	v.viewer.see("h1", "refund")
	opensQuietly := func() {
		t.Helper()
		v.see("#diagram svg", "ask")
		v.press("#files button", "call.test.yaml")
		v.see(".cm-line", "# Größe 👩‍🚀")
		v.press("#panes button", "Scenarios")
		v.see("#report", "Scenarios are in the files")
		if v.holds(`document.querySelector("iframe")`) {
			t.Error("the runner has started")
		}
	}
	v.holds("location.hash = " + quote(fragment))
	opensQuietly()
	v.reload()
	opensQuietly()

	v.press("#panes button", "Run")
	v.viewer.press("button", "Start")
	v.viewer.see("#outputs", "hi")
	if calls := service.calls.Load(); calls != 0 {
		t.Errorf("the service got %d calls", calls)
	}
	v.choose("#projects", "A first graph (edited)")
	v.typeAtEnd("!")
	v.see(".cm-line", "# mine!")
}

func TestABadLinkIsNamed(t *testing.T) {
	files := func(files ...file) string { return fragmentOf(must(json.Marshal(files))) }
	good := files(file{"waits.graph.yaml", twoWaits})
	changed := []byte(good)
	changed[40] = map[bool]byte{true: 'B', false: 'A'}[changed[40] == 'A']
	v := visit(t)
	v.typeAtEnd("# mine")
	for _, bad := range []struct{ fragment, message string }{
		{good[:len(good)/2], "cut off or damaged"},
		{good[:len(good)-4], "cut off or damaged"},
		{good[:4], "cut off or damaged"},
		{string(changed), "cut off or damaged"},
		{"#files=%zz", "cut off or damaged"},
		{files(file{"large.txt", strings.Repeat("a", 20_000_000)}), "too large"},
		{"#files=" + strings.Repeat("A", 100_001), "too large"},
		{fragmentOf([]byte(`{"real": true}`)), "no files"},
		{files(file{"../up.graph.yaml", twoWaits}), "no files"},
	} {
		v.holds("location.hash = " + quote(bad.fragment))
		v.see("#notices", bad.message)
		v.press("#notices button", "Close")
		v.see(".cm-line", "# mine")
	}
	v.do(chromedp.Reload())
	v.see("#notices", "no files")
	v.see(".cm-line", "name: refund")

	// A mail has wrapped this one, and has put a full stop after it.
	v.holds("location.hash = " + quote(good[:30]+"%0A%20"+good[30:]+"."))
	v.see(".cm-line", "name: waits")
	v.typeAtEnd(kb.Enter + "# kept")
	v.reload()
	v.see(".cm-line", "# kept")
}
