package runtime_test

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/store/sqlite"
)

// A failure here means that a change has stranded users' stored runs: mend the
// change, never the files.

func format2(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "format2", name))
	fatalIf(t, err)
	return data
}

func TestAPlanOfFormat2IsReadWhole(t *testing.T) {
	stored := format2(t, "sync.plan.json")
	p, err := plan.Parse(stored)
	fatalIf(t, err)
	if !bytes.Equal(p.JSON(), stored) {
		t.Errorf("it is written back as\n%s", p.JSON())
	}
}

// tokenLength answers each request with an x for each character of its token.
type tokenLength struct{}

func (tokenLength) RoundTrip(r *http.Request) (*http.Response, error) {
	marks := strings.Repeat("x", len(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")))
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(marks)), Request: r}, nil
}

func TestARunOfFormat2CarriesOn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "runs.db")
	fatalIf(t, os.WriteFile(path, format2(t, "runs.db"), 0o600))
	s, err := sqlite.Open(t.Context(), path)
	fatalIf(t, err)
	defer s.Close()
	now := variables{"CRM_TOKEN": "new-token", "LIMIT": "99"}
	engine := runtime.New(runtime.Config{Store: s, Secret: now.get, Env: now.get, Transport: tokenLength{}})
	run, err := engine.Resume(t.Context(), "paused", runtime.ResumeOptions{Answer: &runtime.Answer{Value: true}})
	fatalIf(t, err)
	wantJSON(t, run.Outputs, `{"code": 3, "newest": "2025-04-21T11:00:00Z",
		"reply": ["xxxxxxxxx", "http://crm.test/v2/ids/12345678901234567892?limit=7"]}`)
}
