package server

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/faults"
)

// saying is a graph that asks, and then gives a word.
func saying(name, word string) string {
	return fmt.Sprintf("name: %s\nstart: a\nnodes: {a: {interrupt: {message: Well}, next: end}}\noutputs: {word: %s}\n", name, word)
}

func misspelt(name string) string {
	return strings.Replace(saying(name, "x"), "next: end", "next: edn", 1)
}

// sourcesOf takes each file's name and then its text.
func sourcesOf(files ...string) (sources []Source) {
	for pair := range slices.Chunk(files, 2) {
		sources = append(sources, Source{File: pair[0], Result: compiler.CompileSource(pair[0], []byte(pair[1]))})
	}
	return sources
}

// watched is a server whose files a test changes.
type watched struct {
	*site
	sources chan []Source
}

func (w *world) watch(config Config, files ...string) *watched {
	sources := make(chan []Source)
	config.Sources, config.Graphs = sources, testGraphs()[:0]
	s := &watched{w.serve(config), sources}
	s.save(files...)
	return s
}

func (s *watched) save(files ...string) { s.sources <- sourcesOf(files...) }

// look reads a route of the viewer, which the API's document does not describe.
func (s *watched) look(path string, into any) string {
	s.Helper()
	response := s.send("GET " + path)
	defer response.Body.Close()
	body := must(io.ReadAll(response.Body))
	if response.StatusCode != 200 || json.Unmarshal(body, into) != nil {
		s.Fatalf("%s gave %d %s", path, response.StatusCode, body)
	}
	return string(body)
}

// lists wants the graphs as "NAME in FILE", with "(errors)" or "(no plan)" after it.
func (s *watched) lists(want ...string) {
	s.Helper()
	var list struct{ Graphs []graphRow }
	s.look("/viewer/graphs", &list)
	var got []string
	for _, row := range list.Graphs {
		text := row.Name + " in " + row.File
		if row.PlanHash == "" {
			text += " (no plan)"
		} else if row.Errors > 0 {
			text += " (errors)"
		}
		got = append(got, text)
	}
	if !slices.Equal(got, want) {
		s.Fatalf("got %q, want %q", got, want)
	}
}

func (s *watched) logHas(count int, text string) {
	s.Helper()
	s.want(200, "", "GET /v1/graphs") // it waits for the change, and so for its log
	s.mu.Lock()
	defer s.mu.Unlock()
	if got := strings.Count(s.log.String(), text); got != count {
		s.Fatalf("%q is in the log %d times, not %d:\n%s", text, got, count, &s.log)
	}
}

func TestEachRunKeepsThePlanThatWasLastGoodAtItsStart(t *testing.T) {
	s := newWorld(t).watch(Config{}, "a.yaml", saying("g", "first"))
	start := func(id string) { s.want(200, "paused", `POST /v1/graphs/g/runs {"wait": true, "run_id": "`+id+`"}`) }
	start("before")
	s.save("a.yaml", saying("g", "second"))
	s.save("a.yaml", misspelt("other"))
	s.lists("g in a.yaml (errors)")
	start("broken")
	s.sources <- []Source{{File: "a.yaml", Err: fs.ErrPermission}}
	s.logHas(1, `msg="permission denied" graph=g code=bad-file`)
	start("unreadable")
	s.save("a.yaml", saying("g", "third"))
	start("mended")
	s.save()
	s.want(404, "graph_not_found", "POST /v1/graphs/g/runs")
	for id, word := range map[string]string{"before": "first", "broken": "second", "unreadable": "second", "mended": "third"} {
		s.want(200, `"word":"`+word+`"`, "POST /v1/runs/"+id+`/resume {"answer": true, "wait": true}`)
	}
}

func TestAFileThatNeverCompiledHasAPageAndNoRuns(t *testing.T) {
	s := newWorld(t).watch(Config{}, "a.yaml", misspelt("g"), "x/my ü.graph.yaml", "[", "y/my.graph.yaml", "")
	s.lists("g in a.yaml (no plan)", "my in x/my ü.graph.yaml (no plan)", "my-2 in y/my.graph.yaml (no plan)")
	s.want(200, `{"graphs":[]}`, "GET /v1/graphs")
	s.want(422, "invalid_graph", "POST /v1/graphs/g/runs")
	s.logHas(1, `so it cannot run" graph=g file=a.yaml errors=1`)
	var page graphPage
	s.look("/viewer/graphs/g", &page)
	d := page.Diagnostics[0]
	if marked := string([]rune(d.Excerpt)[d.Mark[0]:d.Mark[1]]); marked != "edn" || d.Line != 3 || page.Refusal == "" {
		t.Errorf("%q is marked in %+v", marked, page)
	}
}

func TestTheFaultsOfAPageAreThoseOfThePlanThatRuns(t *testing.T) {
	const fetching = "name: g\nstart: a\nnodes: {a: {http: {url: 'https://a.example'}, timeout: 7s, next: end}}"
	s := newWorld(t).watch(Config{}, "a.yaml", saying("g", "x"))
	s.save("a.yaml", fetching)
	s.save("a.yaml", misspelt("g"))
	var table faults.Table
	s.look("/viewer/graphs/g/faults", &table)
	if want := []string{"a", "1 × 7s", "7s", "nothing", "failed"}; !slices.Equal(table.Sections[0].Rows[1], want) {
		t.Errorf("the table is %+v", table)
	}
}

func TestANameStaysWithTheFileThatHadIt(t *testing.T) {
	s := newWorld(t).watch(Config{}, "m.yaml", saying("g", "x"))
	s.save("copy.yaml", saying("g", "x"), "m.yaml", saying("g", "x"))
	s.lists("copy in copy.yaml (no plan)", "g in m.yaml")
	s.logHas(1, "m.yaml is already served as `g`")
	s.save("copy.yaml", saying("h", "x"), "m.yaml", saying("g", "x"))
	s.lists("g in m.yaml", "h in copy.yaml")
	s.save("copy.yaml", saying("g", "x"), "m.yaml", misspelt("g"))
	s.lists("g in m.yaml (errors)", "h in copy.yaml (errors)")
	s.save("copy.yaml", saying("g", "x"), "m.yaml", saying("h", "x"))
	s.lists("g in copy.yaml", "h in m.yaml")
	s.save("renamed.yaml", misspelt("g"))
	s.lists("g in renamed.yaml (errors)")
}

func TestTheLogTellsOfEachChangeOnce(t *testing.T) {
	const open = "name: g\ninputs: {api: string}\nstate: {idle: string}\nstart: a\nnodes: {a: {http: {url: '${{ inputs.api }}'}, next: b}, b: {exec: {command: [go]}, next: end}}"
	s := newWorld(t).watch(Config{}, "a.yaml", saying("g", "x"))
	for _, text := range []string{open, open, open + "\n# a comment", misspelt("g"), misspelt("g"), open} {
		s.save("a.yaml", text, "b.yaml", saying("h", "x"))
	}
	s.logHas(1, `msg="graph added" graph=h`)
	s.logHas(2, `msg="graph reloaded" graph=g`)
	s.logHas(2, "code=unused")
	s.logHas(1, "new runs keep its last good plan")
	s.logHas(1, "code=unknown-node at=a.yaml:3:47")
	s.logHas(1, "chooses a URL's host")
	s.logHas(1, "without --allow-exec")
	s.save()
	s.logHas(2, "graph removed")
}

func TestAPageShowsNoCredentialAndInProductionNothingOfTheFile(t *testing.T) {
	const leaky = "name: g\nstart: a\nnodes:\n  a: {http: {url: 'https://a.example', headers: {Authorization: Bearer 4f9c2b7e81d05a63}}, next: edn}"
	var page graphPage
	body := newWorld(t).watch(Config{}, "private/a.yaml", leaky).look("/viewer/graphs/g", &page)
	if strings.Contains(body, "4f9c2b") || !strings.Contains(body, "plain-secret") || !strings.Contains(body, "edn") {
		t.Errorf("the page has %s", body)
	}
	s := newWorld(t).watch(Config{Production: true}, "private/a.yaml", misspelt("g"))
	body = s.look("/viewer/graphs", new(any)) + s.look("/viewer/graphs/g", &page)
	if strings.Contains(body, "private") || strings.Contains(body, "edn") || page.Errors != 1 {
		t.Errorf("in production, the page has %s", body)
	}
	s.logHas(1, "at=private/a.yaml:3:")
}

func TestAPageOfAMinifiedFileStaysSmall(t *testing.T) {
	nodes := make([]string, 500)
	for i := range nodes {
		nodes[i] = fmt.Sprintf("n%d: {description: größer, next: lost%[1]d}", i)
	}
	var page graphPage
	newWorld(t).watch(Config{}, "a.yaml", "{name: g, start: n0, nodes: {"+strings.Join(nodes, ", ")+"}}").look("/viewer/graphs/g", &page)
	if page.Errors < len(nodes) || len(page.Diagnostics) != maxDiagnostics {
		t.Fatalf("%d errors, of which %d are shown", page.Errors, len(page.Diagnostics))
	}
	for _, d := range page.Diagnostics {
		line := []rune(d.Excerpt)
		if marked := string(line[d.Mark[0]:d.Mark[1]]); len(line) > 3*excerptPart || !strings.Contains(d.Message, "`"+marked+"`") {
			t.Fatalf("%q is marked in %+v", marked, d)
		}
	}
}
