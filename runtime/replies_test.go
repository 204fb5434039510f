package runtime_test

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

// replying serves one reply, and counts the requests.
func replying(t *testing.T, status int, body string, headers ...string) (api string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}), requests
}

func TestReadModesAndCharsets(t *testing.T) {
	for _, c := range []struct{ read, contentType, body, want string }{
		{"json", "text/html", `"a"`, `"a"`},
		{"json", "text/html", "", `null`},
		{"text", "application/json", `{"n": 1}`, `"{\"n\": 1}"`},
		{"text", "application/json", "", `""`},
		{"text", "text/plain; charset=latin1", " caf\xe9\n", `" café\n"`},
		{"base64", "text/plain; charset=utf-16", "\xff\xfe\x00", `"//4A"`},
		{"base64", "application/pdf", "", `""`},
		{"", "text/plain; charset=ISO-8859-15", "5 \xa4", `"5 €"`},
		{"", `application/json; charset="windows-1252"`, "[\"\x80\"]", `["€"]`},
		{"", "application/json; charset=utf-16", "\xfe\xff\x00[\x001\x00]", `[1]`},
		{"", "application/json; charset=UTF-16LE", "[\x001\x00]\x00", `[1]`},
		{"", "application/json", "\xff\xfe[\x001\x00]\x00", `[1]`},
		{"", "text/plain; charset=Shift_JIS", "\x93\xfa\x96\x7b", `"日本"`},
		{"", "application/json; charset=iso-8859-1", `["é"]`, `["é"]`},
		{"", "text/html; charset=us-ascii", `["é"]`, `["é"]`},
		{"", "application/json; charset=utf-16", `[1]`, `[1]`},
		{"", "text/plain; charset=utf-16", "a\x00", `"a"`},
		{"", "text/plain; charset=iso-2022-kr", "", `null`},
		{"", "text/plain; charset=utf-8", "\uFFFD", `"\uFFFD"`},
		{"", "text/plain; charset=binary", "é", `"é"`},
	} {
		t.Run(c.read+" "+c.contentType, func(t *testing.T) {
			api, _ := replying(t, 200, c.body, "Content-Type", c.contentType)
			args := `url: "${{ inputs.api }}"`
			if c.read != "" {
				args += ", read: " + c.read
			}
			wantJSON(t, fetch(t, api, "http: {"+args+"}").Outputs, `{"result": `+c.want+`}`)
		})
	}
	for _, c := range []struct{ read, contentType, body, want string }{
		{"json", "text/plain", "Created", "not the JSON"},
		{"text", "text/plain; charset=utf-8", "caf\xe9", "not valid UTF-8"},
		{"text", "text/plain; charset=klingon", "caf\xe9", "klingon"},
		{"text", "text/plain; charset=Shift_JIS", "a\x93", "Shift_JIS"},
		{"text", "text/plain; charset=iso-2022-kr", "abc", "iso-2022-kr"},
		{"text", "text/plain", "\xff\xfea\x00b", "byte order mark"},
		{"base64", "image/png", strings.Repeat("x", 12<<20+1), "limit of 12 MiB"},
		{"text", "text/plain; charset=latin1", strings.Repeat("\xe9", 8<<20+1), "limit of 16 MiB"},
	} {
		api, _ := replying(t, 200, c.body, "Content-Type", c.contentType)
		wantError(t, fetch(t, api, `http: {url: "${{ inputs.api }}", read: `+c.read+`}`).Error, event.BadResult, c.want)
	}
	api, _ := replying(t, 402, "Es fehlen 5 \xa4", "Content-Type", "text/plain; charset=iso-8859-15")
	wantError(t, fetch(t, api, `http: {url: "${{ inputs.api }}"}`).Error, event.HTTPStatus, "Es fehlen 5 €")
}

func TestACopiedAcceptEncodingHeader(t *testing.T) {
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		var body io.Writer = w
		asked := r.Header.Get("Accept-Encoding")
		if strings.Contains(asked, "gzip") {
			w.Header().Set("Content-Encoding", "gzip")
			packed := gzip.NewWriter(w)
			defer packed.Close()
			body = packed
		}
		fmt.Fprintf(body, "[%q]", asked)
	})
	for given, want := range map[string]string{"gzip": "gzip", "gzip, deflate, br, zstd": "gzip", "identity": "identity"} {
		wantJSON(t, fetch(t, api, `http: {url: "${{ inputs.api }}", headers: {accept-encoding: "`+given+`"}}`).Outputs, `{"result": ["`+want+`"]}`)
	}
}

func TestAReplyThatCannotBeReadDoesNotRepeatAWrite(t *testing.T) {
	for name, c := range map[string]struct {
		keys, body string
		headers    []string
	}{
		"a PDF":              {"", "%PDF\xff", []string{"Content-Type", "application/pdf"}},
		"broken JSON":        {"", "{", []string{"Content-Type", "application/json"}},
		"broken gzip":        {"", "this is not packed", []string{"Content-Encoding", "gzip"}},
		"text for an object": {", returns: object", "Created", nil},
		"a field of a PDF":   {", expect: result.id != nil", "%PDF", []string{"Content-Type", "application/pdf"}},
	} {
		for args, want := range map[string]int32{"json: {}": 1, "method: DELETE": 1, "method: GET": 3} {
			t.Run(name+" "+args, func(t *testing.T) {
				api, requests := replying(t, 201, c.body, c.headers...)
				run := fetch(t, api, `http: {url: "${{ inputs.api }}", `+args+`}, retry: {max_attempts: 3, delay: 1ms}`+c.keys)
				if requests.Load() != want {
					t.Errorf("%d requests, want %d", requests.Load(), want)
				}
				if want == 1 {
					wantError(t, run.Error, event.BadResult, "`read")
				}
			})
		}
	}
	cutShort := []string{"Content-Length", "100"}
	for _, c := range []struct {
		keys, body string
		status     int
		headers    []string
		want       int32
	}{
		{"}, returns: object", "", 204, nil, 1},
		{"}, expect: result.id != nil", "", 204, nil, 1},
		{", read: text}, returns: object", "busy", 200, nil, 1},
		{"}", "{", 201, cutShort, 1},
		{", read: file}", "{", 201, cutShort, 1},
		{", method: GET}", "{", 200, cutShort, 3},
		{", ok: [503]}, returns: object", "busy", 503, nil, 3},
		{"}, expect: result.id != nil", `{"id": null}`, 200, nil, 3},
		{"}, returns: object", "[]", 200, nil, 3},
		{`}, expect: "result == 'done'"`, "busy", 200, nil, 3},
	} {
		api, requests := replying(t, c.status, c.body, c.headers...)
		run := fetch(t, api, `retry: {max_attempts: 3, delay: 1ms}, http: {url: "${{ inputs.api }}", json: {}`+c.keys)
		if requests.Load() != c.want || run.Error == nil {
			t.Errorf("%+v: %d requests, and the error %v", c, requests.Load(), run.Error)
		}
	}
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	run := fetch(t, api, `retry: {max_attempts: 3, delay: 1ms}, timeout: 1s, http: {url: "${{ inputs.api }}", json: {}}`)
	wantJSON(t, run.Failures, `[{"code": "timeout", "attempts": 1}]`)
}

func TestContentEncodings(t *testing.T) {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, "[1]")
	_ = w.Close()
	const node = `retry: false, http: {url: "${{ inputs.api }}", headers: {accept-encoding: identity}}`
	for _, c := range []struct{ encoding, body, want string }{
		{"gzip", packed.String(), "[1]"}, {"X-Gzip", packed.String(), "[1]"}, {"gzip", "", "null"}, {"gzip", "[1]", "[1]"}, {"utf-8", "[1]", "[1]"},
	} {
		api, _ := replying(t, 200, c.body, "Content-Encoding", c.encoding)
		wantJSON(t, fetch(t, api, node).Outputs, `{"result": `+c.want+`}`)
	}
	api, _ := replying(t, 400, packed.String(), "Content-Encoding", "x-gzip")
	wantError(t, fetch(t, api, node).Error, event.HTTPStatus, "Bad Request: [1]")
	api, _ = replying(t, 200, "\x8b\x01", "Content-Encoding", "br")
	wantError(t, fetch(t, api, node).Error, event.BadResult, `Content-Encoding "br"`)
}

func TestASecretIsMaskedBeforeABodyIsConverted(t *testing.T) {
	t.Setenv("KEY", "Zabc+é€-key")
	t.Setenv("PIN", "1234")
	ask := func(status int, read, contentType, body string) *runtime.Run {
		api, _ := replying(t, status, body, "Content-Type", contentType)
		return runGraph(t, `
secrets: [KEY, PIN]
state: {result: any}
start: a
nodes:
  a: {http: {url: "`+api+`", headers: {a: "${{ secrets.KEY + secrets.PIN }}"}, read: `+read+`}, set: {result: "${{ result }}"}, next: end}`, nil, nil)
	}
	for _, c := range []struct{ read, contentType, body, want string }{
		{"text", "text/plain; charset=iso-8859-1", "\xe9 Zabc+é€-key", `"é ***"`},
		{"json", "application/json; charset=koi8-r", "[\"\xc1 Zabc\\u002Bé€-key\", 1234]", `["а ***", "***"]`},
		{"base64", "application/json", `"Zabc+é€-key"`, `"IioqKiI="`},
		{"base64", "application/json", `"Zabc\u002B\u00e9\u20ac-key"`, `"IioqKiI="`},
		{"text", "text/plain", "\x001\x002\x003\x004", `"\u0000***"`},
	} {
		wantJSON(t, ask(200, c.read, c.contentType, c.body).Outputs, `{"result": `+c.want+`}`)
	}
	for _, c := range []struct{ contentType, body, end string }{
		{"text/plain; charset=iso-8859-1", "no Zabc+é€-key", "Bad Request: no ***"},
		{"text/plain", "Z\x00a\x00b\x00c\x00", "Bad Request"},
		{"text/plain", "Zabc+\xe9\x80-key", "Bad Request"},
		{"text/plain", "a" + strings.Repeat("é", 64<<10), "…"},
	} {
		if got := ask(400, "text", c.contentType, c.body).Failures[0].Message; !strings.HasSuffix(got, c.end) {
			t.Errorf("%.20q gives %s", c.body, got)
		}
	}
}

// redirecting answers /STATUS with that redirect to /new, which tells how it was asked.
func redirecting(t *testing.T) string {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		var status int
		if _, err := fmt.Sscanf(r.URL.Path, "/%d", &status); err == nil {
			w.Header().Set("Location", "/new?page=2")
			w.WriteHeader(status)
			return
		}
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %s", r.Method, body)
	})
}

func TestRedirects(t *testing.T) {
	api := redirecting(t)
	for args, want := range map[string]string{
		`301"`:                            `{"result": "GET "}`,
		`303", body: x`:                   `{"result": "GET "}`,
		`307", body: x`:                   `{"result": "POST x"}`,
		`308", body: x, method: PUT`:      `{"result": "PUT x"}`,
		`302", body: x, ok: [302]`:        `{"result": "GET "}`,
		`302", body: x, redirects: false`: `{"result": null, "meta": {"status": 302, "headers": {"location": "/new?page=2"}}}`,
		`307", redirects: false`:          `{"meta": {"status": 307}}`,
	} {
		t.Run(args, func(t *testing.T) {
			wantJSON(t, fetch(t, api, `http: {url: "${{ inputs.api }}/`+args+`}`).Outputs, want)
		})
	}
	for _, args := range []string{`301", json: {}`, `302", method: DELETE`, `301", method: GET, json: {}`} {
		run := fetch(t, api, `retry: true, http: {url: "${{ inputs.api }}/`+args+`}`)
		wantError(t, run.Error, event.HTTPStatus, " to "+api+"/new,")
		wantJSON(t, run.Failures, `[{"attempts": 1, "status": `+args[:3]+`}]`)
	}
	run := runGraph(t, `
providers: {p: {base_url: "`+api+`/301"}}
start: ask
nodes:
  ask: {llm: {model: p/m, prompt: Hi}, next: end}`, nil, nil)
	wantError(t, run.Error, event.HTTPStatus, api+"/new")
}

func TestMetaHasANewFieldOnlyWhereItIsNamed(t *testing.T) {
	api := redirecting(t)
	withPassword := strings.Replace(api, "//", "//ann:hush@", 1)
	meta := fetch(t, withPassword, `http: {url: "${{ inputs.api }}/302"}`).Outputs["meta"].(object)
	wantJSON(t, slices.Sorted(maps.Keys(meta)), `["attempts", "finished_at", "headers", "status"]`)
	for path, want := range map[string]string{"/302": "/new?page=2", "/plain": "/plain"} {
		run := fetch(t, withPassword, `http: {url: "${{ inputs.api }}`+path+`"}, expect: meta.url != ""`)
		wantJSON(t, run.Outputs, `{"meta": {"url": "`+api+want+`"}}`)
	}

	t.Setenv("HOOK", withPassword+"/hooks/a-hidden-path")
	run := runGraph(t, `
secrets: [HOOK]
state: {url: string}
start: a
nodes:
  a: {http: {url: "${{ secrets.HOOK }}"}, set: {url: "${{ meta.url }}"}, next: end}`, nil, nil)
	wantJSON(t, run.Outputs, `{"url": "***"}`)
}

func TestRetryAfterInMilliseconds(t *testing.T) {
	for want, headers := range map[time.Duration][]string{
		1500 * time.Microsecond: {"retry-after-ms", "1.5", "Retry-After", "1"},
		2 * time.Second:         {"retry-after-ms", "soon", "Retry-After", "2"},
		0:                       {"retry-after-ms", "-5"},
	} {
		api, _ := replying(t, 429, "", headers...)
		for _, action := range []string{`http: {url: "` + api + `"}`, "llm: {model: p/m, prompt: Hi}"} {
			p := compile(t, `
providers: {p: {base_url: "`+api+`"}}
start: a
nodes:
  a: {`+action+`, retry: false, next: end}`)
			got := time.Duration(-1)
			_, _ = runtime.New(runtime.Config{}).Run(context.Background(), p, runtime.Options{OnEvent: func(e event.Event) {
				if e.Type == event.AttemptFailed {
					got = e.Fault.RetryAfter
				}
			}})
			if got != want {
				t.Errorf("%s with %v asks for %s, want %s", action, headers, got, want)
			}
		}
	}
}
