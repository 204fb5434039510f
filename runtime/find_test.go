package runtime_test

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/runtime/store/sqlite"
)

// wantFound takes the ids in the order of the alphabet.
func wantFound(t *testing.T, engine *runtime.Engine, query store.Query, want string) []store.Found {
	t.Helper()
	found, err := engine.Find(t.Context(), query)
	fatalIf(t, err)
	var ids []string
	for _, run := range found {
		ids = append(ids, run.ID)
	}
	slices.Sort(ids)
	if got := strings.Join(ids, " "); got != want {
		t.Fatalf("%+v finds %q, want %q", query, got, want)
	}
	return found
}

const orderGraph = `
inputs: {item: string, note: string, count: {type: integer, default: 3}}
secrets: [KEY]
start: a
nodes:
  a: {call: {func: echo, with: {value: "${{ secrets.KEY }}"}}, next: end}`

func TestForksAndRerunsAreFoundByTheirInputsAndNoneByASecret(t *testing.T) {
	p := compile(t, orderGraph)
	secrets := variables{"KEY": "hush-hush-hush"}
	ctx := t.Context()
	engine := runtime.New(runtime.Config{Store: store.NewMemory(), Secret: secrets.get, Funcs: map[string]runtime.Func{"echo": echo}})
	must(engine.Run(ctx, p, runtime.Options{ID: "first", Inputs: object{"item": "lamp", "note": "use hush-hush-hush"}}))
	must(engine.Fork(ctx, "first", 1, "fork"))
	must(engine.Rerun(ctx, "first", p, runtime.RerunOptions{Options: runtime.Options{ID: "rerun", Inputs: object{"item": "desk"}}}))

	wantFound(t, engine, store.Query{Search: "lamp"}, "first fork")
	wantFound(t, engine, store.Query{Search: "desk"}, "rerun")
	wantFound(t, engine, store.Query{Search: "hush"}, "")
	wantFound(t, engine, store.Query{Inputs: []string{"note=use hush-hush-hush"}}, "")
	for _, run := range wantFound(t, engine, store.Query{Inputs: []string{"count=3"}}, "first fork rerun") {
		wantJSON(t, run, `{"inputs": {"count": 3, "note": "use ***"}}`)
	}
}

func TestARunThatGoesOnNeedsAPersonWhileItAsks(t *testing.T) {
	p := compile(t, `
start: [first, second, work]
nodes:
  first: {interrupt: {message: One?}, next: end}
  second: {interrupt: {message: Two?}, timeout: 1m, next: end, fallback: give_up}
  give_up: {wait: 1s, next: end}
  work: {wait: 1h, next: end}`)
	inWorld(t, func(w *world) {
		engine, needy := w.engine(), store.Query{NeedsPerson: true}
		ended := make(chan *runtime.Run)
		go func() { ended <- must(engine.Run(w.Context(), p, runtime.Options{ID: "r"})) }()
		synctest.Wait()
		wantJSON(w.T, wantFound(w.T, engine, needy, "r"), `[{"status": "running", "questions": 2}]`)
		time.Sleep(2 * time.Minute)
		wantJSON(w.T, wantFound(w.T, engine, needy, "r"), `[{"status": "running", "questions": 1}]`)
		must(engine.Resume(w.Context(), "r", runtime.ResumeOptions{Answer: &runtime.Answer{Value: true}}))
		wantFound(w.T, engine, needy, "")
		wantJSON(w.T, <-ended, `{"status": "completed"}`)
	})
}

func TestAStoreThatCannotSearchSaysSo(t *testing.T) {
	type plainStore struct{ store.Store }
	engine := runtime.New(runtime.Config{Store: plainStore{store.NewMemory()}})
	must(engine.Run(t.Context(), compile(t, "start: a\nnodes: {a: {wait: 0s, next: end}}"), runtime.Options{ID: "r"}))
	wantFound(t, engine, store.Query{}, "r")
	_, err := engine.Find(t.Context(), store.Query{Search: "r"})
	wantError(t, err, event.InvalidInput, "can only list")
}

func TestRunsOfFormat2AreFound(t *testing.T) {
	open := func(name string) *runtime.Engine {
		return runtime.New(runtime.Config{Store: openCopy(t, "format2", name)})
	}
	wantFound(t, open("runs.db"), store.Query{Inputs: []string{"id=12345678901234567891"}}, "paused")
	wantFound(t, open("desk.db"), store.Query{Search: "BROKEN"}, "failed")
	for _, run := range wantFound(t, open("review.db"), store.Query{NeedsPerson: true}, "asleep paused") {
		wantJSON(t, run, `{"questions": 1}`)
	}
	// A page alone reads its own rows.
	asleep := store.Query{Filter: store.Filter{Statuses: []event.Status{event.Running}}}
	if row := wantFound(t, open("review.db"), asleep, "asleep")[0]; row.Questions != 1 || !strings.Contains(string(row.Inputs), `"until":"2200-`) {
		t.Errorf("the row has %d questions, and the inputs %s", row.Questions, row.Inputs)
	}
}

func TestASecretInAnOldRunsInputIsNotIndexed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "runs.db")
	s, raw := must(sqlite.Open(t.Context(), path)), must(sql.Open("sqlite", path))
	defer s.Close()
	defer raw.Close()
	engine := runtime.New(runtime.Config{Store: s, Secret: variables{"KEY": "hush-hush-hush"}.get, Funcs: map[string]runtime.Func{"echo": echo}})
	must(engine.Run(t.Context(), compile(t, orderGraph), runtime.Options{ID: "r", Inputs: object{"item": "lamp", "note": "use hush-hush-hush"}}))
	must(raw.Exec(`DELETE FROM graphc_entries; UPDATE graphc_runs SET has_entry = 0`)) // as the migration leaves an old run

	wantFound(t, engine, store.Query{Search: "hush"}, "")
	wantJSON(t, wantFound(t, engine, store.Query{Search: "lamp"}, "r"), `[{"inputs": {"note": "use ***"}}]`)
}

// upgradedStore is a store in SQL, which may have runs of earlier releases.
type upgradedStore interface {
	store.Store
	store.Finder
	WithoutEntries(ctx context.Context, limit int) ([]store.Run, error)
	AddEntry(ctx context.Context, row store.Run, inputs object) error
}

// meddledStore calls a function before it adds an entry.
type meddledStore struct {
	upgradedStore
	before func(row store.Run) error
}

func (s meddledStore) AddEntry(ctx context.Context, row store.Run, inputs object) error {
	if err := s.before(row); err != nil {
		return err
	}
	return s.upgradedStore.AddEntry(ctx, row, inputs)
}

func TestAnAnswerWhileAnOldRunIsReadLeavesNoQuestionBehind(t *testing.T) {
	s := openCopy(t, "format2", "review.db").(upgradedStore)
	other := runtime.New(runtime.Config{Store: s})
	engine := runtime.New(runtime.Config{Store: meddledStore{s, func(row store.Run) (err error) {
		if row.ID == "paused" {
			_, err = other.Resume(t.Context(), row.ID, runtime.ResumeOptions{Answer: &runtime.Answer{Value: true}})
		}
		return err
	}}})
	if row := wantFound(t, engine, store.Query{Search: "paused"}, "paused")[0]; row.Status != event.Completed || row.Questions != 0 {
		t.Errorf("the run is %s, with %d questions", row.Status, row.Questions)
	}
}

func TestADamagedOldRunIsFoundByItsID(t *testing.T) {
	path := copyOfFormat1(t)
	raw := must(sql.Open("sqlite", path))
	must(raw.Exec(`UPDATE graphc_records SET data = 'nonsense' WHERE key >> 32 = (SELECT key FROM graphc_runs WHERE id = 'paused')`))
	fatalIf(t, raw.Close())
	s := must(sqlite.Open(t.Context(), path))
	defer s.Close()
	if row := wantFound(t, runtime.New(runtime.Config{Store: s}), store.Query{Search: "pau"}, "paused")[0]; string(row.Inputs) != "{}" {
		t.Errorf("the inputs are %s", row.Inputs)
	}
}

// findInFormat1 lets one process fail midway, and then has several take up the work together.
func findInFormat1(t *testing.T, s store.Store) {
	full := errors.New("the disk is full")
	failing := runtime.New(runtime.Config{Store: meddledStore{s.(upgradedStore), func(row store.Run) error {
		if row.ID == "paused" {
			return full
		}
		return nil
	}}})
	if _, err := failing.Find(t.Context(), store.Query{Search: "true"}); !errors.Is(err, full) {
		t.Errorf("a search that would miss a run gave %v", err)
	}
	wantFound(t, failing, store.Query{Filter: store.Filter{Statuses: []event.Status{event.Paused}}}, "paused")

	var processes errgroup.Group
	for range 3 {
		processes.Go(func() error {
			_, err := runtime.New(runtime.Config{Store: s}).Find(t.Context(), store.Query{Search: "true"})
			return err
		})
	}
	fatalIf(t, processes.Wait())
	wantJSON(t, wantFound(t, failing, store.Query{Inputs: []string{"review=true"}}, "paused"), `[{"inputs": {"review": true}, "questions": 1}]`)
	wantFound(t, failing, store.Query{NeedsPerson: true}, "degraded failed killed paused repaired") // `repaired` still has gaps
}
