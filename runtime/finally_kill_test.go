package runtime_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/graphgen"
	"github.com/graphc/graphc/runtime/internal/pgtest"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/runtime/store/postgres"
	"github.com/graphc/graphc/runtime/store/sqlite"
)

var killedGraphs = flag.Uint64("killed-graphs", 15, "how many random graphs with endings to kill and resume on each store")

// dyingStore takes some commits and no more, which leaves what a kill would.
type dyingStore struct {
	store.Store
	commitsLeft int
}

func (s *dyingStore) Append(ctx context.Context, commit store.Commit) error {
	if s.commitsLeft--; s.commitsLeft < 0 {
		return errors.New("killed")
	}
	return s.Store.Append(ctx, commit)
}

func TestKilledRunsWithEndingsAgreeWithTheReference(t *testing.T) {
	t.Run("SQLite", func(t *testing.T) {
		kept, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "runs.db"))
		if err != nil {
			t.Fatal(err)
		}
		killAndResume(t, kept)
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		kept, err := postgres.Open(t.Context(), pgtest.Start(t).URL)
		if err != nil {
			t.Fatal(err)
		}
		killAndResume(t, kept)
	})
}

func killAndResume(t *testing.T, kept store.Store) {
	defer kept.Close()
	ctx, kills := t.Context(), 0
	for seed := range *killedGraphs {
		g, p := graphgen.WithEndings(seed)
		id, random := fmt.Sprint("run", seed), rand.New(rand.NewPCG(seed, 0))
		process := func() *runtime.Engine {
			return runtime.New(runtime.Config{Funcs: map[string]runtime.Func{"act": graphgen.Act}, Store: &dyingStore{kept, 1 + random.IntN(6)}})
		}
		_, err := process().Run(ctx, p, runtime.Options{ID: id})
		for ; errors.Is(err, event.Storage); kills++ {
			_, err = process().Resume(ctx, id, runtime.ResumeOptions{})
		}
		journal, err := process().History(ctx, id, 0)
		if err == nil {
			err = g.Interpret().Check(journal)
		}
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
	if t.Logf("%d graphs, %d kills", *killedGraphs, kills); kills == 0 {
		t.Fatal("no run was killed")
	}
}
