//go:build unix

package runtime_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/internal/pgtest"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/runtime/store/postgres"
	"github.com/graphc/graphc/runtime/store/sqlite"
	"github.com/graphc/graphc/schema/jsonvalue"
)

const wideID = "12345678901234567891"

func TestAnIDKeepsItsDigitsOnSQLite(t *testing.T) {
	s, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "runs.db"))
	fatalIf(t, err)
	deleteByID(t, s)
}

func TestAnIDKeepsItsDigitsOnPostgreSQL(t *testing.T) {
	s, err := postgres.Open(t.Context(), pgtest.Start(t).URL)
	fatalIf(t, err)
	deleteByID(t, s)
}

func deleteByID(t *testing.T, s store.Store) {
	defer s.Close()
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, `{"id": %s, "request": %q}`, wideID, r.URL.String()+" "+string(body))
	})
	p := compile(t, `
inputs: {api: string}
state: {id: integer, answer: integer, request: string}
start: find
nodes:
  find:
    http: {url: "${{ inputs.api }}/find"}
    returns: {type: object, properties: {id: integer, request: string}, required: [id]}
    set: {id: "${{ result.id }}"}
    next: ask
  ask: {interrupt: {message: "Delete ${{ state.id }}?"}, returns: integer, set: {answer: "${{ result }}"}, next: delete}
  delete:
    http:
      method: POST
      url: ${{ inputs.api }}/delete/${{ state.id }}
      query: {after: "${{ state.answer }}"}
      json: [12345678901234567893, "${{ state.id }}"]
    set: {request: "${{ result.request }}"}
    next: end`)
	run, err := runtime.New(runtime.Config{Store: s}).Run(t.Context(), p, runtime.Options{ID: "r", Inputs: object{"api": api}})
	fatalIf(t, err)
	wantJSON(t, run, `{"status": "paused", "interrupts": [{"message": "Delete 12345678901234567891?"}]}`)
	answer := &runtime.Answer{Value: uint64(12345678901234567892)}
	run, err = runtime.New(runtime.Config{Store: s}).Resume(t.Context(), "r", runtime.ResumeOptions{Answer: answer})
	fatalIf(t, err)
	wantJSON(t, run.Outputs, `{"id": 12345678901234567891,
		"request": "/delete/12345678901234567891?after=12345678901234567892 [12345678901234567893,12345678901234567891]"}`)
}

func TestOnlyARunOfTheFirstReleaseRoundsNumbers(t *testing.T) {
	path, ctx := filepath.Join(t.TempDir(), "numbers.db"), t.Context()
	fatalIf(t, os.WriteFile(path, format1(t, "numbers.db"), 0o600))
	s, err := sqlite.Open(ctx, path)
	fatalIf(t, err)
	defer s.Close()
	engine := runtime.New(runtime.Config{Store: s})
	_, err = engine.Run(ctx, compileFile(t, "testdata/format1/numbers.graph.yaml"), runtime.Options{ID: "new"})
	fatalIf(t, err)
	for id, want := range map[string]string{
		"paused": `{"total": 12345678901234567000, "newest": "2025-04-21T12:00:00+02:00",
			"seen": ["12345678901234567000", "12345678901234567000", "float", "12345678901234567000", "12345678901234567000"]}`,
		"new": `{"total": 12345678901234567002, "newest": "2025-04-21T11:00:00Z",
			"seen": ["12345678901234567891", "12345678901234567892", "12345678901234567895", "int", "12345678901234567893", "12345678901234567894"]}`,
	} {
		run, err := engine.Resume(ctx, id, runtime.ResumeOptions{Answer: &runtime.Answer{Value: json.Number("12345678901234567895")}})
		fatalIf(t, err)
		wantJSON(t, run.Outputs, want)
	}
}

func TestAFunctionGetsAndGivesEveryDigit(t *testing.T) {
	digits := func(_ context.Context, with object) (any, error) {
		digits, _ := jsonvalue.Digits(with["id"])
		return []any{digits, uint64(12345678901234567892), with["size"].(float64)}, nil
	}
	run := runGraph(t, `
state: {got: any}
start: a
nodes:
  a: {call: {func: digits, with: {id: 12345678901234567891, size: 1e19}}, set: {got: "${{ result }}"}, next: end}`,
		nil, map[string]runtime.Func{"digits": digits})
	wantJSON(t, run.Outputs, `{"got": ["12345678901234567891", 12345678901234567892, 1e19]}`)
}

func TestASecretOfManyDigitsIsMaskedAsANumber(t *testing.T) {
	for _, secret := range []string{wideID, "12345678901234567000"} {
		p := compile(t, `
secrets: [PIN]
state: {got: any}
inputs: {api: string}
start: a
nodes:
  a: {http: {url: "${{ inputs.api }}", query: {pin: "${{ secrets.PIN }}"}}, set: {got: "${{ result }}"}, next: end}`)
		api := serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, "[%s]", r.FormValue("pin"))
		})
		run, err := runtime.New(runtime.Config{Secret: func(string) string { return secret }}).Run(t.Context(), p, runtime.Options{Inputs: object{"api": api}})
		fatalIf(t, err)
		wantJSON(t, run.Outputs, `{"got": ["***"]}`)
	}
}

func TestAModelAndAnMCPServerKeepEveryDigit(t *testing.T) {
	server := counterServer()
	over := func(options *mcp.StreamableHTTPOptions) string {
		return `url: "` + serve(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options).ServeHTTP) + `"`
	}
	for name, where := range map[string]string{"a program": ownProgram(), "events": over(nil), "JSON": over(&mcp.StreamableHTTPOptions{JSONResponse: true})} {
		t.Run(name, func(t *testing.T) {
			m := newModels(t, map[string][]string{"big": {calls(`reflect {"id": ` + wideID + `}`), says(`{"id": ` + wideID + `}`)}})
			run := m.run(`llm: {model: one/big, prompt: Hi, tools: [counter]}, returns: {type: object, properties: {id: integer}}`,
				"tools: {counter: {mcp: {"+where+", tools: [reflect]}}}")
			wantJSON(t, run, `{"status": "completed", "outputs": {"answer": {"id": `+wideID+`}}}`)
			m.wantResults(`{"id":` + wideID + `}`)
			if !strings.Contains(m.lastBody, `"const":`+wideID) {
				t.Errorf("the model was sent %s", m.lastBody)
			}
		})
	}
}
