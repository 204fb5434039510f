//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graphc/graphc/runtime/internal/chattest"
)

// example gives the command that runs one against a scripted model. The site serves its tools.
func (s *site) example(name string, script func(r *chattest.Request, last chattest.Message) chattest.Intent) []string {
	model := chattest.Named("OpenAI").Serve(s.T, func(r *chattest.Request) chattest.Intent { return script(r, r.Messages[len(r.Messages)-1]) })
	s.whenCalled(forward(model.URL))
	return []string{"run", must(filepath.Abs(filepath.Join("../../../examples", name, name+".graph.yaml"))), "-i", "api=" + s.api}
}

func forward(model string) func(http.ResponseWriter, *http.Request) bool {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(model)))
	return func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != "/v1/chat/completions" {
			return false
		}
		proxy.ServeHTTP(w, r)
		return true
	}
}

func calling(tool string, arguments ...string) (intent chattest.Intent) {
	for _, text := range arguments {
		intent.Calls = append(intent.Calls, chattest.Function{Name: tool, Arguments: text})
	}
	return intent
}

func (s *site) wantShown(id string, texts ...string) {
	s.Helper()
	p := s.start("show", id)
	_ = p.Wait() // what it prints is checked
	for _, text := range texts {
		if !strings.Contains(strings.Join(strings.Fields(p.stdout.String()), " "), text) {
			s.Errorf("`show` lacks %q:\n%s%s", text, &p.stdout, &p.stderr)
		}
	}
	s.Log(&p.stdout)
}

func TestTheResearchSupervisor(t *testing.T) {
	s := newSite(t)
	command := s.example("research-supervisor", func(r *chattest.Request, last chattest.Message) chattest.Intent {
		switch {
		case last.Role == "tool":
			return chattest.Intent{Text: fmt.Sprint("I read ", last.Content)}
		case r.Tools[0].Function.Name == "research":
			return calling("research", `{"topic": "wind"}`, `{"topic": "solar"}`)
		}
		return calling("search", `{"query": "prices"}`)
	})
	run := s.start(append(command, "--id", "r", "-i", "question=Which is cheaper?")...).ends("completed")
	if want := `I read {"failed":false,"findings":"I read /search","topic":"solar"}`; run.Outputs["report"] != want || run.Usage["local/small"].Requests != 4 {
		t.Errorf("the run gave %v, and used %v", run.Outputs, run.Usage)
	}
	s.wantShown("r", "tool research 2 calls", "supervise/research/investigate 2 runs")
}

func TestTheSupportChat(t *testing.T) {
	s := newSite(t)
	command := s.example("support-chat", func(r *chattest.Request, last chattest.Message) chattest.Intent {
		switch {
		case len(r.Tools) == 2:
			return calling("to_billing", "{}")
		case last.Role == "user" || last.Content == "Done.":
			return calling("refund", `{"number": "204815", "amount": 80}`)
		}
		return chattest.Intent{Text: fmt.Sprint(last.Content)}
	})
	const refunds = "/customers/c-81/refunds"
	say := func(id, text string) {
		p := s.start(append(command, "--id", id, "-i", "customer=c-81", "-i", "text="+text)...)
		if p.ends("paused"); !strings.Contains(p.stderr.String(), `"amount":80`) {
			t.Errorf("the question does not show the call: %s", &p.stderr)
		}
	}
	say("first", "It is broken.")
	s.wantShown("first", "tool to_billing 1 call", "tool refund 1 unanswered")
	run := s.start("resume", "first", "--answer", `{"approved": false, "note": "Ask for a photo."}`).ends("completed")
	if reply, _ := run.Outputs["reply"].(string); !strings.Contains(reply, "Ask for a photo.") || len(s.called(refunds)) > 0 {
		t.Errorf("after a refusal the reply is %q, and the calls are %v", reply, s.calls)
	}
	s.wantShown("first", "tool refund 1 refused")

	say("second", "Here is a photo.")
	run = s.start("resume", "second", "--answer", "true").ends("completed")
	if run.Outputs["reply"] != refunds || len(s.called(refunds)) != 1 || run.Usage["local/small"].Requests != 0 {
		t.Errorf("the second turn gave %v, and used %v", run.Outputs, run.Usage)
	}
}
