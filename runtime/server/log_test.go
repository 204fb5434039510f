package server

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/store"
)

// damaged is a store that lists its runs, and cannot read their journals.
type damaged struct{ store.Store }

func (damaged) Records(context.Context, string, int64) ([]store.Record, error) {
	return nil, errors.New("a bad sector")
}

func TestAStoresFailureIsLoggedWhereNoRequestReportsIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	engine := w.leavingEngine()
	must(engine.Run(t.Context(), testGraphs()[0], runtime.Options{ID: "r", Label: admit.ServedLabel}))
	w.store = damaged{w.store}
	s := w.serve(Config{Production: true})
	s.awaitLog(`msg="cannot take runs over for now" run_id=r`)
	if stream := s.want(200, "the server's log has the cause", "GET /v1/runs/r/events"); strings.Contains(stream, "sector") {
		t.Errorf("the client was told %s", stream)
	}
	s.awaitLog(`msg="request failed" path=/v1/runs/r/events code=storage`)
}

func TestTheLogNamesWhatIsOpenAndWhichItemFailed(t *testing.T) {
	s := newWorld(t).serve(Config{Graphs: []*plan.Plan{compile(`
name: open
inputs: {api: string}
start: a
nodes:
  a: {http: {url: "${{ inputs.api }}"}, next: b}
  b: {http: {url: "${{ inputs.api }}"}, next: end}`), compile(`
name: items
start: a
nodes: {a: {foreach: "['fine', 'broken']", call: {func: work, with: {mood: "${{ item }}"}}, next: end}}`)}})
	s.awaitLog(`chooses a URL's host" graph=open in="a, b"`)
	s.want(202, "", "POST /v1/graphs/items/runs")
	s.awaitLog(`unexpected EOF" index=1`)
}

// fillingUp refuses one write, after a run's first.
type fillingUp struct {
	store.Store
	refused atomic.Bool
}

func (f *fillingUp) Append(ctx context.Context, commit store.Commit) error {
	if !f.refused.Swap(true) {
		return errors.New("no space left")
	}
	return f.Store.Append(ctx, commit)
}

func TestARunThatTheStoreCutsShortIsNotCalledFailed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.store = &fillingUp{Store: w.store}
	s := w.serve(Config{})
	s.want(202, "", `POST /v1/graphs/strict/runs {"run_id": "r"}`)
	s.awaitLog(`msg="run cut short, and left for a takeover" run_id=r graph=strict code=storage`)
	s.awaitLog(`msg="run ended" run_id=r graph=strict status=completed`)
	s.want(200, `graphc_runs_total{graph="strict",status="killed"} 1`, "GET /metrics")
	s.want(200, `graphc_runs_total{graph="strict",status="failed"} 0`, "GET /metrics")
	s.want(500, "", `POST /v1/graphs/strict/runs {"run_id": "bad", "inputs": {"mood": "broken"}, "wait": true}`)
	s.awaitLog(`msg="run ended" run_id=bad graph=strict status=failed`)
}
