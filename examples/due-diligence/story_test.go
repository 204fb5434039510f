package main

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler/plan"
)

func TestStory(t *testing.T) {
	var told strings.Builder
	s := &story{out: &told, world: flakyVendors(), dir: t.TempDir()}
	err := withServer(s.world, 0, func(api string) error {
		s.api = api
		return s.tell(t.Context())
	})
	if err != nil {
		t.Fatal(err)
	}

	wantAll(t, told.String(), "15 nodes, 0 diagnostics", "attempt 2 failed: http 503", "attempt 1 failed: timeout",
		"attempt 4 failed: bad_result", "attempt 4 failed: connection", "falls back to enrich_backup", "A summary of 7 sources, by the cheap model.",
		"degraded and the report is published", "degraded and the report is held")
	if _, err := plan.Parse(read(t, s.dir, "due-diligence.plan.json")); err != nil {
		t.Error(err)
	}
	wantAll(t, string(read(t, s.dir, "due-diligence.dot")), "digraph", "enrich_backup")

	bad, held := s.seen[0], s.seen[1]
	wantCalls(t, bad, map[string]int{"registry": 3, "news": 2, "enrich": 4, "enrich_backup": 1, "litigation": 4, "reports": 1})
	wantAll(t, strings.Join(bad.reports, ""), "# Acme", "GAP: litigation, 4 attempts",
		"Sources: enrich, filings, news, ownership, patents, registry, reviews, sanctions")

	wantCalls(t, held, map[string]int{"sanctions": 4, "litigation": 4, "large": 4, "cheap": 1, "alerts": 1})
	wantAll(t, strings.Join(held.alerts, ""), `"company":"Globex"`, `"source":"sanctions"`, `"tier":"core"`)

	for i, want := range []map[string]int{
		{"litigation": 4},
		{"litigation": 1, "large": 1, "reports": 1},
		{"litigation": 1, "sanctions": 1, "large": 1, "reports": 1},
	} {
		repair := s.seen[2+i]
		if !maps.Equal(repair.calls, want) {
			t.Errorf("repair %d called %v, want %v", i+1, repair.calls, want)
		}
		if report := strings.Join(repair.reports, ""); i > 0 && (strings.Contains(report, "GAP") || !strings.Contains(report, "9 sources")) {
			t.Errorf("repair %d published:\n%s", i+1, report)
		}
	}
	wantAll(t, told.String(), "completed: 2, failed: 0, still open: 0", "litigation in Acme", "litigation, sanctions in Globex", "litigation 12 of 14 attempts failed")
}

// wantCalls expects one call to each source and the large model, but for the exceptions.
func wantCalls(t *testing.T, got tally, exceptions map[string]int) {
	t.Helper()
	want := map[string]int{}
	for name := range strings.FieldsSeq("registry sanctions enrich filings litigation news patents ownership reviews large") {
		want[name] = 1
	}
	maps.Copy(want, exceptions)
	if !maps.Equal(got.calls, want) {
		t.Errorf("calls:\n got %v\nwant %v", got.calls, want)
	}
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func read(t *testing.T, dir, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}
