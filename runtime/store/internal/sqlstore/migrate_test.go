package sqlstore_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/runtime/store/internal/sqlstore"
	"github.com/graphc/graphc/runtime/store/sqlite"
)

func TestALaterReleaseMigratesWhollyOrNotAtAll(t *testing.T) {
	path := filepath.Join(t.TempDir(), "runs.db")
	released, err := os.ReadFile("../../../testdata/format1/zones.db")
	if err := errors.Join(err, os.WriteFile(path, released, 0o600)); err != nil {
		t.Fatal(err)
	}
	open := func() error {
		s, err := sqlite.Open(t.Context(), path)
		if err != nil {
			return err
		}
		defer s.Close()
		if run, err := s.Get(t.Context(), "paused"); err != nil || run.Status != event.Paused {
			t.Errorf("the run is read as %+v, %v", run, err)
		}
		return nil
	}
	const addColumn = `ALTER TABLE graphc_runs ADD COLUMN later {int} NOT NULL DEFAULT 0`

	undo := sqlstore.AddMigration(t, addColumn, `NOT SQL`)
	if open() == nil {
		t.Fatal("a broken migration succeeded")
	}
	undo()
	if err := open(); err != nil {
		t.Fatal("after a broken migration:", err)
	}

	undo = sqlstore.AddMigration(t, addColumn)
	if err := errors.Join(open(), open()); err != nil { // adding the column twice would fail
		t.Fatal(err)
	}
	undo()
	if err := open(); !errors.Is(err, store.ErrNewerFormat) {
		t.Errorf("this release opens the later tables with %v", err)
	}
}
