//go:build js && wasm

package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/scenario"
	"github.com/graphc/graphc/runtime/server"
	"github.com/graphc/graphc/runtime/store"
)

// A runner is graphc's server, for the viewer in the page. Under WebAssembly its
// listener is no socket: only this program can reach it.
type runner struct {
	files   *folder
	page    *jsonrpc2.Conn
	actions atomic.Pointer[actions]
	sources chan []server.Source
	token   string
	client  *http.Client
	// address starts the server when it is first asked.
	address func() (string, error)
}

// actions says what the actions of a new run do.
type actions struct {
	Real              bool
	Secrets, Settings map[string]string
	// Without a file of scenarios, there are no mocks.
	File, Scenario string
}

func newRunner(files *folder) *runner {
	r := &runner{
		files: files, sources: make(chan []server.Source), token: rand.Text(),
		// Without a dialer of its own, a client uses the browser's fetch.
		client: &http.Client{Transport: &http.Transport{DialContext: new(net.Dialer).DialContext}},
	}
	r.actions.Store(new(actions))
	r.address = sync.OnceValues(r.start)
	return r
}

func (r *runner) start() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	engine := runtime.New(runtime.Config{
		Store:  store.NewLocal(r.askStorage),
		Mocks:  scenario.Mocks(r.chooseScenario),
		Secret: func(name string) string { return r.actions.Load().Secrets[name] },
		Env:    func(name string) string { return r.actions.Load().Settings[name] },
	})
	go func() {
		// A mocked `exec` needs AllowExec. The engine refuses a real one.
		err := server.Serve(context.Background(), listener, server.Config{
			Engine: engine, Sources: r.sources, Token: r.token, AllowExec: true,
			Log: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})),
		})
		panic(fmt.Sprint("the server has ended: ", err)) // the page then says so, and offers a restart
	}()
	return "http://" + listener.Addr().String() + "/", nil
}

// askStorage goes through the page, since a worker has no localStorage.
func (r *runner) askStorage(request string) (reply string, err error) {
	err = r.page.Call(context.Background(), "storage", []string{request}, &reply)
	return reply, err
}

func (r *runner) setActions(_ context.Context, chosen actions) (struct{}, error) {
	r.actions.Store(&chosen)
	return struct{}{}, nil
}

// chooseScenario gives nil for a real run.
func (r *runner) chooseScenario(graph string) (*scenario.Scenario, error) {
	chosen, project := r.actions.Load(), r.files.project()
	switch {
	case chosen.Real:
		return nil, nil
	case chosen.File == "":
		return new(scenario.Scenario), nil
	}
	suite, err := readSuite(project, chosen.File)
	if err != nil {
		return nil, err
	}
	if len(suite.Diagnostics) > 0 {
		d := suite.Diagnostics[0]
		return nil, fmt.Errorf("the mocks cannot be read until this is mended: %s:%d: %s", d.File, d.Line, d.Message)
	}
	mocked, err := project.CompileFile(suite.Graph)
	if err != nil {
		return nil, err
	}
	if name := mocked.Tree().Name.Text; name != graph {
		return nil, fmt.Errorf("the chosen scenario is for `%s`; choose other actions for `%s`, above", name, graph)
	}
	for _, s := range suite.Scenarios() {
		if s.Name == chosen.Scenario {
			return &s, nil
		}
	}
	return nil, fmt.Errorf("%s has no scenario `%s` any more; choose another, above", chosen.File, chosen.Scenario)
}

// serve puts the graphs in, as the files now have them.
func (r *runner) serve(context.Context, struct{}) (struct{}, error) {
	if _, err := r.address(); err != nil {
		return struct{}{}, err
	}
	project, sources := &compiler.Project{FS: r.files.snapshot()}, []server.Source{}
	for _, name := range r.files.named("graph") {
		result, err := project.CompileFile(name)
		if err == nil {
			r.suggestInputs(result)
		}
		sources = append(sources, server.Source{File: name, Result: result, Err: err})
	}
	r.sources <- sources
	return struct{}{}, nil
}

// suggestInputs makes the chosen scenario's inputs the graph's defaults, so that the start form begins with them.
func (r *runner) suggestInputs(result *compiler.Result) {
	p, err := result.Plan()
	if err != nil {
		return
	}
	chosen, _ := r.chooseScenario(p.Main().Name) // a start would say what is wrong
	if chosen == nil {
		return
	}
	for i, input := range p.Main().Inputs {
		if value := chosen.Inputs[input.Name]; value != nil {
			p.Main().Inputs[i].Default, p.Main().Inputs[i].Required = value, false
		}
	}
}

type viewerRequest struct {
	Method, Path, Body string
	Headers            map[string]string
}

type viewerResponse struct {
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
}

func (r *runner) fetch(ctx context.Context, asked viewerRequest) (*viewerResponse, error) {
	address, err := r.address()
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, asked.Method, address+strings.TrimPrefix(asked.Path, "/"), strings.NewReader(asked.Body))
	if err != nil {
		return nil, err
	}
	for name, value := range asked.Headers {
		request.Header.Set(name, value)
	}
	request.Header.Set("Authorization", "Bearer "+r.token)
	response, err := r.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	headers := map[string]string{}
	for name := range response.Header {
		headers[name] = response.Header.Get(name)
	}
	return &viewerResponse{response.StatusCode, headers, string(body)}, err
}
