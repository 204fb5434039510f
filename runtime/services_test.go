package runtime_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/schema/jsonvalue"
)

const clientSecret = "s3cret+of the client"

// crm is a service that gives out tokens, and says back what it was sent.
type crm struct {
	*testing.T
	url    string
	engine *runtime.Engine

	mu      sync.Mutex
	logins  int
	revoked int // the tokens up to this one
	seen    []string
}

func newCRM(t *testing.T) *crm {
	c := &crm{T: t}
	c.engine = runtime.New(runtime.Config{
		Store: store.NewMemory(), RunDirs: t.TempDir(),
		Secret: func(string) string { return clientSecret }, Env: func(string) string { return "access_token" },
	})
	c.url = serve(t, c.answer)
	return c
}

func crmToken(number int) string { return fmt.Sprintf("t0ken-%d-of-the-crm", number) }

func (c *crm) answer(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	authorization := r.Header.Get("Authorization")
	c.seen = append(c.seen, r.RequestURI+" "+authorization+" "+string(body))
	w.Header().Set("Content-Type", "application/json")
	switch path := r.URL.Path; {
	case r.URL.Query().Has("to"):
		http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusTemporaryRedirect)
	case path == "/closed":
		http.Error(w, "no way in for "+authorization+string(body)+", who had "+crmToken(c.logins), http.StatusUnauthorized)
	case strings.HasPrefix(path, "/token"):
		c.logins++
		w.Header().Set("X-Token", crmToken(c.logins))
		_, _ = fmt.Fprintf(w, `{"access_token": %q, "expires_in": 3600}`, crmToken(c.logins))
	case path == "/guarded" && (c.logins <= c.revoked || authorization != "Bearer "+crmToken(c.logins)):
		w.WriteHeader(http.StatusUnauthorized)
	default:
		_, _ = io.WriteString(w, jsonvalue.Text(object{
			"uri": r.RequestURI, "authorization": authorization, "body": string(body),
			"team": strings.Join(r.Header["X-Team"], ","), "agent": r.UserAgent(), "first": crmToken(1),
		}))
	}
}

// graph has one node that calls the service. API stands for the address.
func (c *crm) graph(service, node string) string {
	return strings.ReplaceAll(`
secrets: [SECRET]
env: {FIELD: string}
inputs: {link: {type: any, default: ""}}
services: {crm: {`+service+`}}
state: {got: {type: array, reducer: append}}
defaults: {retry: false}
start: a
nodes:
  a: {`+node+`, set: {got: ["${{ result }}"]}, next: end}`, "API", c.url)
}

func (c *crm) call(service, node string, link any) (*runtime.Run, error) {
	c.Helper()
	return c.engine.Run(c.Context(), compile(c, c.graph(service, node)), runtime.Options{Inputs: object{"link": link}})
}

func (c *crm) wantReply(service, node, want string) *runtime.Run {
	c.Helper()
	run, err := c.call(service, node, "")
	if err != nil {
		c.Fatal(err)
	}
	wantJSON(c.T, run.Outputs["got"].([]any)[0], want)
	return run
}

func (c *crm) wantHidden(run *runtime.Run, texts ...string) {
	c.Helper()
	events, err := c.engine.History(c.Context(), run.ID, 0)
	if err != nil {
		c.Fatal(err)
	}
	for _, text := range texts {
		if recorded := jsonvalue.Text([]any{run, events}); strings.Contains(recorded, text) {
			c.Errorf("%s is in %s", text, recorded)
		}
	}
}

func TestTheURLOfAServiceCall(t *testing.T) {
	c := newCRM(t)
	const link, origin = "${{ inputs.link }}", "and the service is at http://127.0.0.1"
	other := newCRM(t)
	for _, test := range []struct {
		base, url string
		link      any
		want      string // the request's target, or a part of the error
	}{
		{"API", "/a", "", "/a"},
		{"API/v2/", "/a/?b=c", "", "/v2/a/?b=c"},
		{"API/v2", "/v2/a", "", "/v2/v2/a"},
		{"API/a%2Fb", "/" + link, "c/d e", "/a%2Fb/c%2Fd%20e"},
		{"API/v2", "/" + link + "/host/a", "", "/v2//host/a"},
		{"API/v2?key=k&page=0", "/a?page=1", "", "/v2/a?key=k&page=1"},
		{"API/v2", link, "/a?page=2&from=https://b/../c", "/v2/a?page=2&from=https://b/../c"},
		{"API/v2", link, "/v2/a?page=2", "/v2/a?page=2"},
		{"API/v2", link, "/v2?page=2", "/v2?page=2"},
		{"API/v2", link, "/v20/a", "/v2/v20/a"},
		{"API/v2", link, " " + c.url + "/v3/a?page=2\n", "/v3/a?page=2"},
		{"API/v2", link, strings.TrimPrefix(c.url, "http:") + "/a", "/a"},
		{"API/v2", link, other.url + "/a", origin},
		{"API/v2", link, strings.TrimPrefix(other.url, "http:") + "/a", origin},
		{"API/v2", link, strings.Replace(c.url, "http:", "https:", 1), origin},
		{"API/v2", link, c.url + "@" + strings.TrimPrefix(other.url, "http://"), origin},
		{"API/v2", link, "/a/../../admin", "`..` as a segment"},
		{"API/v2", link, c.url + "/v2/%2E%2e/admin", "`..` as a segment"},
		{"API/v2", link, "a?page=2", "neither a path"},
		{"API/v2", link, "", "neither a path"},
		{"API/v2", link, 7, "not a string"},
	} {
		t.Run(fmt.Sprint(test.base, " ", test.url, " ", test.link), func(t *testing.T) {
			run, err := c.call(`base_url: "`+test.base+`"`, `http: {service: crm, url: "`+test.url+`"}`, test.link)
			if test.want[0] != '/' {
				wantError(t, err, event.Expression, test.want)
				return
			}
			wantJSON(t, run.Outputs, `{"got": [{"uri": "`+test.want+`"}]}`)
		})
	}
	if other.seen != nil {
		t.Errorf("another origin got %q", other.seen)
	}
}

const (
	getA       = `http: {service: crm, url: /a}`
	withOAuth2 = `base_url: API, auth: {oauth2: {token_url: API/token, client_id: reports, client_secret: "${{ secrets.SECRET }}"}}`
)

func TestValuesInTheURLsOfSettingsAreEscaped(t *testing.T) {
	const query, escaped = `?key=${{ secrets.SECRET }}&f=${{ env.FIELD + '&#' }}`, "?key=s3cret%2Bof%20the%20client&f=access_token%26%23"
	const auth = `auth: {oauth2: {token_url: "API/token` + query + `", client_id: a, client_secret: b}}`
	c := newCRM(t)
	c.wantHidden(c.wantReply(`base_url: "API/v2`+query+`", `+auth, getA, `{"uri": "/v2/a?key=***&f=access_token%26%23"}`), "s3cret")
	if !strings.HasPrefix(c.seen[0], "/token"+escaped+" ") || !strings.HasPrefix(c.seen[1], "/v2/a"+escaped+" ") {
		t.Errorf("the service got %q", c.seen)
	}

	c = newCRM(t)
	source := c.graph(`base_url: "API/${{ lower('A/B') }}", `+auth, "llm: {model: crm/small, prompt: hello}")
	_, _ = c.engine.Run(t.Context(), compile(t, strings.Replace(source, "services:", "providers:", 1)), runtime.Options{}) // no model answers
	if !strings.HasPrefix(c.seen[0], "/token"+escaped+" ") || !strings.HasPrefix(c.seen[1], "/a/b/") {
		t.Errorf("the provider got %q", c.seen)
	}
}

func TestHeadersAndFixedCredentials(t *testing.T) {
	c := newCRM(t)
	const service = `base_url: API, headers: {X-Team: finance, User-Agent: sync}, auth: {bearer: "${{ secrets.SECRET }}"}`
	c.wantReply(service, getA, `{"team": "finance", "agent": "sync", "authorization": "Bearer ***"}`)
	c.wantReply(service, `http: {service: crm, url: /a, headers: {x-team: sales, Authorization: mine}}`, `{"team": "sales", "authorization": "mine"}`)
	c.wantReply(`base_url: API, auth: {basic: {user: u, password: "${{ secrets.SECRET[:3] }}"}}`, getA, `{"authorization": "Basic ***"}`)
	wantJSON(t, c.seen, `["/a Bearer `+clientSecret+` ", "/a mine ", "/a Basic dTpzM2M= "]`)
}

func TestNoCredentialFollowsARedirectToAnotherOrigin(t *testing.T) {
	c, other := newCRM(t), newCRM(t)
	redirected := func(to string) string { return `http: {service: crm, url: /a, query: {to: "` + to + `"}}` }
	const service = withOAuth2 + ", headers: {X-Team: finance}"
	c.wantReply(service, redirected("/b"), `{"uri": "/b", "team": "finance", "authorization": "Bearer ***"}`)
	c.wantReply(service, redirected(other.url+"/b"), `{"uri": "/b", "team": "", "authorization": ""}`)
	c.wantReply(service, redirected(other.url+"/b?to=API/back"), `{"uri": "/back", "team": "", "authorization": ""}`)

	other.seen = nil
	for _, auth := range []string{
		`oauth2: {token_url: "API/token?to=` + other.url + `", client_id: reports, client_secret: "${{ secrets.SECRET }}"}`,
		`login: {http: {url: "API/token?to=` + other.url + `", json: "${{ secrets.SECRET }}"}, token: "${{ result.body }}"}`,
	} {
		_, err := c.call(`base_url: API, auth: {`+auth+`}`, getA, "")
		if wantError(t, err, event.Connection, "redirected to another origin"); other.seen != nil {
			t.Errorf("another origin got %q", other.seen)
		}
	}
}

func TestATokenIsFetchedOnceAndHiddenFromEveryRun(t *testing.T) {
	for name, test := range map[string]struct{ service, login string }{
		"oauth2": {
			strings.Replace(withOAuth2, "reports", "reports, scopes: [read, write], params: {audience: crm}", 1),
			"/token Basic cmVwb3J0czpzM2NyZXQlMkJvZit0aGUrY2xpZW50 audience=crm&grant_type=client_credentials&scope=read+write",
		},
		"a login's result": {
			`base_url: API, auth: {login: {http: {url: "API/token/${{ secrets.SECRET }}", json: {user: u}}, token: "${{ result.access_token }}"}}`,
			`/token/s3cret%2Bof%20the%20client  {"user":"u"}`,
		},
		"a field that a setting names": {`base_url: API, auth: {login: {http: {url: API/token}, token: "${{ result[env.FIELD] }}"}}`, "/token  "},
		"a login's headers":            {`base_url: API, auth: {login: {http: {url: API/token}, token: "${{ meta.headers['x-token'] }}"}}`, "/token  "},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCRM(t)
			for range 2 {
				run := c.wantReply(test.service, `foreach: 1..20, concurrency: 20, http: {service: crm, url: /guarded}`, `{"authorization": "Bearer ***"}`)
				c.wantHidden(run, "t0ken")
			}
			if c.logins != 1 || c.seen[0] != test.login {
				t.Errorf("%d logins, the first by %s", c.logins, c.seen[0])
			}
			c.wantReply(strings.Replace(test.service, "API/token", "API/token2", 1), getA, `{"authorization": "Bearer ***"}`)
			if c.logins != 2 {
				t.Error("other settings shared the token")
			}
		})
	}
}

func TestA401RenewsTheTokenOnce(t *testing.T) {
	c := newCRM(t)
	c.wantReply(withOAuth2, getA, `{"uri": "/a"}`)
	c.revoked = 1
	run := c.wantReply(withOAuth2, `foreach: 1..20, concurrency: 20, http: {service: crm, url: /guarded, body: again}`, `{"body": "again", "first": "***"}`)
	if c.wantHidden(run, "t0ken"); c.logins != 2 {
		t.Errorf("%d logins", c.logins)
	}

	c.seen = nil
	run, err := c.call(withOAuth2, `http: {service: crm, url: /closed}`, "")
	wantError(t, err, event.HTTPStatus, "401 Unauthorized: no way in for Bearer ***")
	if c.wantHidden(run, "t0ken"); len(c.seen) != 3 {
		t.Errorf("the service got %q", c.seen)
	}
}

func TestAFileIsSentAgainAfterA401(t *testing.T) {
	for _, body := range []string{`body_file: "${{ state.got[0].path }}"`, `files: {report: "${{ state.got[0].path }}"}`} {
		c := newCRM(t)
		c.revoked = 1
		source := strings.Replace(c.graph(withOAuth2+", concurrency: 1", "http: {service: crm, url: /report, read: file}"), "next: end}", `next: b}
  b: {http: {service: crm, url: /guarded, `+body+`}, next: end}`, 1)
		if _, err := c.engine.Run(t.Context(), compile(t, source), runtime.Options{}); err != nil {
			t.Fatal(err)
		}
		if last := c.seen[len(c.seen)-1]; c.logins != 2 || !strings.Contains(last, `"uri":"/report"`) {
			t.Errorf("after %d logins, the service got %s", c.logins, last)
		}
	}
}

func TestAFailingLoginShowsNoCredential(t *testing.T) {
	for _, test := range []struct {
		auth string
		code event.Code
		want string
	}{
		{`oauth2: {token_url: API/closed, client_id: a, client_secret: "${{ secrets.SECRET }}"}`, event.HTTPStatus, "/closed: 401 Unauthorized: no way in"},
		{`oauth2: {token_url: API/a, client_id: a, client_secret: "${{ secrets.SECRET }}"}`, event.BadResult, "no `access_token` in the reply, which is an object with [agent, "},
		{`login: {http: {url: API/closed, body: "${{ secrets.SECRET }}"}, token: "${{ result }}"}`, event.HTTPStatus, "no way in for ***"},
		{`login: {http: {url: API/token}, token: "${{ result.token }}"}`, event.BadResult, "an object with [access_token, expires_in]"},
		{`login: {http: {url: API/token}, token: "${{ string(int(result.access_token)) }}"}`, event.BadResult, "`token` finds no text"},
		{`login: {http: {url: API/token}, token: "${{ result.access_token }}\nX: y"}`, event.BadResult, "a line break"},
	} {
		c := newCRM(t)
		run, err := c.call(`base_url: API, auth: {`+test.auth+`}`, getA, "")
		wantError(t, err, test.code, test.want)
		wantError(t, err, test.code, "cannot log in: ")
		c.wantHidden(run, "s3cret", "t0ken-1")
	}
}

func TestRepairAndForkRepeatNoServiceCallThatEnded(t *testing.T) {
	c := newCRM(t)
	c.revoked = 100
	source := strings.Replace(c.graph(withOAuth2, getA), "next: end}", `next: b}
  b: {http: {service: crm, url: /guarded}, next: end, fallback: dead_letter}`, 1)
	run, err := c.engine.Run(t.Context(), compile(t, source), runtime.Options{ID: "r"})
	if err != nil || run.Status != event.Degraded {
		t.Fatal(run.Status, err)
	}
	c.revoked, c.seen = c.logins, nil // so the repair has another token
	events, _ := c.engine.History(t.Context(), "r", 0)
	if _, err := c.engine.Fork(t.Context(), "r", events[len(events)-1].Seq, "copy"); err != nil {
		t.Fatal(err)
	}
	if _, err := c.engine.Resume(t.Context(), "copy", runtime.ResumeOptions{}); err != nil {
		t.Fatal(err)
	}
	for _, id := range []string{"r", "copy"} {
		if run, err = c.engine.Repair(t.Context(), id, runtime.ResumeOptions{}); err != nil || run.Status != event.Completed {
			t.Fatal(run.Status, err)
		}
	}
	if asked := strings.Join(c.seen, "\n"); strings.Contains(asked, "/a ") {
		t.Errorf("the service got\n%s", asked)
	}
}

func TestAProviderSendsItsHeadersAndItsToken(t *testing.T) {
	c := newCRM(t)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+crmToken(2) {
			w.WriteHeader(http.StatusUnauthorized)
		}
		body, _ := io.ReadAll(r.Body)
		_, _ = io.WriteString(w, says(fmt.Sprint(r.Header["X-Team"], r.Header["Authorization"], strings.Contains(string(body), "hello"))))
	})
	provider := strings.Replace(withOAuth2, "API", url, 1) + ", headers: {X-Team: finance}"
	source := strings.Replace(c.graph(provider, "llm: {model: crm/small, prompt: hello}"), "services:", "providers:", 1)
	run, _ := c.engine.Run(t.Context(), compile(t, source), runtime.Options{})
	wantJSON(t, run, `{"outputs": {"got": ["[finance] [Bearer ***] true"]}}`)
}

func TestToolsLogIn(t *testing.T) {
	c, server := newCRM(t), counterServer()
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+crmToken(2) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	})
	run := func(path string) (*models, *runtime.Run) {
		m := newModels(t, map[string][]string{"big": {calls(`counter_add {"by": 2}`, `find {"id": "a/b"}`), says("done")}})
		auth := `auth: {login: {http: {url: "` + c.url + path + `"}, token: "${{ result.access_token }}"}}`
		return m, m.run(`llm: {model: one/big, prompt: Hi, tools: [counter, find]}`, `
services: {crm: {base_url: "`+c.url+`/v2", `+auth+`}}
tools:
  counter: {mcp: {url: "`+url+`", `+auth+`}}
  find: {description: Finds., parameters: {type: object, properties: {id: string}, required: [id]}, http: {service: crm, url: "/a/${{ args.id }}"}}`)
	}
	m, ended := run("/token")
	wantJSON(t, ended, `{"status": "completed"}`)
	m.wantResults("total 2", `"authorization":"Bearer ***"`)
	m.wantResults("total 2", `"uri":"/v2/a/a%2Fb"`)

	_, ended = run("/closed")
	wantJSON(t, ended, `{"error": {"cause": {"code": "http", "status": 401}}}`)
}
