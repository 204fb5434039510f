//go:build unix

package runtime_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

// project is a folder with graphs, and another for the folders of its runs.
type project struct {
	*testing.T
	dir, runs string
}

func newProject(t *testing.T, files map[string]string) project {
	p := project{t, t.TempDir(), t.TempDir()}
	for name, text := range files {
		p.write(name, text)
	}
	return p
}

func (p project) write(name, text string) {
	name = filepath.Join(p.dir, name)
	fatalIf(p.T, os.MkdirAll(filepath.Dir(name), 0o700))
	fatalIf(p.T, os.WriteFile(name, []byte(text), 0o600))
}

func (p project) run(source string, inputs object) *runtime.Run {
	p.Helper()
	p.write("main.graph.yaml", "name: main\n"+source)
	result, err := compiler.CompileFile(filepath.Join(p.dir, "main.graph.yaml"))
	fatalIf(p.T, err)
	compiled, err := result.Plan()
	fatalIf(p.T, err)
	run, _ := runtime.New(runtime.Config{Store: store.NewMemory(), RunDirs: p.runs}).Run(p.Context(), compiled, runtime.Options{Inputs: inputs})
	return run
}

// saved lists what is in the folders of the runs.
func (p project) saved() []string {
	names, err := fs.Glob(os.DirFS(p.runs), "*/*")
	fatalIf(p.T, err)
	return names
}

func TestEachDownloadHasAFileOfItsOwn(t *testing.T) {
	var requests atomic.Int32
	api := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename="../../evil.sh"`)
		switch n := requests.Add(1); n {
		case 1:
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "cut short")
		default:
			fmt.Fprintf(w, "\xffbody %d", n)
		}
	})
	p := newProject(t, nil)
	run := p.run(`
state: {files: {type: array, reducer: append}}
start: get
nodes:
  get:
    foreach: "[1, 1, 2]"
    http: {url: "`+api+`/export.csv", read: file}
    retry: {delay: 1ms}
    set: {files: ["${{ result }}"]}
    next: again
  again: {next: [{when: len(state.files) < 6, to: get}, {else: end}]}`, nil)
	wantJSON(t, run, `{"status": "completed"}`)
	bodies := map[string]bool{}
	for _, file := range run.Outputs["files"].([]any) {
		path := file.(object)["path"].(string)
		body, err := os.ReadFile(path)
		fatalIf(t, err)
		bodies[string(body)] = true
		wantJSON(t, file, fmt.Sprintf(`{"bytes": 7, "sha256": "%x"}`, sha256.Sum256(body)))
		if matches, _ := filepath.Match(p.runs+"/*/get-*.csv", path); !matches {
			t.Errorf("a file is at %s", path)
		}
	}
	if len(bodies) != 6 || len(p.saved()) != 6 {
		t.Errorf("%d bodies were kept, in %v", len(bodies), p.saved())
	}
}

func TestAFailedDownloadLeavesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		length, keys, want string
		status             int
	}{
		"cut":       {"100", "timeout: 1m", `{"code": "connection", "attempts": 2}`, 200},
		"stalled":   {"100", "timeout: 200ms", `{"code": "timeout"}`, 200},
		"too large": {"17179869185", "timeout: 1m", `{"code": "bad_result", "attempts": 1}`, 200},
		"refused":   {"4", "timeout: 1m", `{"code": "http", "status": 403}`, 403},
	} {
		t.Run(name, func(t *testing.T) {
			api := serve(t, func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Length", c.length)
				w.WriteHeader(c.status)
				fmt.Fprint(w, "part")
				if w.(http.Flusher).Flush(); name == "stalled" {
					<-r.Context().Done()
				}
			})
			p := newProject(t, nil)
			run := p.run(`
start: get
nodes:
  get: {http: {url: "`+api+`", read: file}, retry: {max_attempts: 2, delay: 1ms}, `+c.keys+`, next: end}`, nil)
			wantJSON(t, run.Failures, "["+c.want+"]")
			if left := p.saved(); len(left) > 0 {
				t.Errorf("%v is left", left)
			}
		})
	}
}

// receiver describes each upload. It refuses the first at /flaky, and redirects /moved.
func receiver(t *testing.T) (api string, received func() []string) {
	var mu sync.Mutex
	all := []string{}
	api = serve(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if r.ContentLength < 0 {
			t.Error("the request has no Content-Length")
		}
		got := r.Method
		if form, err := r.MultipartReader(); err == nil {
			for part, err := form.NextPart(); err == nil; part, err = form.NextPart() {
				body, _ := io.ReadAll(part)
				got += fmt.Sprintf(" [%s|%s|%s|%s]", part.FormName(), part.FileName(), part.Header.Get("Content-Type"), body)
			}
		} else {
			body, _ := io.ReadAll(r.Body)
			got += fmt.Sprintf(" %s|%s", r.Header.Get("Content-Type"), body)
		}
		if all = append(all, got); r.URL.Path == "/flaky" && len(all) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else if r.URL.Path == "/moved" {
			http.Redirect(w, r, "/", http.StatusTemporaryRedirect)
		}
	})
	return api, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return all
	}
}

func TestUploads(t *testing.T) {
	const whole = `"POST application/pdf|PDF"`
	for args, want := range map[string]string{
		`/", body_file: data/a.pdf`:      whole,
		`/flaky", body_file: data/a.pdf`: whole + "," + whole,
		`/moved", body_file: data/a.pdf`: whole + "," + whole,
		`/", body_file: empty`:           `"POST application/octet-stream|"`,
		`/", body_file: data/a.pdf, method: PUT, headers: {content-type: a/b}`:          `"PUT a/b|PDF"`,
		`/", files: {a: data/a.pdf, b: empty, c: "${{ nil }}"}, form: {z: [1, 2]}`:      `"POST [z|||1] [z|||2] [a|a.pdf|application/pdf|PDF] [b|empty|application/octet-stream|]"`,
		`/moved", files: {a: data/a.pdf}, headers: {Content-Type: multipart/form-data}`: `"POST [a|a.pdf|application/pdf|PDF]", "POST [a|a.pdf|application/pdf|PDF]"`,
		`/", files: {a: "q\"é\r\nX.pdf"}`:                                               `"POST [a|q\"é%0D%0AX.pdf|application/pdf|odd]"`,
	} {
		t.Run(args, func(t *testing.T) {
			api, received := receiver(t)
			run := newProject(t, map[string]string{"data/a.pdf": "PDF", "empty": "", "q\"é\r\nX.pdf": "odd"}).run(`
start: send
nodes:
  send: {http: {url: "`+api+args+`}, retry: {delay: 1ms}, next: end}`, nil)
			wantJSON(t, run, `{"status": "completed"}`)
			wantJSON(t, received(), "["+want+"]")
		})
	}
}

func TestALiteralPathIsFromTheFileThatNamesIt(t *testing.T) {
	api, received := receiver(t)
	models := newModels(t, map[string][]string{"big": {calls(`send {}`), says("OK")}})
	send := `http: {url: "` + api + `", body_file: a}`
	run := newProject(t, map[string]string{
		"a": "main", "child/a": "child", "shared/a": "shared",
		"child/child.graph.yaml": "name: child\nstart: send\nnodes:\n  send: {" + send + ", next: end}",
		"shared/tools.yaml":      "tools:\n  send: {description: Send., " + send + "}",
	}).run(`
include: [shared/tools.yaml]
providers: {p: {base_url: "`+models.url+`/v1", api_key: `+modelKey+`}}
start: child
nodes:
  child: {graph: {file: child/child.graph.yaml}, next: ask}
  ask: {llm: {model: p/big, prompt: Hi, tools: [send]}, next: end}`, nil)
	wantJSON(t, run, `{"status": "completed", "failures": []}`)
	wantJSON(t, received(), `["POST application/octet-stream|child", "POST application/octet-stream|shared"]`)
}

func TestAComputedPathMustLieInTheRunsFolder(t *testing.T) {
	p := newProject(t, map[string]string{"private": "private"})
	private := filepath.Join(p.dir, "private")
	const outside = "is not in `run.dir`"
	for path, want := range map[string]string{
		"own": "", "sub/../own": "", "inner": "", "RUN/own": "",
		"private": "cannot be read", "sub": "not a regular file", "": "not a regular file", "pipe": "not a regular file",
		private: outside, private + "-missing": outside, "outer": outside, "way/private": outside, "way/missing": outside, "..": outside, "RUN-2/own": outside,
	} {
		for _, args := range []string{`body_file: "${{ state.path }}"`, `files: {a: "${{ state.path }}", b: private}`, `files: "${{ {a: state.path} }}"`} {
			api, received := receiver(t)
			run := p.run(`
inputs: {path: string}
state: {path: string}
start: make
nodes:
  make:
    exec:
      command: [sh, -c, 'printf own >own; mkdir sub; mkfifo pipe; ln -s "$PWD/own" inner; ln -s "$0/private" outer; ln -s "$0" way', "`+p.dir+`"]
      dir: ${{ run.dir }}
    set: {path: "${{ replace(inputs.path, 'RUN', run.dir) }}"}
    next: send
  send: {http: {url: "`+api+`", `+args+`}, next: end}`, object{"path": path})
			switch sent := strings.Join(received(), ""); {
			case want == "" && !strings.Contains(sent, "stream|own"):
				t.Errorf("%q in %s sent %q, with the error %v", path, args, sent, run.Error)
			case want != "" && (sent != "" || run.Error.Cause.Code != event.Expression || !strings.Contains(run.Error.Message, want)):
				t.Errorf("%q in %s sent %q, with the error %v; want %q", path, args, sent, run.Error, want)
			}
		}
	}
}

// A path that is literal in the plan is trusted, so each way to write one must meet the compiler's check.
func TestNoPathBecomesLiteralUnchecked(t *testing.T) {
	for _, args := range []string{`body_file: ../private`, `files: {a: ../private}`, `files: {a: [../private]}`, `body_file: "${{ file('path.txt') }}"`, `body_file: "${{ '../private' }}"`} {
		api, received := receiver(t)
		p := newProject(t, map[string]string{"private": "private", "root/path.txt": "../private", "root/a.graph.yaml": `name: a
start: send
nodes:
  send: {http: {url: "` + api + `", ` + args + `}, next: end}`})
		result, err := compiler.CompileFile(filepath.Join(p.dir, "root/a.graph.yaml"))
		fatalIf(t, err)
		if compiled, err := result.Plan(); err == nil {
			_, _ = runtime.New(runtime.Config{RunDirs: p.runs}).Run(t.Context(), compiled, runtime.Options{})
		}
		if len(received()) > 0 {
			t.Errorf("%s sent %v", args, received())
		}
	}
}

func TestProgramsDoNotInheritTheSecretsOfIncludedFiles(t *testing.T) {
	t.Setenv("UNUSED", "of another graph")
	t.Setenv("PLAIN", "kept")
	api := serve(t, func(http.ResponseWriter, *http.Request) {})
	const note = `{command: [sh, -c, 'echo "$PLAIN$UNUSED" | tee -a seen >&2; echo a-token']}`
	p := newProject(t, map[string]string{
		"shared.yaml":      "secrets: [UNUSED, UNSET]",
		"child.graph.yaml": "name: child\nstart: a\nnodes:\n  a: {exec: " + note + ", next: end}",
	})
	run := p.run(`
include: [shared.yaml]
services:
  api: {base_url: "`+api+`", auth: {login: {exec: `+note+`, token: "${{ result }}"}}}
providers: {p: {base_url: "`+api+`"}}
tools: {server: {mcp: `+note+`}}
start: own
nodes:
  own: {exec: `+note+`, next: child}
  child: {graph: {file: child.graph.yaml}, next: call}
  call: {http: {service: api, url: /}, next: ask}
  ask: {llm: {model: p/m, prompt: Hi, tools: [server]}, retry: false, next: end}`, nil)
	wantJSON(t, run.Error, `{"node": "ask"}`) // its program is no MCP server
	if seen, err := os.ReadFile(filepath.Join(p.dir, "seen")); string(seen) != strings.Repeat("kept\n", 4) {
		t.Errorf("the programs saw %q (%v)", seen, err)
	}
}
