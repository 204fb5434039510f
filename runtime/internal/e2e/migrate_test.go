//go:build unix

package e2e

import (
	"database/sql"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func ofFirstRelease(name string) []byte {
	return must(os.ReadFile(filepath.Join("../../testdata/format1/statuses", name)))
}

func TestAStoreOfTheFirstReleaseOutlivesAKilledMigration(t *testing.T) {
	onBothStores(t, func(s *site) {
		killMidway, printed := s.killMigrationOnSQLite, "sqlite.printed.json"
		if s.postgres != nil {
			killMidway, printed = s.killMigrationOnPostgres, "postgres.printed.json"
		}
		killMidway()
		s.printsAsBefore(ofFirstRelease(printed))

		s.env = []string{"API=" + s.api}
		for _, args := range [][]string{{"resume", "paused", "--answer", "true"}, {"resume", "killed"}, {"resume", "stopped"}, {"resume", "failed"}, {"repair", "degraded"}} {
			id := args[1]
			run := s.start(args...).ends("completed")
			if diff := cmp.Diff([]any{"/pack/" + id, "/ship/" + id}, run.Outputs["done"]); diff != "" || len(s.called("/pack/"+id)) != 0 {
				s.Errorf("%s repeated a call, or has other outputs:\n%s", id, diff)
			}
		}
	})
}

func (s *site) count(db *sql.DB, query string) (count int) {
	s.Helper()
	if err := db.QueryRow(query).Scan(&count); err != nil {
		s.Fatal(err)
	}
	return count
}

// killMigrationOnPostgres holds a migration at its last statement, which sets the version.
func (s *site) killMigrationOnPostgres() {
	s.sql(string(ofFirstRelease("postgres.sql")))
	db := must(sql.Open("pgx", s.store))
	defer db.Close()
	lock := must(db.Begin())
	must(lock.Exec("SELECT FROM graphc_schema FOR UPDATE"))
	migrating := s.start("runs")
	s.await("the last statement", func() bool {
		return s.count(db, "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE 'UPDATE graphc_schema%'") == 1
	})
	_, _, _ = migrating.Process.Kill(), migrating.Wait(), lock.Rollback()
	if tables := s.count(db, "SELECT count(*) FROM pg_tables WHERE tablename LIKE 'graphc%'"); tables != 4 {
		s.Fatalf("the killed migration left %d tables", tables)
	}
}

// killMigrationOnSQLite holds it there too, with a trigger that never ends. First the
// trigger writes more than SQLite's cache holds, so that the unfinished changes reach the disk.
func (s *site) killMigrationOnSQLite() {
	s.store = filepath.Join(s.dir, "runs.db")
	if err := os.WriteFile(s.store, ofFirstRelease("sqlite.db"), 0o600); err != nil {
		s.Fatal(err)
	}
	s.sql(`CREATE TRIGGER hold AFTER UPDATE ON graphc_schema BEGIN
		INSERT INTO graphc_plans VALUES ('ballast', zeroblob(8000000));
		SELECT count(*) FROM (WITH RECURSIVE forever(n) AS (SELECT 1 UNION ALL SELECT n FROM forever) SELECT n FROM forever);
		END`)
	migrating := s.start("runs")
	s.await("the last statement", func() bool {
		log, err := os.Stat(s.store + "-wal")
		return err == nil && log.Size() > 4e6
	})
	_, _ = migrating.Process.Kill(), migrating.Wait()
	s.sql("DROP TRIGGER hold")
	db := must(sql.Open("sqlite", s.store))
	defer db.Close()
	if tables := s.count(db, "SELECT count(*) FROM sqlite_schema WHERE type = 'table'"); tables != 4 {
		s.Fatalf("the killed migration left %d tables", tables)
	}
}

// dropNewFields checks what the rows of `runs` have gained since the first release, and takes it out.
func (s *site) dropNewFields(rows []any) {
	for _, item := range rows {
		row := item.(map[string]any)
		if inputs := row["inputs"].(map[string]any); len(inputs) == 0 || (row["questions"] != nil) != (row["status"] == "paused") {
			s.Errorf("the row is %v", row)
		}
		delete(row, "inputs")
		delete(row, "questions")
	}
}

// printsAsBefore is given the JSON that commands printed, by their arguments.
func (s *site) printsAsBefore(printed []byte) {
	var before map[string]any
	if err := json.Unmarshal(printed, &before); err != nil || len(before) == 0 {
		s.Fatal("nothing to compare with:", err)
	}
	for command, want := range before {
		p := s.command(append(strings.Fields(command), "--format", "json")...)
		var got any
		if err := p.Run(); err != nil || json.Unmarshal(p.stdout.Bytes(), &got) != nil {
			s.Fatalf("%s gave %v\n%s", command, err, &p.stderr)
		}
		if command == "runs" {
			s.dropNewFields(got.([]any))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			s.Errorf("%s (-before +now):\n%s", command, diff)
		}
	}
}
