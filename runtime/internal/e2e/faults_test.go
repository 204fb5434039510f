//go:build unix

package e2e

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"hash/crc32"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestADamagedRecordHarmsNoOtherRun(t *testing.T) {
	newer := append(binary.BigEndian.AppendUint32(nil, crc32.Checksum([]byte{200, 0}, crc32.MakeTable(crc32.Castagnoli))), 200, 0)
	onBothStores(t, func(s *site) {
		s.write("g.graph.yaml", "name: g\nstart: a\nnodes:\n  a: {http: {url: API/a}, next: b}\n  b: {interrupt: {message: Well?}, next: end}")
		const last = " WHERE key = (SELECT max(key) FROM graphc_records)"
		for id, damage := range map[string]struct {
			statement string
			args      []any
			code      string
		}{
			"garbled": {"UPDATE graphc_records SET data = $1" + last, []any{[]byte("\x00\x00\x00\x00\x01\x00[]")}, "checkpoint_corrupted"},
			"missing": {"DELETE FROM graphc_records" + last, nil, "checkpoint_corrupted"},
			"newer":   {"UPDATE graphc_records SET data = $1" + last, []any{newer}, "schema_version"},
		} {
			s.start("run", "g.graph.yaml", "--id", id).ends("paused")
			s.sql(damage.statement, damage.args...)
			s.start("resume", id, "--answer", "1").ends(damage.code)
			run := s.start("show", id, "--format", "json").ends(damage.code)
			if id != "newer" && !strings.Contains(run.Error.Message, "a fork at event 3 ") {
				s.Errorf("there is no way out in: %s", run.Error.Message)
			}
			s.start("fork", id, "--at", "1", "--id", id+"-saved").ends("stopped")
			s.start("resume", id+"-saved").ends("paused")
		}
		s.start("resume", "newer-saved", "--answer", "1").ends("completed")
		summary := s.command("summary")
		if err := summary.Run(); err != nil || !strings.Contains(summary.stdout.String(), "Cannot be read") {
			s.Errorf("summary: %v\n%s", err, &summary.stdout)
		}
		s.sql("UPDATE graphc_schema SET version = version + 1")
		s.start("run", "g.graph.yaml").ends("schema_version")
	})
}

func TestAnotherProgramsDatabaseIsLeftAlone(t *testing.T) {
	s := newSite(t)
	s.store = filepath.Join(s.dir, "theirs.db")
	s.sql("CREATE TABLE orders (id INTEGER)")
	before := must(os.ReadFile(s.store))
	s.write("g.graph.yaml", looping)
	if s.start("run", "g.graph.yaml").ends("storage"); !bytes.Equal(before, must(os.ReadFile(s.store))) {
		t.Error("the file has changed")
	}
}

func TestAFullDiskLosesNothing(t *testing.T) {
	s := newSite(t)
	s.write("g.graph.yaml", looping)
	s.whenCalled(func(w http.ResponseWriter, _ *http.Request) bool {
		for range 400 { // too much for the room, and incompressible
			w.Header().Add("X-Padding", rand.Text())
		}
		return false
	})
	p := s.command("run", "g.graph.yaml", "--id", "r")
	p.Path, p.Args = "/bin/sh", append([]string{"sh", "-c", `trap '' XFSZ; ulimit -f 600; exec "$@"`, "sh"}, p.Args...)
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	if p.ends("storage"); !strings.Contains(p.stderr.String(), "the disk is full") || len(s.called("/head/1")) == 0 {
		t.Fatalf("it did not run out of room mid-run:\n%s", &p.stderr)
	}
	s.lapse()
	if s.wantWhole(s.start("resume", "r").ends("completed")); len(s.called("/head/0")) != 1 {
		t.Error("a committed action was repeated")
	}
}

func TestASecretReachesNoFileOrScreen(t *testing.T) {
	s := newSite(t)
	const secret = "s3cr3t-t0ken"
	s.env = []string{"TOKEN=" + secret}
	s.whenCalled(func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/refuse" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = io.WriteString(w, "you sent "+r.URL.RawQuery)
		return true
	})
	s.write("g.graph.yaml", `
name: g
secrets: [TOKEN]
start: a
nodes:
  a: {foreach: '["echo", "refuse"]', http: {url: "API/${{ item }}?t=${{ secrets.TOKEN }}"}, next: end}`)
	p := s.start("run", "g.graph.yaml", "--events", "events.jsonl")
	p.ends("node_failed")
	kept := p.stdout.String() + p.stderr.String() + string(must(os.ReadFile(filepath.Join(s.dir, "events.jsonl")))) + string(must(os.ReadFile(s.store)))
	if strings.Contains(kept, secret) || !strings.Contains(kept, "you sent t=***") {
		t.Errorf("the secret is kept, or was never sent:\n%s", &p.stdout)
	}
}
