package telemetry

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	official "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

const secret = "hunter2-hunter2"

// world has a vendor that is down and echoes its key, and a backup that answers.
type world struct {
	*testing.T
	log bytes.Buffer

	mu      sync.Mutex
	carried []string // the traceparent of each request to them
	traces  []*official.ResourceSpans
	bodies  string
}

func newWorld(t *testing.T) *world {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	w, before := &world{T: t}, slog.Default()
	slog.SetDefault(slog.New(slog.NewTextHandler(&w.log, nil)))
	t.Cleanup(func() { slog.SetDefault(before) })
	return w
}

func (w *world) serve(handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	w.Cleanup(server.Close)
	return server.URL
}

// receive refuses any field or type that the official definition does not have.
func (w *world) receive(_ http.ResponseWriter, r *http.Request) {
	var in io.Reader = r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		in, _ = gzip.NewReader(r.Body)
	}
	body, _ := io.ReadAll(in)
	var data official.TracesData
	decode := map[string]func([]byte, proto.Message) error{"application/json": protojson.Unmarshal, "application/x-protobuf": proto.Unmarshal}
	if err := decode[r.Header.Get("Content-Type")](body, &data); err != nil {
		w.Errorf("%v in %s", err, body)
	}
	var text bytes.Buffer
	body, _ = protojson.Marshal(&data)
	_ = json.Compact(&text, body)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.traces, w.bodies = append(w.traces, data.ResourceSpans...), w.bodies+text.String()
}

// run returns the function that ends the process's tracing.
func (w *world) run() (finish func()) {
	api := w.serve(func(out http.ResponseWriter, r *http.Request) {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.carried = append(w.carried, r.Header.Get("Traceparent")); r.URL.Path != "/backup" {
			http.Error(out, "no use for "+r.Header.Get("X-Key"), http.StatusServiceUnavailable)
		}
	})
	p, err := compiler.CompileSource("g.yaml", []byte(strings.ReplaceAll(`
name: night
secrets: [KEY]
start: vendor
nodes:
  vendor:
    http: {url: "API/${{ secrets.KEY }}", headers: {X-Key: "${{ secrets.KEY }}"}}
    retry: {max_attempts: 2, delay: 1ms}
    next: end
    fallback: backup
  backup: {http: {url: API/backup}, next: end}`, "API", api))).Plan()
	if err != nil {
		w.Fatal(err)
	}
	config := runtime.Config{Secret: func(string) string { return secret }}
	finish = Start(&config, "v1")
	if run, err := runtime.New(config).Run(w.Context(), p, runtime.Options{}); run.Status != event.Completed {
		w.Fatal(err)
	}
	return finish
}

func (w *world) wantLog(texts ...string) {
	w.Helper()
	lines := strings.SplitAfter(w.log.String(), "\n")
	if len(lines) != len(texts)+1 || strings.Contains(w.log.String(), secret) {
		w.Fatalf("want %q in the log:\n%s", texts, &w.log)
	}
	for i, text := range texts {
		if !strings.Contains(lines[i], "metrics error") || !strings.Contains(lines[i], text) {
			w.Errorf("want a metrics error with %q: %s", text, lines[i])
		}
	}
}

func TestAReceiverSeesTheRetryAndTheFallback(t *testing.T) {
	t.Run("protobuf", func(t *testing.T) { testAReceiver(t, "", hex.EncodeToString) })
	// protojson takes the hexadecimal of an id for base64. OTLP allows either case.
	t.Run("JSON", func(t *testing.T) {
		testAReceiver(t, "http/json", func(id []byte) string { return strings.ToLower(base64.StdEncoding.EncodeToString(id)) })
	})
}

func testAReceiver(t *testing.T, protocol string, hexID func([]byte) string) {
	w := newWorld(t)
	t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
	t.Setenv("OTEL_SERVICE_NAME", "reports")
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "authorization=Bearer%20a=b, x-team = blue")
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", w.serve(func(out http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/base/v1/traces" || r.Header.Get("Authorization") != "Bearer a=b" || r.Header.Get("X-Team") != "blue" {
			t.Errorf("got %s with %v", r.URL, r.Header)
		}
		w.receive(out, r)
	})+"/base/")
	w.run()()
	w.wantLog()

	var spans []*official.Span
	names := map[string]string{}
	for _, from := range w.traces {
		for _, s := range from.ScopeSpans[0].Spans {
			spans, names[hexID(s.SpanId)] = append(spans, s), s.Name
		}
	}
	var got, attempts []string
	for _, s := range spans {
		got = append(got, fmt.Sprintf("%s in %q: %s", s.Name, names[hexID(s.ParentSpanId)], s.Status.GetCode()))
		for _, e := range s.Events {
			got[len(got)-1] += " " + e.Name
		}
		if s.Kind == official.Span_SPAN_KIND_CLIENT {
			attempts = append(attempts, "00-"+hexID(s.TraceId)+"-"+hexID(s.SpanId)+"-01")
		}
		if s.StartTimeUnixNano == 0 || s.EndTimeUnixNano < s.StartTimeUnixNano {
			t.Errorf("the times of %v", s)
		}
	}
	if got, want := strings.Join(got, "\n"), `attempt vendor in "node vendor": STATUS_CODE_ERROR
attempt vendor in "node vendor": STATUS_CODE_ERROR
node vendor in "run night": STATUS_CODE_ERROR retry_scheduled node_failed fell_back
attempt backup in "node backup": STATUS_CODE_UNSET
node backup in "run night": STATUS_CODE_UNSET
run night in "": STATUS_CODE_UNSET`; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if got, want := strings.Join(w.carried, " "), strings.Join(attempts, " "); got != want || !regexp.MustCompile(`^00-[0-9a-f]{32}-[0-9a-f]{16}-01 `).MatchString(got) {
		t.Errorf("the requests carried %s, want %s", got, want)
	}
	for _, want := range []string{
		`"service.name","value":{"stringValue":"reports"}`, `"graphc.retries","value":{"intValue":"1"}`,
		`"graphc.fallback.to","value":{"arrayValue":{"values":[{"stringValue":"backup"}]}}`, `/***: 503 Service Unavailable: no use for ***`,
	} {
		if !strings.Contains(w.bodies, want) || strings.Contains(w.bodies, secret) {
			t.Errorf("want %s, and no secret, in %s", want, w.bodies)
		}
	}
}

func TestVariables(t *testing.T) {
	for _, test := range []struct {
		name, value   string
		sent, carried bool
		log           []string
	}{
		{"OTEL_EXPORTER_OTLP_ENDPOINT", "", false, false, nil},
		{"OTEL_SDK_DISABLED", "TRUE", false, false, nil},
		{"OTEL_TRACES_EXPORTER", "none", false, false, nil},
		{"OTEL_TRACES_EXPORTER", "zipkin", false, false, []string{"only otlp"}},
		{"OTEL_EXPORTER_OTLP_PROTOCOL", "grpc", false, false, []string{"tracing is off"}},
		{"OTEL_EXPORTER_OTLP_PROTOCOL", "http/protobuf", true, true, nil},
		{"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", secret + ":4318", false, false, []string{"no http://"}},
		{"OTEL_EXPORTER_OTLP_HEADERS", "Authorization: " + secret + "==", false, false, []string{"name=value"}},
		{"OTEL_EXPORTER_OTLP_CERTIFICATE", "missing.pem", false, false, []string{"PEM"}},
		{"OTEL_EXPORTER_OTLP_CLIENT_KEY", secret, false, false, []string{"PEM"}},
		{"OTEL_EXPORTER_OTLP_TIMEOUT", "5s", true, true, []string{"milliseconds"}},
		{"OTEL_EXPORTER_OTLP_TRACES_COMPRESSION", "gzip", true, true, nil},
		{"OTEL_RESOURCE_ATTRIBUTES", "team=%ff", true, true, nil}, // protobuf refuses text that is not UTF-8
		{"OTEL_TRACES_SAMPLER", "always_off", false, true, nil},
		{"OTEL_PROPAGATORS", "none", true, false, nil},
		{"OTEL_PROPAGATORS", "b3, tracecontext", true, true, []string{"b3"}},
	} {
		t.Run(test.name+"="+test.value, func(t *testing.T) {
			w := newWorld(t)
			t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", w.serve(w.receive))
			t.Setenv(test.name, test.value)
			w.run()()
			w.wantLog(test.log...)
			if sent, carried := len(w.traces) > 0, w.carried[0] != ""; sent != test.sent || carried != test.carried {
				t.Errorf("sent: %v, carried: %v", sent, carried)
			}
		})
	}
}

func TestTheEndpointKeepsItsQueryAndPassword(t *testing.T) {
	w := newWorld(t)
	address := w.serve(func(out http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		if r.RequestURI != "/own?team=blue" || user != "ann" || password != secret || r.Header.Get("Content-Encoding") != "gzip" {
			t.Errorf("got %s with %v", r.RequestURI, r.Header)
		}
		w.receive(out, r)
	})
	t.Setenv("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip")
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", strings.Replace(address, "//", "//ann:"+secret+"@", 1)+"/own?team=blue")
	w.run()()
	if w.wantLog(); len(w.traces) == 0 {
		t.Error("nothing arrived")
	}
}

func TestAReceiverWithItsOwnCertificate(t *testing.T) {
	w := newWorld(t)
	server := httptest.NewTLSServer(http.HandlerFunc(w.receive))
	defer server.Close()
	path := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("OTEL_EXPORTER_OTLP_CERTIFICATE", path)
	// A plain endpoint has no use for the certificate, and must not mind it.
	for _, endpoint := range []string{server.URL, w.serve(w.receive)} {
		t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", endpoint)
		w.traces = nil
		w.run()()
		if w.wantLog(); len(w.traces) == 0 {
			t.Errorf("nothing arrived at %s", endpoint)
		}
	}
}

func TestAReceiverInTroubleIsLoggedOnce(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"answered 503": func(out http.ResponseWriter, _ *http.Request) { out.WriteHeader(http.StatusServiceUnavailable) },
		"answered 401": func(out http.ResponseWriter, _ *http.Request) {
			http.Error(out, "no such key: "+secret, http.StatusUnauthorized)
		},
		"answered 307": func(out http.ResponseWriter, r *http.Request) {
			http.Redirect(out, r, "/moved", http.StatusTemporaryRedirect)
		},
		"rejected 1 of 1": func(out http.ResponseWriter, _ *http.Request) {
			out.Header().Set("Content-Type", "application/x-protobuf")
			fmt.Fprint(out, "\x0a\x02\x08\x01") // partial_success {rejected_spans: 1}
		},
		"it rejected 1": func(out http.ResponseWriter, _ *http.Request) {
			out.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(out, `{"partialSuccess": {"rejectedSpans": "1", "errorMessage": %q}}`, secret)
		},
		"cannot send": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"no answer within 1s": func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		},
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t)
			if want == "it rejected 1" {
				t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json")
			}
			t.Setenv("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "1") // so that it is met during the run
			t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", w.serve(handler)+"?key="+secret)
			w.run()()
			w.wantLog(want, "6 of 6 spans were lost")
		})
	}
}
