package server

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// The file has what the first release with callbacks made of each body. Never regenerate it.
// After a line with `returns`, each line has a Content-Type, a quoted body and the outcome, between tabs.
func TestBodiesAreReadAsTheyWereInTheRelease(t *testing.T) {
	sections := strings.Split(string(must(os.ReadFile("testdata/callback-bodies.tsv"))), "returns: ")[1:]
	if len(sections) == 0 {
		t.Fatal("there are no bodies")
	}
	for _, section := range sections {
		lines := strings.FieldsFunc(section, func(r rune) bool { return r == '\n' || r == '\r' })
		for _, hasPage := range []bool{false, true} {
			v := newVendorFor(t, lines[0], hasPage)
			for i, line := range lines[1:] {
				cells := strings.Split(line, "\t")
				if got := v.outcomeOf(fmt.Sprint("r", i), cells[0], must(strconv.Unquote(cells[1]))); got != cells[2] {
					t.Errorf("with returns: %s and form: %v\n%s\ngave %s", lines[0], hasPage, line, got)
				}
			}
			v.shutDown()
		}
	}
}

func newVendorFor(t *testing.T, returns string, hasPage bool) *vendor {
	t.Setenv("GRAPHC_PUBLIC_URL", publicURL)
	v := &vendor{urls: make(chan string, 1)}
	v.site = newWorld(t).serve(Config{Graphs: []*plan.Plan{compile(fmt.Sprintf(`
name: job
inputs: {mood: string}
state: {got: any}
start: submit
nodes:
  submit: {http: {url: %q, json: "${{ callback('done') }}"}, next: done}
  done: {interrupt: {message: Well, form: %v}, returns: %s, set: {got: "${{ [result] }}"}, next: end}`, v.listen(t), hasPage, returns))}})
	return v
}

// outcomeOf gives the answer that a new run gets from a body, or else the refusal.
func (v *vendor) outcomeOf(id, contentType, body string) string {
	response := v.send("POST "+v.submit(id, "")+" "+body, "Content-Type: "+contentType)
	defer response.Body.Close()
	reply := must(jsonvalue.Parse(must(io.ReadAll(response.Body)))).(object)
	if refusal, isRefused := reply["error"].(object); isRefused {
		return fmt.Sprint(response.StatusCode, " ", refusal["message"])
	}
	var run object
	v.await(id+" to complete", func() bool {
		response := v.send("GET /v1/runs/" + id)
		defer response.Body.Close()
		run = must(jsonvalue.Parse(must(io.ReadAll(response.Body)))).(object)
		return run["status"] == "completed"
	})
	return string(must(jsonvalue.Encode(run["outputs"].(object)["got"].([]any)[0])))
}
