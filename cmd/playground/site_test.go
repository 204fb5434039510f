//go:build !race

package main

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/runtime/scenario"
)

// It counts every file of the site, as a host sends it with gzip.
func TestTheDownloadIsUnderTenMegabytes(t *testing.T) {
	folder, size := built(t).out, 0
	for _, entry := range must(os.ReadDir(folder)) {
		size += len(gzipped(must(os.ReadFile(filepath.Join(folder, entry.Name())))))
	}
	t.Logf("the download has %d bytes", size)
	if size >= 10_000_000 {
		t.Error("that is too much")
	}
}

func TestTheSiteHasTheLicences(t *testing.T) {
	text := string(must(os.ReadFile(filepath.Join(built(t).out, "licences.txt"))))
	for _, library := range []string{"Go", "gopkg.in/yaml.v3", "@codemirror/view", "marked", "lit-html", "Viz.js"} {
		if !strings.Contains(text, "==== "+library) {
			t.Errorf("there is none for %s", library)
		}
	}
}

func TestTheFirstGraphIsCleanAndItsScenariosPass(t *testing.T) {
	for _, d := range must(compiler.CompileFile("first/refund.graph.yaml")).Diagnostics {
		t.Errorf("line %d: %s", d.Line, d.Message)
	}
	suite := must(scenario.Load("first/refund.test.yaml"))
	results := suite.Run()
	if len(results) == 0 {
		t.Fatal(suite.Diagnostics)
	}
	for _, result := range results {
		if len(result.Problems) > 0 {
			t.Errorf("%s: %v", result.Name, result.Problems)
		}
	}
}

func TestAFailedDownloadIsNamedAndCanBeTriedAgain(t *testing.T) {
	v := newVisitor(t)
	missing := http.HandlerFunc(http.NotFound)
	v.host.Store(&missing)
	v.do(chromedp.Navigate(v.url))
	v.see("#notices", "the site answered 404")
	v.typeAtEnd("oops: 1")

	start := must(os.ReadFile(filepath.Join(built(t).out, programFile)))[:100_000]
	cutOff := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(start) })
	v.host.Store(&cutOff)
	v.press("#notices button", "Try again")
	v.see("#notices", "cut off or damaged")

	v.host.Store(nil)
	v.press("#notices button", "Try again")
	v.see("#problem-list", "oops")
	v.seeNo("#notices p", "")
}
