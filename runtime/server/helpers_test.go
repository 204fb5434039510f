package server

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/schema"
	"github.com/graphc/graphc/schema/jsonvalue"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func compile(source string) *plan.Plan {
	return must(compiler.CompileSource("test.graph.yaml", []byte(source)).Plan())
}

func testGraphs() []*plan.Plan {
	const head = "\ninputs: {mood: {type: string, default: fine}}\nstate: {got: any}\nstart: a\nnodes:\n  a: "
	const work = `{call: {func: work, with: {mood: "${{ inputs.mood }}"}}, set: {got: "${{ result }}"}, next: end`
	return []*plan.Plan{
		compile("name: strict" + head + work + "}"),
		compile("name: lenient" + head + work + ", fallback: dead_letter}"),
		compile("name: asks" + head + `{interrupt: {message: "<b>Ship?</b>"}, returns: boolean, set: {got: "${{ result }}"}, next: end}`),
		compile("name: hasty" + head + `{interrupt: {message: Quick!}, timeout: 1ms, next: end, fallback: dead_letter}`),
		compile("name: late\nlimits: {deadline: 1ms}" + head + `{wait: 1h, next: end}`),
		compile("name: shell" + head + `{exec: {command: [go, version]}, next: end}`),
	}
}

// world is a store, and the service behind the function `work`.
type world struct {
	testing.TB
	store   store.Store
	onPhone bool

	mu     sync.Mutex
	healed bool
	calls  int
	log    strings.Builder
	open   chan struct{} // lets a "slow" call end
}

func newWorld(t testing.TB) *world {
	return &world{TB: t, store: store.NewMemory(), open: make(chan struct{})}
}

func (w *world) work(ctx context.Context, with object) (any, error) {
	w.mu.Lock()
	w.calls++
	healed := w.healed
	w.mu.Unlock()
	switch {
	case healed:
	case with["mood"] == "broken":
		return nil, io.ErrUnexpectedEOF
	case with["mood"] == "slow":
		select {
		case <-w.open:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return "done", nil
}

func (w *world) heal() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.healed = true
}

func (w *world) called() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.calls
}

func (w *world) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.log.Write(line)
}

func (w *world) awaitLog(text string) {
	w.Helper()
	w.await(text+" in the log", func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		return strings.Contains(w.log.String(), text)
	})
}

func (w *world) engine() *runtime.Engine {
	return runtime.New(runtime.Config{Store: w.store, Funcs: map[string]runtime.Func{"work": w.work}})
}

// leavingEngine stores each run, and at once leaves it killed.
func (w *world) leavingEngine() *runtime.Engine {
	engine := w.engine()
	over, cancel := context.WithCancel(w.Context())
	cancel()
	engine.HandOver(over)
	return engine
}

func (w *world) await(what string, holds func() bool) {
	w.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatal("gave up waiting for " + what)
		}
	}
}

// site is a server on loopback.
type site struct {
	*world
	url      string
	shutDown func()
}

func (w *world) serve(config Config) *site { return w.serveAt("127.0.0.1:0", config) }

func (w *world) serveAt(address string, config Config) *site {
	listener := must(net.Listen("tcp", address))
	if config.Graphs == nil {
		config.Graphs = testGraphs()
	}
	if config.Grace == 0 {
		config.Grace = time.Millisecond
	}
	config.Engine, config.Log = w.engine(), slog.New(slog.NewTextHandler(w, nil))
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- Serve(ctx, listener, config) }()
	s := &site{world: w, url: "http://" + listener.Addr().String(), shutDown: sync.OnceFunc(func() {
		http.DefaultClient.CloseIdleConnections()
		cancel()
		if err := <-ended; err != nil {
			w.Error(err)
		}
	})}
	w.Cleanup(s.shutDown)
	return s
}

// send takes "METHOD /path BODY", and headers as "Name: value".
func (s *site) send(line string, headers ...string) *http.Response {
	words := append(strings.SplitN(line, " ", 3), "")
	request := must(http.NewRequestWithContext(s.Context(), words[0], s.url+words[1], strings.NewReader(words[2])))
	if words[2] != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if request.Header.Set(name, value); name == "Host" {
			request.Host = value
		}
	}
	return must(http.DefaultClient.Do(request))
}

// want checks a response's status, that it holds a text, and that it is as the OpenAPI document says.
func (s *site) want(status int, text, line string, headers ...string) string {
	s.Helper()
	response := s.send(line, headers...)
	defer response.Body.Close()
	body := string(must(io.ReadAll(response.Body)))
	if response.StatusCode != status || !strings.Contains(body, text) {
		s.Fatalf("%.200s %v gave %d %.500s\nwant %d with %s", line, headers, response.StatusCode, body, status, text)
	}
	isViewers := strings.HasPrefix(response.Request.URL.Path, "/viewer/")
	if status >= 400 || (response.Header.Get("Content-Type") == "application/json" && !isViewers) {
		if err := documented(response.Request, status).Validate(must(jsonvalue.Parse([]byte(body)))); err != nil {
			s.Errorf("%s gave %s, which the document does not describe: %v", line, body, err)
		}
	}
	return body
}

func documented(request *http.Request, status int) *schema.Schema {
	components := openAPI()["components"].(object)
	described := components["responses"].(object)["Error"]
	if status < 400 {
		mux := http.NewServeMux()
		for path := range openAPI()["paths"].(object) {
			mux.Handle(path, mux)
		}
		_, path := mux.Handler(request)
		described = openAPI()["paths"].(object)[path].(object)[strings.ToLower(request.Method)].(object)["responses"].(object)[jsonvalue.Text(status)]
	}
	whole := object{"allOf": []any{described.(object)["content"].(object)["application/json"].(object)["schema"]}, "$defs": components["schemas"]}
	text := strings.ReplaceAll(jsonvalue.Text(whole), "#/components/schemas/", "#/$defs/")
	return must(schema.Compile(must(jsonvalue.Parse([]byte(text))).(object)))
}

func (s *site) awaitStatus(id, status string) {
	s.Helper()
	s.await(id+" to be "+status, func() bool {
		return strings.Contains(s.want(200, "", "GET /v1/runs/"+id), `"status":"`+status+`","outputs"`)
	})
}

// eventsOf reads a stream's event names up to one of them, or to its end, and gives the last id too.
func eventsOf(stream io.Reader, until string) (names []string, lastID string) {
	for lines := bufio.NewScanner(stream); lines.Scan(); {
		switch field, value, _ := strings.Cut(lines.Text(), ": "); field {
		case "id":
			lastID = value
		case "event":
			if names = append(names, value); value == until {
				return names, lastID
			}
		}
	}
	return names, lastID
}
