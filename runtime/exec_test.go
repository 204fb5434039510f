//go:build unix

package runtime_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

// program is a graph of one node with these keys, whose failure is a dead letter.
func program(keys string) string {
	return `
inputs: {text: {type: string, default: ""}}
state: {got: {type: any, default: null}}
start: a
nodes:
  a: {` + keys + `, set: {got: {result: "${{ result }}", stderr: "${{ meta.stderr }}"}}, next: end, fallback: dead_letter}`
}

func TestPrograms(t *testing.T) {
	const awkward = `a b; $(echo no) "c" *`
	for name, c := range map[string]struct{ keys, want string }{
		"an argument stays text": {`exec: {command: [printf, "%s", "${{ inputs.text }}"]}`, `{"outputs": {"got": {"result": "a b; $(echo no) \"c\" *"}}}`},
		"one newline is cut":     {`exec: {command: [sh, -c, 'printf "a\n\n"; echo b >&2']}`, `{"outputs": {"got": {"result": "a\n", "stderr": "b\n"}}}`},
		"JSON in and out":        {`exec: {command: [cat], stdin: {n: [1, 2.5]}}, returns: object`, `{"outputs": {"got": {"result": {"n": [1, 2.5]}}}}`},
		"input that is not read": {`exec: {command: ["true"], stdin: '${{ repeat("x", 500000) }}'}`, `{"status": "completed"}`},
		"an exit code":           {`exec: {command: [sh, -c, 'echo no such table >&2; exit 3']}`, "{\"failures\": [{\"code\": \"exit\", \"status\": 3, \"message\": \"`sh` ended with exit status 3: no such table\"}]}"},
		"words stay as written":  {`exec: {command: [sh, -c, 'echo "$@" $V', sh, 3.10, 007, 1e3, 0x1F, True], env: {V: 1.20}}`, `{"outputs": {"got": {"result": "3.10 007 1e3 0x1F True 1.20"}}}`},
		"a complaint on stdout":  {`exec: {command: [sh, -c, 'echo 2 tests failed; exit 1']}`, "{\"failures\": [{\"message\": \"`sh` ended with exit status 1: 2 tests failed\"}]}"},
		"a timeout's last words": {`timeout: 2s, exec: {command: [sh, -c, 'echo waiting for the lock >&2; exec sleep 600']}`, `{"failures": [{"code": "timeout", "message": "no answer within 2s: waiting for the lock"}]}`},
		"a signal":               {`exec: {command: [sh, -c, 'kill -9 $$']}`, `{"failures": [{"code": "exit", "status": 137}]}`},
		"a missing program":      {`exec: {command: [no-such-program-here]}`, `{"status": "degraded", "failures": [{"code": "exit", "status": 127}]}`},
		"a missing folder":       {`exec: {command: ["true"], dir: no-such-folder}`, `{"failures": [{"code": "exit", "status": 127}]}`},
		"endless output":         {`exec: {command: ["yes"]}`, `{"failures": [{"code": "bad_result"}]}`},
		"output that is no text": {`exec: {command: [printf, '\377']}`, `{"failures": [{"code": "bad_result"}]}`},
		"a long complaint":       {`exec: {command: [sh, -c, 'yes | head -c 3000000 >&2']}, expect: "len(meta.stderr) in 60000..65536"`, `{"status": "completed"}`},
	} {
		t.Run(name, func(t *testing.T) { wantJSON(t, runGraph(t, program(c.keys), object{"text": awkward}, nil), c.want) })
	}
}

func TestExitCodesThatSucceed(t *testing.T) {
	for keys, want := range map[string]string{
		`[sh, -c, 'echo differ; exit 1'], ok: [1]}`:                                  `{"outputs": {"result": "differ", "meta": {"status": 1}}}`,
		`["true"], ok: [1]}`:                                                         `{"outputs": {"meta": {"status": 0}}}`,
		`["true"]}, expect: meta.status == 0`:                                        `{"outputs": {"meta": {"status": 0}}}`,
		`[sh, -c, 'exit 2'], ok: [1]}`:                                               `{"failures": [{"code": "exit", "status": 2}]}`,
		`[sh, -c, 'kill -9 $$'], ok: [137]}`:                                         `{"failures": [{"code": "exit", "status": 137}]}`,
		`[no-such-program-here], ok: [127]}`:                                         `{"failures": [{"code": "exit", "status": 127}]}`,
		`[sh, -c, 'trap "exit 1" TERM; sleep 600 & wait'], ok: [1]}, timeout: 500ms`: `{"failures": [{"code": "timeout"}]}`,
	} {
		t.Run(keys, func(t *testing.T) { wantJSON(t, fetch(t, "", "exec: {command: "+keys), want) })
	}
	if meta := fetch(t, "", `exec: {command: ["true"]}`).Outputs["meta"].(object); len(meta) != 3 || meta["status"] != nil {
		t.Errorf("a node that does not name `meta.status` has %v", meta)
	}
}

func TestAProgramInheritsNoSecret(t *testing.T) {
	t.Setenv("TOKEN", "hunter2-hunter2")
	t.Setenv("GRAPHC_STORE", "postgres://me:password@db")
	t.Setenv("PLAIN", "kept")
	run := runGraph(t, "secrets: [TOKEN]"+program(
		`exec: {command: [sh, -c, 'echo "$PLAIN,$TOKEN,$GRAPHC_STORE,${#PASSED},$PASSED"'], env: {PASSED: "${{ secrets.TOKEN }}"}}`), nil, nil)
	wantJSON(t, run.Outputs, `{"got": {"result": "kept,,,15,***"}}`)
}

func TestAProgramIsFoundAndRunInTheGraphsFolder(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "ls"), []byte("#!/bin/sh\necho my own *\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	const own = `{"outputs": {"got": {"result": "my own ls"}}}`
	for arguments, want := range map[string]string{
		`command: [./ls]`: own,
		`command: [ls]`:   `{"outputs": {"got": {"result": "ls"}}}`,
		`command: [ls], env: {PATH: "missing:."}`:   own,
		`command: [ls], env: {PATH: "` + dir + `"}`: own,
		`command: [ls], env: {PATH: missing}`:       `{"failures": [{"code": "exit", "status": 127}]}`,
	} {
		p := compile(t, program(`exec: {`+arguments+`}`))
		p.Dir = dir
		run, _ := runtime.New(runtime.Config{}).Run(t.Context(), p, runtime.Options{})
		wantJSON(t, run, want)
	}
}

// A grandchild that ignores SIGTERM holds a pipe open, so reading that ends only with its death.
func TestTheWholeProcessGroupEnds(t *testing.T) {
	for want, timeout := range map[event.Status]string{event.Degraded: "2s", event.Stopped: "0"} {
		t.Run(string(want), func(t *testing.T) {
			t.Parallel()
			pipe := filepath.Join(t.TempDir(), "pipe")
			if err := syscall.Mkfifo(pipe, 0o600); err != nil {
				t.Fatal(err)
			}
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			p := compile(t, program(`timeout: `+timeout+`, exec: {command: [sh, -c, '(trap "" TERM; exec sleep 3600 >"$0") & wait', "${{ inputs.text }}"]}`))
			ended := make(chan *runtime.Run)
			go func() {
				run, _ := runtime.New(runtime.Config{}).Run(ctx, p, runtime.Options{Inputs: object{"text": pipe}})
				ended <- run
			}()
			held, err := os.Open(pipe)
			if err != nil {
				t.Fatal(err)
			}
			defer held.Close()
			if want == event.Stopped {
				stop()
			}
			if _, err := io.ReadAll(held); err != nil {
				t.Fatal(err)
			}
			if run := <-ended; run.Status != want {
				t.Errorf("the run is %s", run.Status)
			}
		})
	}
}
