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
