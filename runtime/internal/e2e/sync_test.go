//go:build unix

package e2e

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema/jsonvalue"
)

const (
	tokenStart    = "t0ken-of-the-crm-"
	tokenLifetime = 2 * time.Second
)

// strictCRM takes five requests in any second, logins too, and quotes the token in all that it says.
type strictCRM struct {
	mu       sync.Mutex
	arrivals []time.Time
	expiries map[string]time.Time // by token
	tooMany  int
	lastPage bool   // can be read
	since    string // the watermark that it was last given
}

func (c *strictCRM) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	c.arrivals = append(c.arrivals, now)
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Token", token)
	say := func(status int, body map[string]any) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, jsonvalue.Text(body))
	}
	refuse := func(status int) { say(status, map[string]any{"error": "not for " + token}) }
	page, _ := strconv.Atoi(cmp.Or(r.FormValue("page"), "1"))
	_, secret, _ := r.BasicAuth()
	switch id, isOne := strings.CutPrefix(r.URL.Path, "/v2/customers/"); {
	case len(c.arrivals) > 5 && now.Sub(c.arrivals[len(c.arrivals)-6]) < time.Second:
		c.tooMany++
		refuse(http.StatusTooManyRequests)
	case r.URL.Path == "/token" && secret == "secret-of-the-client":
		token = fmt.Sprint(tokenStart, len(c.expiries), "-x")
		c.expiries[token] = now.Add(tokenLifetime)
		say(http.StatusOK, map[string]any{"access_token": token, "token_type": "Bearer", "expires_in": tokenLifetime.Seconds()})
	case now.After(c.expiries[token]):
		refuse(http.StatusUnauthorized)
	case id == "c1-3", page == 3 && !c.lastPage:
		refuse(http.StatusForbidden)
	case isOne:
		say(http.StatusOK, map[string]any{"id": id, "name": "Acme", "note": "read with " + token})
	default:
		if r.FormValue("changed_since") != "" {
			c.since = r.FormValue("changed_since")
		}
		if c.since > "2000" { // nobody has changed
			say(http.StatusOK, map[string]any{"ids": []any{}, "next": nil})
			return
		}
		var ids []any
		for i := range 6 {
			ids = append(ids, fmt.Sprintf("c%d-%d", page, i))
		}
		next := map[int]any{1: "/v2/customers?page=2", 2: "http://" + r.Host + "/v2/customers?page=3"}[page]
		say(http.StatusOK, map[string]any{"ids": ids, "next": next})
	}
}

func (c *strictCRM) counts() (logins, tooMany int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.expiries), c.tooMany
}

func TestTheNightlySyncKeepsToItsRateAndKeepsNoToken(t *testing.T) {
	s, crm := newSite(t), &strictCRM{expiries: map[string]time.Time{}}
	server := httptest.NewServer(crm)
	defer server.Close()
	if err := os.CopyFS(s.dir, os.DirFS("../../../examples/nightly-sync")); err != nil {
		t.Fatal(err)
	}
	s.env = []string{
		"CRM_URL=" + server.URL, "CRM_SECRET=secret-of-the-client", "WAREHOUSE_URL=" + s.api, "WAREHOUSE_KEY=key-of-the-warehouse",
		"OTEL_EXPORTER_OTLP_ENDPOINT=" + s.api,
	}
	kept := map[string]string{} // all that was recorded, shown or passed on, by where
	keep := func(where, text string) {
		s.mu.Lock()
		defer s.mu.Unlock()
		kept[where] += text
	}
	s.whenCalled(func(_ http.ResponseWriter, r *http.Request) bool {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path == "/v1/traces" {
			keep("the traces", string(body))
		} else if strings.HasPrefix(r.URL.Path, "/locks/") {
			keep("the locks", r.Method+" ")
		} else if r.Method == http.MethodPut {
			keep("the warehouse", string(body))
		}
		return true
	})

	first := s.start("run", "nightly-sync.graph.yaml", "--id", "r")
	first.ends("node_failed")
	loginsBefore, _ := crm.counts()
	if loginsBefore < 2 {
		t.Errorf("no token expired in the run: there were %d logins", loginsBefore)
	}
	time.Sleep(tokenLifetime)
	crm.mu.Lock()
	crm.lastPage = true
	crm.mu.Unlock()
	second := s.start("resume", "r")
	if outputs := jsonvalue.Text(second.ends("degraded").Outputs); outputs != `{"missed":["c1-3"],"stored":17}` {
		t.Errorf("the outputs are %s", outputs)
	}
	if logins, tooMany := crm.counts(); logins == loginsBefore || tooMany > 0 {
		t.Errorf("the resume logged in %d times, and %d requests got 429", logins-loginsBefore, tooMany)
	}

	keep("the output", first.stdout.String()+first.stderr.String()+second.stdout.String()+second.stderr.String())
	events := s.history("r")
	s.start("run", "nightly-sync.graph.yaml").ends("completed")
	crm.mu.Lock()
	if want := events[0].At.Truncate(time.Millisecond).Format(time.RFC3339Nano); crm.since != want {
		t.Errorf("the next night asked for changes since %s, want %s", crm.since, want)
	}
	crm.mu.Unlock()
	keep("the events", jsonvalue.Text(events))
	for _, file := range must(os.ReadDir(filepath.Dir(s.store))) {
		if !file.IsDir() {
			keep("the store", string(must(os.ReadFile(filepath.Join(filepath.Dir(s.store), file.Name())))))
		}
	}
	_, url := s.serve()
	paths := []string{"/v1/runs/r", "/v1/runs/r/events", "/viewer/runs/r", "/viewer/runs/r/results"}
	for _, e := range events {
		if e.Type == event.AttemptStarted {
			paths = append(paths, fmt.Sprint("/v1/runs/r/attempts/", e.AttemptID), fmt.Sprint("/viewer/runs/r/moment?attempt=", e.AttemptID))
		}
		paths = append(paths, fmt.Sprint("/viewer/runs/r/moment?value_at=", e.Seq))
	}
	for _, path := range paths {
		response := must(http.Get(url + path)) //nolint:bodyclose // it is closed below
		keep("the viewer", string(must(io.ReadAll(response.Body))))
		if response.Body.Close(); response.StatusCode != http.StatusOK {
			t.Errorf("%s: %s", path, response.Status)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if kept["the locks"] != strings.Repeat("PUT DELETE ", 3) {
		t.Errorf("the run, its resume and the next night did this to the lock: %s", kept["the locks"])
	}
	for where, sign := range map[string]string{
		"the output": "not for ***", "the events": "read with ***", "the store": "nightly-sync",
		"the traces": "dead_lettered", "the viewer": "read with ***", "the warehouse": "read with ***",
	} {
		if !strings.Contains(kept[where], sign) {
			t.Errorf("%q is not in %s", sign, where)
		}
		for _, hidden := range []string{tokenStart, "secret-of-the-client", "key-of-the-warehouse"} {
			if strings.Contains(kept[where], hidden) {
				t.Errorf("%s is in %s", hidden, where)
			}
		}
	}
}
