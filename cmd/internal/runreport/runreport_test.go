package runreport_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/graphc/graphc/cmd/internal/runreport"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store/sqlite"
	"github.com/graphc/graphc/runtime/story"
)

func TestMain(m *testing.M) {
	time.Local = time.UTC
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The runs kept from format 1 never change, times included, so their pages can be held whole.
func TestPagesOfStoredRuns(t *testing.T) {
	path := filepath.Join(t.TempDir(), "runs.db")
	if err := os.WriteFile(path, must(os.ReadFile("../../../runtime/testdata/format1/runs.db")), 0o600); err != nil {
		t.Fatal(err)
	}
	s := must(sqlite.Open(t.Context(), path))
	defer s.Close()
	engine := runtime.New(runtime.Config{Store: s})
	for _, want := range must(txtar.ParseFile("testdata/pages.txtar")).Files {
		var got []byte
		switch command, id, _ := strings.Cut(want.Name, " "); command {
		case "show":
			events := must(engine.History(t.Context(), id, 0))
			got = runreport.Show(terminal.Painter{}, must(engine.Get(t.Context(), id)), events[0].Settings, story.Tell(events))
		case "history":
			got = must(runreport.History(engine.Events(t.Context(), id, 0)))
		case "summary":
			got = runreport.Summary(terminal.Painter{}, must(engine.Summary(t.Context(), time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))))
		}
		if diff := cmp.Diff(string(want.Data), string(got)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", want.Name, diff)
		}
	}
}

func TestManyGapsDoNotHideACoreOne(t *testing.T) {
	run := &runtime.Run{ID: "r"}
	for i := range 500 {
		run.DeadLetters = append(run.DeadLetters, event.Failure{Source: "each", Node: "each", Code: event.Timeout, Tier: event.Supplementary, Index: &i, Item: i})
	}
	run.DeadLetters = append(run.DeadLetters, event.Failure{Source: "registry", Node: "registry", Code: event.Timeout, Tier: event.Core})
	_, missing, _ := strings.Cut(string(runreport.Show(terminal.Painter{}, run, nil, nil)), "Missing\n")
	if lines := strings.Split(missing, "\n"); len(lines) != 3 || !strings.Contains(lines[0], "registry") || !strings.Contains(lines[1], "500 items: 0, 1, 2") {
		t.Errorf("the gaps read:\n%s", missing)
	}
}

func TestHistoryShowsABreaker(t *testing.T) {
	page := string(must(runreport.History(func(yield func(event.Event, error) bool) {
		yield(event.Event{Type: event.AttemptFailed, Breaker: event.BreakerOpened, Fault: &event.Fault{Code: event.Timeout}}, nil)
	})))
	if !strings.Contains(page, "(breaker opened) timeout") {
		t.Errorf("the history reads: %s", page)
	}
}

func TestShowNamesEveryKindOfFailure(t *testing.T) {
	events := []event.Event{{Type: event.RunStarted}, {Type: event.NodeStarted, Node: "each", Visit: 1}}
	for i, code := range []event.Code{event.Timeout, event.CircuitOpen, event.CircuitOpen} {
		events = append(events, event.Event{Type: event.NodeFailed, Node: "each", Visit: 1, Index: &i, Failure: &event.Failure{Code: code}})
	}
	if page := string(runreport.Show(terminal.Painter{}, &runtime.Run{}, nil, story.Tell(events))); !strings.Contains(page, "failed [timeout circuit_open], last: circuit_open") {
		t.Errorf("the page reads:\n%s", page)
	}
}
