//go:build unix

package e2e

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAWatchingServerFollowsItsFiles(t *testing.T) {
	const greeting = "name: greet\nstart: a\nnodes: {a: {next: end}}\noutputs: {text: \"${{ file('text.md') }}\"}\n"
	s := newSite(t)
	s.write("greet.graph.yaml", greeting)
	_, url := s.serve("--watch")
	ask := func(method, path string) string {
		request := must(http.NewRequest(method, url+path, strings.NewReader(`{"wait": true}`)))
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		return string(must(io.ReadAll(response.Body)))
	}
	pageHas := func(text string) bool { return strings.Contains(ask("GET", "/viewer/graphs/greet"), text) }
	runGives := func(text string) bool { return strings.Contains(ask("POST", "/v1/graphs/greet/runs"), text) }

	if !pageHas("`text.md` does not exist") || !runGives("invalid_graph") {
		t.Fatalf("the first request got %s", ask("GET", "/viewer/graphs/greet"))
	}
	s.write("text.md", "Hello")
	s.await("the missing file to be read", func() bool { return runGives(`"text":"Hello"`) })
	s.write("text.md", "Howdy")
	s.await("the edit to be read", func() bool { return runGives(`"text":"Howdy"`) })
	s.write("greet.graph.yaml", strings.Replace(greeting, "next: end", "next: edn", 1))
	s.await("the mistake to show", func() bool { return pageHas("next: edn") })
	if !runGives(`"text":"Howdy"`) {
		t.Error("a new run did not get the last good plan")
	}
	if err := os.Remove(filepath.Join(s.dir, "greet.graph.yaml")); err != nil {
		t.Fatal(err)
	}
	s.await("the graph to go", func() bool { return pageHas("graph_not_found") })
}
