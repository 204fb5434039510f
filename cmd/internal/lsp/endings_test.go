package lsp

import (
	"strings"
	"testing"
)

const job = `name: job
inputs: {chat: string}
state: {mark: {type: integer, default: 0}, other: string}
thread: {id: "${{ inputs.chat }}", keys: [mark]}
start: lock
finally: [{when: run.error?.node == "lock", to: end}, {else: unlock}]
nodes:
  lock: {exec: {command: [lock, "${{ callback('done') }}"]}, next: done}
  done: {interrupt: {message: Waiting.}, set: {mark: 1, other: x}, next: end}
  unlock: {exec: {command: [unlock, "${{ run.status }}"]}, undoes: [lock], next: end}
`

func TestRenameReachesEndingsThreadsAndCallbacks(t *testing.T) {
	for at, changes := range map[string][]string{
		"undoes: [lo‸ck": {"start: lock", "start: x", `"lock"`, `"x"`, "  lock:", "  x:", "[lock]", "[x]"},
		"else: unl‸ock":  {"else: unlock", "else: x", "  unlock:", "  x:"},
		"'do‸ne'":        {"done", "x"},
		"keys: [ma‸rk":   {"mark", "x"},
	} {
		asSaved(t, func(e *editor, saved func(string) string) {
			b := e.openAt(saved, job, at)
			e.check(b.rename("x"))
			if want := saved(strings.NewReplacer(changes...).Replace(job)); b.text != want {
				e.Errorf("%s: got\n%s\nwant\n%s", at, b.text, want)
			}
		})
	}
}

func TestCompletionOfEndingsThreadsAndCallbacks(t *testing.T) {
	e := start(t)
	for _, c := range []struct{ old, typed, want string }{
		{"keys: [mark]", "keys: [‸]", "mark other"},
		{", keys: [mark]", ", ‸", "keys"},
		{"inputs.chat }}", "inputs.‸ }}", "chat"},
		{"undoes: [lock]", "undoes: [‸]", "lock done"},
		{"else: unlock", "else: ‸", "lock done unlock end"},
		{"callback('done')", "callback('‸')", "done"},
		{"callback('done')", "callback('d‸", "done"},
		{"callback('done')", "run.‸", "dir id started_at"},
		{"run.status", "run.‸", "dir error id started_at status"},
		{`run.error?.node == "lock"`, "run.error?.‸", "cause code message node"},
	} {
		labels, _ := e.open("a.graph.yaml", strings.Replace(job, c.old, c.typed, 1)).completions()
		if got := strings.Join(labels, " "); got != c.want {
			t.Errorf("%s: got %s, want %s", c.typed, got, c.want)
		}
	}
}

func TestHoverOnEndingsThreadsAndCallbacks(t *testing.T) {
	e := start(t)
	for at, want := range map[string]string{
		"fin‸ally:":     "once the rest of the run has ended",
		"run.sta‸tus":   `"degraded"`,
		"else: unl‸ock": "It belongs to `finally`",
		"keys: [ma‸rk":  "The thread carries it",
		"'do‸ne'":       "Node `done`: interrupt",
	} {
		got := hover{Contents: &markup{}}
		if e.check(e.openAt(strings.Clone, job, at).ask("hover", object{}, &got)); !strings.Contains(got.Contents.Value, want) {
			t.Errorf("%s: got %q, want %q", at, got.Contents.Value, want)
		}
	}
}
