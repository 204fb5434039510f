package lsp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/sourcegraph/jsonrpc2"
)

// graphc is the real command, which the tests drive as an editor would.
var graphc string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "graphc-lsp")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	graphc = filepath.Join(dir, "graphc")
	if out, err := exec.Command("go", "build", "-o", dir, "../../graphc").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	m.Run()
}

type editor struct {
	*testing.T
	dir     string
	process *exec.Cmd
	conn    *jsonrpc2.Conn
	logged  strings.Builder

	mu    sync.Mutex
	shown map[string]publishedDiagnostics
}

type object = map[string]any

func launch(t *testing.T) *editor {
	e := &editor{T: t, dir: filepath.Join(t.TempDir(), "my grâphs"), process: exec.Command(graphc, "lsp", "--stdio"), shown: map[string]publishedDiagnostics{}}
	e.check(os.Mkdir(e.dir, 0o777))
	in, err := e.process.StdinPipe()
	e.check(err)
	out, err := e.process.StdoutPipe()
	e.check(err)
	e.process.Stderr = &e.logged
	e.check(e.process.Start())
	stream := jsonrpc2.NewBufferedStream(struct {
		io.Reader
		io.WriteCloser
	}{out, in}, jsonrpc2.VSCodeObjectCodec{})
	e.conn = jsonrpc2.NewConn(context.Background(), stream, jsonrpc2.HandlerWithError(e.receive))
	t.Cleanup(func() {
		e.conn.Close()
		_ = e.process.Wait() // TestLifeCycle checks the status
		if e.logged.Len() > 0 {
			t.Errorf("the server logged:\n%s", &e.logged)
		}
	})
	return e
}

func start(t *testing.T) *editor {
	e := launch(t)
	e.check(e.conn.Call(t.Context(), "initialize", object{"capabilities": object{}}, nil))
	e.check(e.conn.Notify(t.Context(), "initialized", object{}))
	return e
}

func (e *editor) check(err error) {
	e.Helper()
	if err != nil {
		e.Fatal(err)
	}
}

func (e *editor) receive(_ context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) (any, error) {
	var published publishedDiagnostics
	err := json.Unmarshal(*request.Params, &published)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.shown[published.URI] = published
	return nil, err
}

func (e *editor) uri(name string) string {
	return (&url.URL{Scheme: "file", Path: filepath.Join(e.dir, name)}).String()
}

// await waits until a file shows diagnostics with exactly these codes.
func (e *editor) await(uri string, codes ...string) []diagnostic {
	e.Helper()
	var shown publishedDiagnostics
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		e.mu.Lock()
		shown = e.shown[uri]
		e.mu.Unlock()
		if shown.Diagnostics != nil && slices.EqualFunc(shown.Diagnostics, codes, func(d diagnostic, code string) bool { return d.Code == code }) {
			return shown.Diagnostics
		}
	}
	e.Fatalf("%s shows %+v, want %v", uri, shown.Diagnostics, codes)
	return nil
}

// A tab is a file as the editor has it. It counts positions in its own way.
type tab struct {
	*editor
	uri, text string
	cursor    position
}

// caret marks the cursor in a test's text.
const caret = "‸"

func (e *editor) open(name, text string) *tab {
	b := &tab{editor: e, uri: e.uri(name), text: strings.Replace(text, caret, "", 1)}
	before, _, _ := strings.Cut(text, caret)
	b.cursor = endOf(before)
	e.check(e.conn.Notify(e.Context(), "textDocument/didOpen", object{"textDocument": object{"uri": b.uri, "version": 1, "text": b.text}}))
	return b
}

func endOf(text string) position {
	lines := strings.Split(text, "\n")
	return position{len(lines) - 1, len(utf16.Encode([]rune(lines[len(lines)-1])))}
}

func (b *tab) index(at position) int {
	lines := strings.SplitAfter(b.text, "\n")
	return len(strings.Join(lines[:at.Line], "")) + len(string(utf16.Decode(utf16.Encode([]rune(lines[at.Line]))[:at.Character])))
}

func (b *tab) textOf(r textRange) string { return b.text[b.index(r.Start):b.index(r.End)] }

func (b *tab) notify(method string, p object) {
	p["textDocument"] = object{"uri": b.uri, "version": 2}
	b.check(b.conn.Notify(b.Context(), "textDocument/"+method, p))
}

func (b *tab) ask(method string, p object, result any) error {
	p["textDocument"], p["position"] = object{"uri": b.uri}, b.cursor
	return b.conn.Call(b.Context(), "textDocument/"+method, p, result)
}

// apply makes edits, and tells the server.
func (b *tab) apply(edits ...textEdit) {
	slices.SortFunc(edits, func(x, y textEdit) int { return b.index(y.Range.Start) - b.index(x.Range.Start) })
	for _, edit := range edits {
		b.text = b.text[:b.index(edit.Range.Start)] + edit.NewText + b.text[b.index(edit.Range.End):]
	}
	b.notify("didChange", object{"contentChanges": []object{{"text": b.text}}})
}

func (b *tab) replace(old, text string) {
	before, _, _ := strings.Cut(b.text, old)
	b.apply(textEdit{textRange{endOf(before), endOf(before + old)}, text})
}

// asSaved runs a test on text with each kind of line break, and with a byte order mark.
func asSaved(t *testing.T, test func(e *editor, saved func(string) string)) {
	t.Run("LF", func(t *testing.T) { test(start(t), func(text string) string { return text }) })
	t.Run("BOM and CRLF", func(t *testing.T) {
		test(start(t), func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") })
	})
}
