package runtime_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

// fetch runs one `http` node, whose result and meta are the outputs.
func fetch(t *testing.T, api, node string) *runtime.Run {
	t.Helper()
	return runGraph(t, `
inputs: {api: string, text: {type: string, default: "a b/c?d&e=#é"}, nothing: {type: any, default: null}, lines: {type: string, default: "a\r\nX-Sly: 1"}}
state: {result: any, meta: any}
start: fetch
nodes:
  fetch: {`+node+`, set: {result: "${{ result }}", meta: "${{ meta }}"}, next: end}`, object{"api": api}, nil)
}

func TestHTTPRequests(t *testing.T) {
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_ = json.NewEncoder(w).Encode(object{
			"method": r.Method, "path": r.URL.EscapedPath(), "query": r.URL.Query(), "body": string(body),
			"type": r.Header.Get("Content-Type"), "a": r.Header["X-A"], "b": r.Header["X-B"],
		})
	})
	for args, want := range map[string]string{
		`url: "${{ inputs.api }}/x/${{ inputs.text }}"`:                                         `{"method": "GET", "path": "/x/a%20b%2Fc%3Fd%26e%3D%23%C3%A9", "query": {}, "type": ""}`,
		`url: "${{ inputs.api }}?q=${{ inputs.text }}&r=x y", query: {n: [1, 2]}`:               `{"query": {"q": ["a b/c?d&e=#é"], "r": ["x y"], "n": ["1", "2"]}}`,
		`url: "${{ inputs.api }}", query: {gone: "${{ inputs.nothing }}"}`:                      `{"query": {}}`,
		`url: "${{ inputs.api }}", headers: {x-a: 5, X-B: "${{ inputs.nothing }}"}`:             `{"a": ["5"], "b": null}`,
		`url: "${{ inputs.api }}", json: {n: 9007199254740993, s: "<&>"}`:                       `{"method": "POST", "type": "application/json", "body": "{\"n\":9007199254740993,\"s\":\"<&>\"}"}`,
		`url: "${{ inputs.api }}", form: {q: "x&y"}`:                                            `{"method": "POST", "type": "application/x-www-form-urlencoded", "body": "q=x%26y"}`,
		`url: "${{ inputs.api }}", method: PUT, body: "a,b", headers: {content-type: text/csv}`: `{"method": "PUT", "type": "text/csv", "body": "a,b"}`,
	} {
		t.Run(args, func(t *testing.T) { wantJSON(t, fetch(t, api, "http: {"+args+"}").Outputs, `{"result": `+want+`}`) })
	}
	for args, want := range map[string]string{
		`url: "${{ inputs.text }}"`:                                       "does not start with http://",
		`url: "${{ inputs.api }}", headers: {X-A: "${{ inputs.lines }}"}`: "line break",
	} {
		t.Run(args, func(t *testing.T) { wantError(t, fetch(t, api, "http: {"+args+"}").Error, event.Expression, want) })
	}
}

func TestHTTPResponses(t *testing.T) {
	for _, test := range []struct {
		name, contentType, body string
		status                  int
		extra, want             string
	}{
		{"JSON", "application/problem+json; charset=utf-8", "\ufeff{\"n\": 2.0}", 200, "", `{"outputs": {"result": {"n": 2}, "meta": {"status": 200, "attempts": 1, "headers": {"x-mixed-case": "1"}}}}`},
		{"undeclared JSON", "text/plain", "[1]", 200, "", `{"outputs": {"result": [1]}}`},
		{"text that looks like JSON", "text/plain", "[1]", 200, ", returns: string", `{"outputs": {"result": "[1]"}}`},
		{"text", "text/plain", "[INFO] 42\n", 200, "", `{"outputs": {"result": "[INFO] 42\n"}}`},
		{"empty", "application/json", "", 200, "", `{"outputs": {"result": null}}`},
		{"empty but expected", "application/json", "", 200, ", expect: result != nil", `{"error": {"cause": {"code": "bad_result", "status": 200}}}`},
		{"broken JSON", "application/json", `{"n": `, 200, "", `{"error": {"cause": {"code": "bad_result"}}}`},
		{"not UTF-8", "text/plain", "caf\xe9", 200, "", `{"error": {"cause": {"code": "bad_result"}}}`},
		{"too large", "text/plain", strings.Repeat("x", 16<<20+1), 200, "", `{"error": {"cause": {"code": "bad_result"}}}`},
		{"an error", "text/plain", "caf\xe9", 403, "", `{"error": {"cause": {"code": "http", "status": 403, "attempts": 1}}}`},
		{"an accepted error", "text/plain", "none", 404, "", `{"outputs": {"result": "none", "meta": {"status": 404}}}`},
	} {
		t.Run(test.name, func(t *testing.T) {
			api := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", test.contentType)
				w.Header().Set("X-Mixed-Case", "1")
				w.WriteHeader(test.status)
				_, _ = io.WriteString(w, test.body)
			})
			wantJSON(t, fetch(t, api, `http: {url: "${{ inputs.api }}", ok: [404]}`+test.extra), test.want)
		})
	}
}

func TestHTTPRetriesEachKindOfFlakiness(t *testing.T) {
	var requests atomic.Int32
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch requests.Add(1) {
		case 1:
			panic(http.ErrAbortHandler)
		case 2:
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusServiceUnavailable)
		case 3: // a 200 with an empty body
		default:
			_, _ = io.WriteString(w, "at last")
		}
	})
	run := fetch(t, api, `http: {url: "${{ inputs.api }}"}, expect: result != nil, retry: {delay: 1ms, max_delay: 2ms}`)
	wantJSON(t, run, `{"status": "completed", "failures": [], "outputs": {"result": "at last", "meta": {"attempts": 4}}}`)
}

func TestHTTPTimeoutAndRefusedConnection(t *testing.T) {
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush() // the body is what never comes
		<-r.Context().Done()
	})
	wantError(t, fetch(t, api, `http: {url: "${{ inputs.api }}"}, timeout: 20ms`).Error, event.Timeout, "20ms")
	closed := httptest.NewServer(nil)
	closed.Close()
	wantError(t, fetch(t, closed.URL, `http: {url: "${{ inputs.api }}"}`).Error, event.Connection, "refused")
}

func TestHeadersDoNotFollowARedirectToAnotherHost(t *testing.T) {
	other := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "key="+r.Header.Get("X-Api-Key")+" referer="+r.Referer())
	})
	api := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, other, http.StatusFound) })
	wantJSON(t, fetch(t, api, `http: {url: "${{ inputs.api }}?token=1", headers: {X-Api-Key: hush}}`).Outputs, `{"result": "key= referer="}`)
}
