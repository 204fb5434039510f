package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"

	"github.com/rogpeppe/go-internal/testscript"
)

// model serves, at $MODEL_URL, a model that calls the tool `look` and then answers.
// It refuses a request with the call `foreign`.
func model(ts *testscript.TestScript, _ bool, _ []string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		message := `"tool_calls": [{"id": "c1", "type": "function", "function": {"name": "look", "arguments": "{\"topic\": \"bees\"}"}}]`
		body, _ := io.ReadAll(r.Body)
		if bytes.Contains(body, []byte(`"foreign"`)) {
			http.Error(w, "unknown call, from "+r.Header.Get("Authorization"), http.StatusBadRequest)
			return
		}
		if bytes.Contains(body, []byte("tool_call_id")) || bytes.Contains(body, []byte("You called")) {
			message = `"content": "Bees dance.\nThey cost ${{ nothing }}."`
		}
		fmt.Fprintf(w, `{"choices": [{"message": {"role": "assistant", %s}}], "usage": {"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10}}`, message)
	}))
	ts.Defer(server.Close)
	ts.Setenv("MODEL_URL", server.URL)
}
