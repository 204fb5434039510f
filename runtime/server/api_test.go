package server

import (
	"context"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/schema/jsonvalue"
)

func TestTheDocumentHasTheRoutes(t *testing.T) {
	served, described := map[string]bool{}, map[string]bool{}
	for _, r := range routes() {
		served[r.method+" "+r.path] = r.access == public || r.access == ticket
	}
	for path, operations := range openAPI()["paths"].(object) {
		for method, operation := range operations.(object) {
			if method != "parameters" {
				described[strings.ToUpper(method)+" "+path] = operation.(object)["security"] != nil
			}
		}
	}
	if !maps.Equal(served, described) {
		t.Errorf("served, and whether to all: %v\ndescribed: %v", served, described)
	}
}

func TestLookingAtWhatIsServed(t *testing.T) {
	s := newWorld(t).serve(Config{})
	s.want(200, `{"graphs":[{"name":"asks"`, "GET /v1/graphs")
	s.want(200, `"starts_programs":true,"plan":{"format":1`, "GET /v1/graphs/shell")
	s.want(200, "digraph", "GET /v1/graphs/strict/diagram")
	s.want(200, "flowchart", "GET /v1/graphs/strict/diagram?format=mermaid")
	s.want(422, "invalid_input", "GET /v1/graphs/strict/diagram?format=gif")
	s.want(404, "graph_not_found", "GET /v1/graphs/nope")
	s.want(404, "not_found", "GET /v2")
	s.want(404, "not_found", "GET /viewer/files/nope.js")
	s.want(405, "takes POST", "GET /v1/graphs/strict/runs")
	s.want(200, `"ok"`, "GET /healthz")
	s.want(200, `"openapi":"3.1.0"`, "GET /openapi.json")
	t.Setenv("PATH", "")
	s.want(501, "no_graphviz", "GET /v1/graphs/strict/diagram?format=svg")
}

func TestTheLifeOfRuns(t *testing.T) {
	s := newWorld(t).serve(Config{})
	s.want(200, `"outputs":{"got":"done"}`, `POST /v1/graphs/strict/runs {"run_id": "good", "wait": true}`)
	s.want(409, "run_exists", `POST /v1/graphs/strict/runs {"run_id": "good"}`)
	s.want(200, `"request":{"mood":"fine"}`, "GET /v1/runs/good/attempts/1")
	s.want(404, "not_found", "GET /v1/runs/good/attempts/2")
	s.want(200, "succeeded", "GET /v1/runs/good/diagram")
	for _, verb := range []string{"resume", "repair", "stop"} {
		s.want(409, "run_completed", "POST /v1/runs/good/"+verb)
		s.want(404, "run_not_found", "POST /v1/runs/nope/"+verb)
	}
	s.want(200, `"run_id":"copy","graph":"strict","status":"stopped"`, `POST /v1/runs/good/fork {"at": 1, "id": "copy"}`)
	s.want(422, "no event 99", `POST /v1/runs/good/fork {"at": 99}`)

	s.want(202, `"status":"running"`, `POST /v1/graphs/strict/runs {"run_id": "slow", "inputs": {"mood": "slow"}}`)
	s.want(409, "stale_state", "POST /v1/runs/slow/resume")
	s.want(200, `"status":"stopped"`, "POST /v1/runs/slow/stop")

	s.want(200, `"status":"paused"`, `POST /v1/graphs/asks/runs {"run_id": "q", "wait": true}`)
	s.want(422, "invalid_input", `POST /v1/runs/q/resume {"answer": null}`)
	s.want(422, "no `answer`", `POST /v1/runs/q/resume {"interrupt": "a"}`)
	s.want(200, `"outputs":{"got":false}`, `POST /v1/runs/q/resume {"answer": false, "wait": true}`)

	s.want(500, `"code":"node_failed"`, `POST /v1/graphs/strict/runs {"run_id": "bad", "inputs": {"mood": "broken"}, "wait": true}`)
	s.want(200, `"status":"failed"`, "GET /v1/runs/bad")
	s.want(200, `"status":"degraded"`, `POST /v1/graphs/lenient/runs {"run_id": "gap", "inputs": {"mood": "broken"}, "wait": true}`)
	s.want(500, `"node":null`, `POST /v1/graphs/late/runs {"run_id": "late", "wait": true}`)
	s.want(200, `"node":null`, "GET /v1/runs/late")
	s.heal()
	s.want(200, `"status":"completed"`, `POST /v1/runs/gap/repair {"wait": true}`)
	s.want(202, "", "POST /v1/runs/bad/resume")
	s.awaitStatus("bad", "completed")

	for _, line := range []string{
		`graphc_runs_total{graph="lenient",status="degraded"} 1`, `graphc_dead_letters_total{graph="lenient",node="a"} 1`,
		`graphc_attempts_total{graph="strict",node="a",outcome="failed"} 1`, `graphc_http_requests_total{route="/v1/runs/{id}/fork",code="422"} 1`,
		`graphc_run_duration_seconds_count{graph="asks"} 2`, `graphc_run_duration_seconds_bucket{graph="asks",le="+Inf"} 2`, "# TYPE graphc_runs_in_flight gauge",
	} {
		s.want(200, line+"\n", "GET /metrics")
	}
	all := s.want(200, `graphc_runs_total{graph="hasty",status="failed"} 0`, "GET /metrics")
	if bare := regexp.MustCompile(`(?m)^# HELP graphc_\w+ ?$`).FindString(all); bare != "" {
		t.Errorf("%q explains nothing", bare)
	}
}

func TestABadRequestStartsNothing(t *testing.T) {
	s := newWorld(t).serve(Config{})
	const start = "POST /v1/graphs/strict/runs "
	for body, want := range map[string]string{
		`{"inputs": `: "not JSON", `{} {}`: "not JSON", `[]`: "expected object", `null`: "expected object", `{"input": {}}`: "it takes `concurrency`, `inputs`",
		`{"wait": "yes"}`: "at `wait`", `{"inputs": {"mood": 1}}`: "`mood`", `{"inputs": {"modo": ""}}`: "did you mean `mood`",
		`{"run_id": "../x"}`: "cannot be a run's id", `{"max_steps": -1}`: "max_steps", "{\"run_id\": \"\xff\"}": "not UTF-8",
		strings.Repeat("[", 100_000): "not JSON",
	} {
		s.want(422, want, start+body)
	}
	s.want(413, "too_large", start+`{"inputs": {"mood": "`+strings.Repeat("x", maxBody)+`"}}`)
	s.want(415, "application/json", start+"{}", "Content-Type: text/plain")
	s.want(415, "application/json", start+"{}", "Content-Type: ")
	s.want(200, `{"runs":[],"next_cursor":null}`, "GET /v1/runs")
	s.want(200, "completed", start+"\uFEFF"+`{"wait": true, "max_steps": 5.0}`, "Content-Type: Application/JSON; charset=utf-8")
}

func TestPagesOfRuns(t *testing.T) {
	s := newWorld(t).serve(Config{})
	for i := range 7 {
		s.want(200, "", fmt.Sprintf(`POST /v1/graphs/lenient/runs {"run_id": "r_%d", "wait": true, "inputs": {"mood": "%s"}}`, i, []string{"broken", "fine"}[i%2]))
	}
	s.want(200, "", `POST /v1/graphs/asks/runs {"wait": true}`)
	var pages []string
	for cursor := any(""); cursor != nil; {
		page := must(jsonvalue.Parse([]byte(s.want(200, "", fmt.Sprint("GET /v1/runs?graph=lenient&status=degraded,paused&limit=2&cursor=", cursor))))).(object)
		for _, run := range page["runs"].([]any) {
			pages = append(pages, run.(object)["run_id"].(string))
		}
		pages, cursor = append(pages, "|"), page["next_cursor"]
	}
	if got := strings.Join(pages, " "); got != "r_6 r_4 | r_2 r_0 |" {
		t.Errorf("the pages were %s", got)
	}
	for _, query := range []string{"status=done", "limit=0", "limit=1001", "cursor=x", "cursor=1_", "state=failed", "graph=%00"} {
		s.want(422, "invalid_input", "GET /v1/runs?"+query)
	}
}

func everyRoute(visit func(line string, needs access)) {
	fill := strings.NewReplacer("{name}", "strict", "{id}", "r", "{attempt}", "1")
	for _, r := range routes() {
		if r.access != ticket { // those have a guard of their own
			visit(r.method+" "+fill.Replace(r.path), r.access)
		}
	}
}

func TestWithoutATokenOnlyThisMachineIsServed(t *testing.T) {
	s := newWorld(t).serve(Config{})
	everyRoute(func(line string, needs access) {
		s.want(403, "localhost", line, "Host: rebound.example")
		if needs == writer {
			s.want(403, "another origin", line, "Origin: https://other.example")
			s.want(403, "another origin", line, "Sec-Fetch-Site: same-site")
		}
	})
	s.want(403, "localhost", "GET /", "Host: localhost.example")
	s.want(403, "localhost", "GET /nope", "Host: rebound.example")
	s.want(200, "<title>", "GET /", "Host: localhost:1234")
	s.want(200, "", "GET /healthz", "Host: [::1]")
	preflight := s.send("OPTIONS /v1/graphs/strict/runs", "Origin: https://other.example")
	defer preflight.Body.Close()
	if headers := fmt.Sprint(preflight.Header); strings.Contains(headers, "Access-Control") {
		t.Error(headers)
	}
	s.want(200, `"runs":[]`, "GET /v1/runs")
}

func TestTokens(t *testing.T) {
	s := newWorld(t).serve(Config{Token: "all", ReadToken: "look"})
	s.want(200, "completed", `POST /v1/graphs/strict/runs {"run_id": "r", "wait": true}`, "Authorization: bearer all", "Host: graphc.example")
	everyRoute(func(line string, needs access) {
		if needs == public {
			s.want(200, "", line)
			return
		}
		for _, header := range []string{"Accept: */*", "Authorization: Bearer ", "Authorization: Bearer al", "Authorization: all"} {
			s.want(401, "unauthorized", line, header)
		}
		status := map[access]int{reader: 200, writer: 403}[needs]
		if needs == reader && strings.Contains(line, "/threads/") { // it gets past the guard, and finds none
			status = 404
		}
		s.want(status, "", line, "Authorization: Bearer look")
	})
	s.want(403, "another origin", "POST /v1/graphs/strict/runs", "Authorization: Bearer all", "Origin: https://other.example")
	s.world.serve(Config{ReadToken: "look"}).want(401, "", "POST /v1/graphs/strict/runs", "Authorization: Bearer ")
}

func TestUnsafeSetUpsAreRefused(t *testing.T) {
	engine, loopback := runtime.New(runtime.Config{}), &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}
	for want, err := range map[string]error{
		"could start runs": errorOf(newServer(Config{Engine: engine}, &net.TCPAddr{IP: net.IPv4zero}, nil)),
		"needs a token":    errorOf(newServer(Config{Engine: engine, AllowExec: true, ReadToken: "look"}, loopback, nil)),
		"must differ":      errorOf(newServer(Config{Engine: engine, Token: "t", ReadToken: "t"}, loopback, nil)),
		"two graphs":       errorOf(newServer(Config{Engine: engine, Graphs: slices.Concat(testGraphs(), testGraphs())}, loopback, nil)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func errorOf(_ *server, err error) error { return err }

func TestProgramsNeedLeave(t *testing.T) {
	const token = "Authorization: Bearer t"
	w := newWorld(t)
	allowing, other := w.serve(Config{Token: "t", AllowExec: true}), w.serve(Config{Token: "t", Graphs: []*plan.Plan{}})
	w.serve(Config{Token: "t"}).want(403, "--allow-exec", "POST /v1/graphs/shell/runs", token)
	allowing.want(200, "completed", `POST /v1/graphs/shell/runs {"run_id": "r", "wait": true}`, token)
	other.want(200, "stopped", `POST /v1/runs/r/fork {"at": 1, "id": "copy"}`, token)
	other.want(403, "--allow-exec", "POST /v1/runs/copy/resume", token)
}

func TestLimits(t *testing.T) {
	s := newWorld(t).serve(Config{MaxRuns: 1})
	s.want(202, "", `POST /v1/graphs/strict/runs {"inputs": {"mood": "slow"}}`)
	s.want(429, "too_many_runs", `POST /v1/graphs/strict/runs {"run_id": "second"}`)
	s.want(404, "", "GET /v1/runs/second")

	s = newWorld(t).serve(Config{MaxRate: 1})
	s.await("a refusal", func() bool {
		response := s.send("GET /v1/runs")
		defer response.Body.Close()
		return response.StatusCode == 429 && response.Header.Get("Retry-After") == "1"
	})
	s.want(200, "", "GET /healthz")
}

// sickStore fails at all reading.
type sickStore struct {
	store.Store
	err error
}

func (s sickStore) List(context.Context, store.Filter) ([]store.Run, error) { return nil, s.err }

func TestProductionKeepsCausesToItself(t *testing.T) {
	t.Parallel()
	for production, want := range map[bool]string{false: "unexpected EOF", true: `"message":"the server's log has the cause","details":{"run_id":"r"}`} {
		newWorld(t).serve(Config{Production: production}).want(500, want, `POST /v1/graphs/strict/runs {"run_id": "r", "inputs": {"mood": "broken"}, "wait": true}`)
	}
	for status, err := range map[int]error{500: fmt.Errorf("disk /dev/x is full"), 503: store.ErrTransient, 422: store.ErrNewerFormat} {
		w := newWorld(t)
		w.store = sickStore{w.store, err}
		s := w.serve(Config{Production: true})
		if body := s.want(status, string(store.Code(err)), "GET /v1/runs"); strings.Contains(body, "/dev/x") {
			t.Error(body)
		}
		s.await("ill health", func() bool {
			response := s.send("GET /healthz")
			defer response.Body.Close()
			return response.StatusCode == 503
		})
	}
}
