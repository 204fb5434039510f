package server

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/internal/callback"
	"github.com/graphc/graphc/schema/jsonvalue"
)

const publicURL = "https://hooks.example/graphc"

// A slow run stays in `then` until the world opens.
const callingBack = `
name: job
inputs: {mood: {type: string, default: fine}}
state: {got: any, echo: any}
start: submit
nodes:
  submit: {http: {url: VENDOR, json: "${{ callback('done') }}"}, set: {echo: "${{ result }}"}, next: then}
  then: {call: {func: work, with: {mood: "${{ inputs.mood }}"}}, next: done}
  done:
    interrupt: {message: "<b>Ready?</b>", form: FORM}
    returns:
      type: object
      properties: {ok: boolean, count: integer, note: string, tags: {type: array, items: integer}}
      required: [ok]
    set: {got: "${{ result }}"}
    next: end
`

// vendor is a server with the graph `job`, and the service that this gives its URLs to.
type vendor struct {
	*site
	urls chan string
}

func newVendor(t *testing.T, form bool, config Config) *vendor {
	t.Setenv("GRAPHC_PUBLIC_URL", publicURL+"/")
	v := &vendor{urls: make(chan string, 1)}
	config.Graphs = []*plan.Plan{compile(strings.NewReplacer("VENDOR", v.listen(t), "FORM", fmt.Sprint(form)).Replace(callingBack))}
	v.site = newWorld(t).serve(config)
	return v
}

// listen starts the service, and returns its address.
func (v *vendor) listen(t testing.TB) string {
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		url := strings.Trim(string(must(io.ReadAll(r.Body))), "\"\n")
		v.urls <- url
		fmt.Fprint(w, "will call "+url)
	}))
	t.Cleanup(service.Close)
	return service.URL
}

// submit starts a run, and returns the path of its callback.
func (v *vendor) submit(id, mood string) string {
	v.want(202, "", fmt.Sprintf(`POST /v1/graphs/job/runs {"run_id": %q, "inputs": {"mood": %q}}`, id, mood))
	path, ok := strings.CutPrefix(<-v.urls, publicURL)
	if !ok {
		v.Fatalf("the URL is %s", path)
	}
	return path
}

func TestBodiesAsVendorsSendThem(t *testing.T) {
	v := newVendor(t, false, Config{})
	const form, whole = "application/x-www-form-urlencoded", `{"count":3,"note":"é 7","ok":true}`
	for i, c := range []struct{ contentType, body, want string }{
		{"application/json", "\uFEFF" + whole + "\r\n", whole},
		{form, whole, whole},
		{"text/plain; charset=ISO-8859-1", "{\"count\":3,\"note\":\"\xe9 7\",\"ok\":true}", whole},
		{form, "ok=true&count=3&note=%C3%A9+7", whole},
		{form + "; charset=latin1", "ok=true&count=3&note=%E9+7", whole},
		{"application/json", "ok=true&note=7&count=&other=1;2", `{"note":"7","ok":true,"other":"1;2"}`},
		{"", "ok=false&tags[]=1&tags[]=2", `{"ok":false,"tags":[1,2]}`},
		{form, "ok=false&tags=1", `{"ok":false,"tags":[1]}`},
		{"multipart/form-data; boundary=x", "--x\r\nContent-Disposition: form-data; name=\"ok\"\r\n\r\ntrue\r\n--x--\r\n", `{"ok":true}`},
	} {
		id := fmt.Sprint("r", i)
		v.want(200, `"accepted"`, "POST "+v.submit(id, "fine")+" "+c.body, "Content-Type: "+c.contentType)
		v.awaitStatus(id, "completed")
		v.want(200, `"got":`+c.want, "GET /v1/runs/"+id)
	}
}

func TestBodiesForAnAnswerWithoutFields(t *testing.T) {
	for _, c := range []struct{ kind, body, want string }{
		{"", "", "null"}, {"object", " \n", "{}"}, {"string", "", ""}, {"string", "a=b", "a=b"}, {"string", `"a"`, "a"},
		{"", "done", "done"}, {"boolean", "true", "true"}, {"integer", wholeAnswer + "=4", "4"}, {"string", wholeAnswer + "=a+b", "a b"},
	} {
		var returns object
		if c.kind != "" {
			returns = object{"type": c.kind}
		}
		got, err := readAnswer(httptest.NewRequest(http.MethodPost, "/", nil), []byte(c.body), returns)
		if err != nil || jsonvalue.Text(got) != c.want || !accepts(returns, got) {
			t.Errorf("%+v gave %#v, %v", c, got, err)
		}
	}
}

func TestBrokenJSONIsCalledThat(t *testing.T) {
	list := object{"type": "array", "items": object{"type": "string"}}
	withFields := object{"type": "object", "properties": object{"tags": list, "ticks": object{"type": "array", "items": object{"enum": []any{"a", "b"}}}}}
	for _, c := range []struct {
		returns    object
		body, want string
	}{
		{withFields, "{\"a\": 1,\n \"é\" 2}", "at line 2, column 6"},
		{withFields, `{"a": 1}}`, "at line 1, column 9"},
		{withFields, `{"a": "x`, "ends too early"},
		{list, `['a']`, "at line 1, column 2"},
		{withFields, `tags=["a",`, "`tags` is not JSON"},
		{withFields, `tags=[urgent] soon`, `{"tags":["[urgent] soon"]}`},
		{withFields, `ticks=&ticks=b`, `{"ticks":["b"]}`},
		{withFields, `ticks=`, `{"ticks":[]}`},
		{nil, `[done] today`, "[done] today"},
	} {
		got, err := readAnswer(httptest.NewRequest(http.MethodPost, "/", nil), []byte(c.body), c.returns)
		if (err == nil && jsonvalue.Text(got) != c.want) || (err != nil && !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s gave %v, %v; want %s", c.body, got, err, c.want)
		}
	}
}

func TestBadRequestsSpendNothingAndTheURLStaysSecret(t *testing.T) {
	v := newVendor(t, false, Config{MaxRate: 200})
	path := v.submit("r", "slow")
	token := path[strings.LastIndex(path, "/")+1:]
	v.want(200, "send_a_post", "GET "+path+"?ok=true")
	v.want(422, "ok", "POST "+path)
	v.want(422, "count", "POST "+path+` {"ok": true, "count": "many"}`)
	v.want(422, "not JSON", "POST "+path+` {"ok": tr`)
	v.want(422, "UTF-8", "POST "+path+" {\"note\": \"\xe9\"}")
	v.want(413, "too_large", "POST "+path+" "+strings.Repeat(" ", maxBody+1))
	v.want(405, "GET and POST", "PUT "+path+` {"ok": true}`)
	for i := range 3 * len(token) { // more than the API takes in a second
		wrong := []byte(token)
		wrong[i%len(token)] = 'x'
		v.want(404, "no such address", "POST /v1/callbacks/"+string(wrong)+` {"ok": true}`)
	}

	// Early, through a proxy that keeps the host and the path, and with the URL echoed.
	answer := fmt.Sprintf(` {"ok": true, "note": %q}`, publicURL+path)
	response := v.send("POST /graphc"+path+answer, "Host: hooks.example", "Origin: https://vendor.example")
	if response.Body.Close(); response.StatusCode != http.StatusOK {
		t.Fatalf("through the proxy: %d", response.StatusCode)
	}
	v.want(403, "localhost", "GET /v1/runs", "Host: hooks.example")
	v.want(200, "already_answered", "POST "+path+` {"ok": false}`)
	close(v.world.open)
	v.awaitStatus("r", "completed")
	v.want(200, "already_answered", "POST "+path+` {"ok": false}`)
	masked := publicURL + "/v1/callbacks/***"
	told := v.want(200, `{"echo":"will call `+masked+`","got":{"note":"`+masked+`","ok":true}}`, "GET /v1/runs/r")
	for _, route := range []string{"/v1/runs/r/events", "/v1/runs/r/attempts/1", "/viewer/runs/r", "/viewer/runs/r/results", "/metrics"} {
		told += v.want(200, "", "GET "+route)
	}
	v.shutDown()
	if told += v.log.String(); strings.Contains(told, token[:20]) || strings.Contains(told, token[len(token)-20:]) || strings.Contains(told, `"paused","outputs"`) {
		t.Errorf("the token got out, or the run paused:\n%s", told)
	}
}

func TestOfManyAnswersAtTwoServersOneWins(t *testing.T) {
	v := newVendor(t, false, Config{})
	sites := []*site{v.site, v.serve(Config{})}
	for round := range 10 {
		id := fmt.Sprint("r", round)
		path := v.submit(id, "fine")
		v.awaitStatus(id, "paused")
		var racing sync.WaitGroup
		winners := make(chan int, 8)
		for i := range cap(winners) {
			racing.Go(func() {
				line := fmt.Sprintf(`POST %s {"ok": true, "count": %d}`, path, i)
				if i%4 < 2 {
					line = fmt.Sprintf(`POST /v1/runs/%s/resume {"answer": {"ok": true, "count": %d}}`, id, i)
				}
				response := sites[i%2].send(line)
				defer response.Body.Close()
				if body := string(must(io.ReadAll(response.Body))); response.StatusCode < 300 && !strings.Contains(body, "already_answered") {
					winners <- i
				}
			})
		}
		if racing.Wait(); len(winners) != 1 {
			t.Fatalf("%d answers were told that they won", len(winners))
		}
		v.awaitStatus(id, "completed")
		v.want(200, fmt.Sprintf(`"count":%d`, <-winners), "GET /v1/runs/"+id)
	}
}

func TestTheFormShowsItsQuestionAndNothingElse(t *testing.T) {
	v := newVendor(t, true, Config{})
	path := v.submit("private-id", "slow")
	page := func(status int, text, line string) {
		t.Helper()
		response := v.send(line, "Accept: text/html", "Content-Type: application/x-www-form-urlencoded", "Origin: null")
		defer response.Body.Close()
		body := string(must(io.ReadAll(response.Body)))
		if response.StatusCode != status || !strings.Contains(body, text) || strings.Contains(body, "private-id") || strings.Contains(body, "<b>") ||
			response.Header.Get("Referrer-Policy") != "no-referrer" || response.Header.Get("Cache-Control") != "no-store" {
			t.Fatalf("%s gave %d %v\n%s", line, response.StatusCode, response.Header, body)
		}
	}
	page(200, "not open at the moment", "GET "+path)
	close(v.world.open)
	v.awaitStatus("private-id", "paused")
	page(200, "", "HEAD "+path)
	page(200, "&lt;b&gt;Ready?&lt;/b&gt;", "GET "+path+"?ok=true")
	page(422, "&lt;b&gt;typed</textarea>", "POST "+path+" ok=&note=%3Cb%3Etyped")
	page(200, "Thank you", "POST "+path+" ok=true&count=&tags=&note=fine")
	page(200, "already been answered", "GET "+path)
	v.awaitStatus("private-id", "completed")
	v.want(200, `"got":{"note":"fine","ok":true}`, "GET /v1/runs/private-id")
}

func TestAPageAnswersOnlyTheQuestionThatItShowed(t *testing.T) {
	t.Setenv("GRAPHC_PUBLIC_URL", publicURL)
	v := &vendor{urls: make(chan string, 1)}
	source := strings.NewReplacer("VENDOR", v.listen(t), "FORM", "true", "<b>Ready?</b>", "Is it ${{ inputs.mood }}?").Replace(callingBack)
	v.site = newWorld(t).serve(Config{Graphs: []*plan.Plan{compile(source)}})
	sendFrom := func(page string) string {
		return " graphc_form=" + regexp.MustCompile(`name="graphc_form" value="(\w+)"`).FindStringSubmatch(page)[1] + "&v.ok=true&graphc_do=send"
	}
	// Another run's page stands for that of an earlier pass.
	earlier := v.submit("earlier", "fine")
	v.awaitStatus("earlier", "paused")
	stale := sendFrom(v.want(200, "Is it fine?", "GET "+earlier))
	post := func(status int, text, line string) string {
		t.Helper()
		response := v.send(line)
		defer response.Body.Close()
		body := string(must(io.ReadAll(response.Body)))
		if response.StatusCode != status || !strings.Contains(body, text) {
			t.Fatalf("%s gave %d\n%s", line, response.StatusCode, body)
		}
		return body
	}

	path := v.submit("r", "slow")
	post(422, "Your answer was not taken", "POST "+path+stale)
	close(v.world.open)
	v.awaitStatus("r", "paused")
	page := post(422, "the question has changed", "POST "+path+stale)
	if !strings.Contains(page, "Is it slow?") {
		t.Errorf("the new question is not shown:\n%s", page)
	}

	// The question may also change between the server's look at it and the answer.
	late := callback.AnswerTo{Question: "done-0", Value: object{"ok": false}}
	if c := must(v.engine().AnswerCallback(t.Context(), strings.TrimPrefix(path, callback.Path), late)); c.Status != runtime.CallbackOpen {
		t.Errorf("an answer to another question is %s", c.Status)
	}
	post(200, "Thank you", "POST "+path+sendFrom(page))
	v.awaitStatus("r", "completed")
	v.want(200, `"got":{"ok":true}`, "GET /v1/runs/r")
}
