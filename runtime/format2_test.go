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
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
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
	for _, name := range []string{"sync.plan.json", "desk.plan.json"} {
		stored := format2(t, name)
		p, err := plan.Parse(stored)
		fatalIf(t, err)
		if !bytes.Equal(p.JSON(), stored) {
			t.Errorf("%s is written back as\n%s", name, p.JSON())
		}
	}
}

// openCopy opens a store of the test data.
func openCopy(t *testing.T, format, name string) store.Store {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	fatalIf(t, os.WriteFile(path, must(os.ReadFile(filepath.Join("testdata", format, name))), 0o600))
	s, err := sqlite.Open(t.Context(), path)
	fatalIf(t, err)
	t.Cleanup(func() { fatalIf(t, s.Close()) })
	return s
}

// tokenLength answers each request with an x for each character of its token.
type tokenLength struct{}

func (tokenLength) RoundTrip(r *http.Request) (*http.Response, error) {
	marks := strings.Repeat("x", len(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")))
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(marks)), Request: r}, nil
}

func TestARunOfFormat2CarriesOn(t *testing.T) {
	s := openCopy(t, "format2", "runs.db")
	now := variables{"CRM_TOKEN": "new-token", "LIMIT": "99"}
	engine := runtime.New(runtime.Config{Store: s, Secret: now.get, Env: now.get, Transport: tokenLength{}})
	run, err := engine.Resume(t.Context(), "paused", runtime.ResumeOptions{Answer: &runtime.Answer{Value: true}})
	fatalIf(t, err)
	wantJSON(t, run.Outputs, `{"code": 3, "newest": "2025-04-21T11:00:00Z",
		"reply": ["xxxxxxxxx", "http://crm.test/v2/ids/12345678901234567892?limit=7"]}`)
}

// desk notes the paths that it is asked for, and answers each as a model would.
type desk struct{ paths []string }

func (d *desk) RoundTrip(r *http.Request) (*http.Response, error) {
	d.paths = append(d.paths, r.URL.Path)
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(says("Booked."))), Request: r}, nil
}

func TestThreadsCallbacksApprovalsAndEndingsOfFormat2CarryOn(t *testing.T) {
	d := new(desk)
	engine := runtime.New(runtime.Config{Store: openCopy(t, "format2", "desk.db"), Transport: d, PublicURL: "http://graphc.test"})
	run, err := engine.Resume(t.Context(), "paused", runtime.ResumeOptions{Answer: &runtime.Answer{Value: true}})
	fatalIf(t, err)
	wantJSON(t, run, `{"status": "completed", "outputs": {"notes": ["note 1", "note 2"], "vendor": "quick"}, "usage": {"local/small": {"total_tokens": 20}}}`)
	wantJSON(t, d.paths, `["/book", "/v1/chat/completions", "/release"]`)
	thread, err := engine.Thread(t.Context(), "desk", "a")
	fatalIf(t, err)
	wantJSON(t, thread.Values, `{"notes": ["note 1", "note 2"]}`)

	d.paths = nil
	run, err = engine.Resume(t.Context(), "failed", runtime.ResumeOptions{})
	fatalIf(t, err)
	wantJSON(t, run, `{"status": "paused", "interrupts": [{"node": "done"}]}`)
	wantJSON(t, d.paths, `["/take", "/submit/broken", "/v1/chat/completions"]`)
}

func TestSleepingRunsAndLargeQuestionsOfFormat2CarryOn(t *testing.T) {
	ctx, engine := t.Context(), runtime.New(runtime.Config{Store: openCopy(t, "format2", "review.db")})
	for id, status := range map[string]event.Status{"paused": event.Paused, "asleep": event.Running} {
		run := must(engine.Get(ctx, id))
		if run.Status != status || len(run.Interrupts) != 1 || run.Interrupts[0].Data != strings.Repeat("draft ", 1000) {
			t.Errorf("%s is %s, and asks %.80v", id, run.Status, run.Interrupts)
		}
	}
	wantJSON(t, must(engine.Resume(ctx, "paused", runtime.ResumeOptions{Answer: &runtime.Answer{Value: true}})).Outputs, `{"ok": true}`)

	asleep := must(engine.Row(ctx, "asleep"))
	must(engine.TakeOver(ctx, asleep, runtime.ResumeOptions{MaySleep: true}))
	if again := must(engine.Row(ctx, "asleep")); asleep.Wakes.Year() != 2200 || !again.Wakes.Equal(asleep.Wakes) || again.Seq == asleep.Seq {
		t.Errorf("woken early, %+v became %+v", asleep, again)
	}
}
