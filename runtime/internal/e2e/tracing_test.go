//go:build unix

package e2e

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestTheCommandSendsItsTraceBeforeItExits(t *testing.T) {
	s := newSite(t)
	s.write("g.yaml", "name: g\nstart: a\nnodes:\n  a: {http: {url: API/a}, retry: false, next: end, fallback: dead_letter}")
	s.env = []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + s.api}
	received := make(chan string, 10)
	s.whenCalled(func(w http.ResponseWriter, r *http.Request) bool {
		if body, _ := io.ReadAll(r.Body); r.URL.Path == "/v1/traces" {
			received <- string(body)
		}
		w.WriteHeader(http.StatusBadGateway)
		return true
	})
	for _, args := range [][]string{{"run", "g.yaml", "--id", "r"}, {"repair", "r"}} {
		p := s.start(args...)
		p.ends("degraded")
		var sent string
		for len(received) > 0 {
			sent += <-received
		}
		if !strings.Contains(sent, args[0]+" g") || !strings.Contains(sent, "dead_lettered") || !strings.Contains(p.stderr.String(), "metrics error") {
			t.Errorf("%s sent %s and logged %s", args[0], sent, &p.stderr)
		}
	}
}

func TestAServedRunJoinsItsCallersTrace(t *testing.T) {
	const caller = "00-0af7651916cd43dd8448eb211c80319c-"
	s := newSite(t)
	s.write("g.graph.yaml", "name: g\nstart: a\nnodes:\n  a: {http: {url: API/a}, next: end}")
	s.env = []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + s.api}
	carried := make(chan string, 1)
	s.whenCalled(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/a" {
			carried <- r.Header.Get("Traceparent")
		}
		return true
	})
	_, url := s.serve()
	request := must(http.NewRequest(http.MethodPost, url+"/v1/graphs/g/runs", nil))
	request.Header.Set("Traceparent", caller+"00f067aa0ba902b7-01")
	response := must(http.DefaultClient.Do(request)) //nolint:bodyclose // the next line closes it
	defer response.Body.Close()
	if response.StatusCode != http.StatusAccepted {
		t.Fatal(response.Status)
	}
	if got := <-carried; !strings.HasPrefix(got, caller) {
		t.Errorf("the node's request carried %q", got)
	}
}
