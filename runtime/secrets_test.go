package runtime_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/schema/jsonvalue"
)

func TestSecretsAreSentAndNeverKept(t *testing.T) {
	t.Setenv("TOKEN", `FIRST s3cr3t/"<+>&TAIL`)
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		secret := os.Getenv("TOKEN")
		if _, password, _ := r.BasicAuth(); r.URL.Query().Get("token") != secret || password != secret {
			t.Errorf("the secret did not arrive: %s", r.URL)
		}
		w.Header().Set("X-Echo", secret)
		switch r.URL.Path {
		case "/slow":
			<-r.Context().Done()
		case "/refuse": // the message is cut in the midst of the secret
			http.Error(w, strings.Repeat("x", 440)+secret+secret, http.StatusUnauthorized)
		case "/drop":
			panic(http.ErrAbortHandler)
		default:
			_ = json.NewEncoder(w).Encode(object{secret: secret, "url": r.URL.String(), "auth": r.Header.Get("Authorization"), "nested": jsonvalue.Text(object{"s": secret})})
		}
	})
	p := compile(t, `
inputs: {api: string}
secrets: [TOKEN]
state: {seen: {type: array, reducer: append}}
start: fetch
nodes:
  fetch:
    foreach: '["echo", "slow", "refuse", "drop"]'
    timeout: 2s
    http:
      url: ${{ inputs.api }}/${{ item }}?token=${{ secrets.TOKEN }}
      headers: {Authorization: 'Basic ${{ toBase64("me:" + secrets.TOKEN) }}'}
    set: {seen: ["${{ result }}", "${{ meta }}"]}
    next: end`)
	engine := runtime.New(runtime.Config{Store: store.NewMemory()})
	run, _ := engine.Run(t.Context(), p, runtime.Options{ID: "r", Inputs: object{"api": api}})
	wantJSON(t, run.Failures, `[{"code": "timeout"}, {"code": "http"}, {"code": "connection"}]`)

	t.Setenv("TOKEN", "FIRST rotated TAIL") // resuming reads it afresh
	run, err := engine.Resume(t.Context(), "r", runtime.ResumeOptions{})
	events, _ := engine.History(t.Context(), "r", 0)
	kept := jsonvalue.Text(events) + jsonvalue.Text(run) + fmt.Sprint(err)
	for _, part := range []string{"FIRST", "s3cr3t", "TAIL", "czNjcjN0"} {
		if at := strings.Index(kept, part); at >= 0 {
			t.Errorf("part of a secret is kept: …%s…", kept[max(at-60, 0):min(at+60, len(kept))])
		}
	}
	if !strings.Contains(kept, `"x-echo":"***"`) {
		t.Errorf("the echoed header is not there, masked:\n%s", kept)
	}
}

func TestBase64KeepsNoCharacterOfASecret(t *testing.T) {
	for _, user := range []string{"a:", "ab:", "abc:"} {
		for _, secret := range []string{"s3cr3t-key", "s3cr3t-keys", "s3cr3t-keyed"} {
			p := compile(t, `
secrets: [TOKEN]
state: {seen: string}
start: a
nodes:
  a: {call: {func: echo, with: {value: '${{ toBase64("`+user+`" + secrets.TOKEN) }}'}}, set: {seen: "${{ result }}"}, next: end}`)
			run, err := runtime.New(runtime.Config{Funcs: commonFuncs, Secret: func(string) string { return secret }}).Run(t.Context(), p, runtime.Options{})
			if err != nil {
				t.Fatal(err)
			}
			// One digit at either end may be shared with what stands beside the secret.
			before, after, _ := strings.Cut(run.Outputs["seen"].(string), "***")
			if len(before) > base64.RawStdEncoding.EncodedLen(len(user)) || len(strings.TrimRight(after, "=")) > 1 {
				t.Errorf("%s%s is kept as %s", user, secret, run.Outputs["seen"])
			}
		}
	}
}

func TestNoPartOfASecretURLIsInAMessage(t *testing.T) {
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		http.Error(w, fmt.Sprintln("Cannot POST", r.URL.Path, "as", user, password, "with", r.URL.Query().Get("sig")), http.StatusNotFound)
	})
	p := compile(t, `
secrets: [URL]
providers: {p: {base_url: "${{ secrets.URL }}"}}
start: [post, ask]
nodes:
  post: {http: {url: "${{ secrets.URL }}", json: {}}, next: end, fallback: dead_letter}
  ask: {llm: {model: p/m, prompt: Hi}, next: end, fallback: dead_letter}`)
	host := strings.TrimPrefix(api, "http://")
	for _, secret := range []string{
		api + "/hooks/HIDDEN?wait=true", api + "/hooks/HIDDEN/#top", api + "/hooks/HIDDEN path", api + "/hooks?sig=HIDDEN%2Bvalue&v=1",
		"http://bob:HIDDEN-word@" + host + "/hooks/HIDDEN", "http://HIDDEN-user@" + host, "http://bob:HIDDEN/word@" + host,
	} {
		run, _ := runtime.New(runtime.Config{Secret: func(string) string { return secret }}).Run(t.Context(), p, runtime.Options{})
		if kept := jsonvalue.Text(run); len(run.DeadLetters) != 2 || strings.Contains(kept, "HIDDEN") {
			t.Errorf("with %s, the run is %s", secret, kept)
		}
	}
}

// Local model servers take any key, so people give them `x` or `token`.
func TestAShortSecretLeavesAConversationWorking(t *testing.T) {
	for _, key := range []string{"a", "e", "t", "token", "content", "tool"} {
		m := newModels(t, map[string][]string{"big": {calls(`sum {"n": 2}`), says("OK")}})
		m.key = key
		run := m.run(`llm: {model: one/big, prompt: Hi, tools: [sum]}`, `tools: {sum: {call: {func: echo, with: {value: "${{ args.n }}"}}}}`)
		wantJSON(t, run, `{"failures": [], "outputs": {"answer": "OK", "meta": {"usage": {"total_tokens": 20}}}}`)
		m.wantResults("2")
	}
}
