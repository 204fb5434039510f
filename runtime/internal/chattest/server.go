package chattest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

type object = map[string]any

// Request is what a stand-in reads of a body.
type Request struct {
	Messages []Message `json:"messages"`
	Tools    []Tool    `json:"tools"`
	Format   struct {
		Type   string `json:"type"`
		Schema struct {
			Strict bool   `json:"strict"`
			Schema object `json:"schema"`
		} `json:"json_schema"`
	} `json:"response_format"`
	ToolChoice    any    `json:"tool_choice"`
	ParallelCalls *bool  `json:"parallel_tool_calls"`
	Stream        bool   `json:"stream"`
	StreamOptions object `json:"stream_options"`
}

// Message is one of a request, or a reply.
type Message struct {
	Role      string  `json:"role"`
	Content   any     `json:"content"`
	Calls     []Call  `json:"tool_calls,omitempty"`
	CallID    string  `json:"tool_call_id,omitempty"`
	Reasoning *string `json:"reasoning_content,omitempty"`
}

// Call is a model's call of a tool.
type Call struct {
	Index    int      `json:"index"`
	ID       string   `json:"id"`
	Function Function `json:"function"`
	Extra    object   `json:"extra_content,omitempty"`
}

// Function is a tool's name, with the arguments of a call or the parameters of an offer.
type Function struct {
	Name       string `json:"name"`
	Arguments  string `json:"arguments"`
	Parameters object `json:"parameters,omitempty"`
}

// Tool is offered to a model.
type Tool struct {
	Function Function `json:"function"`
}

// Intent is what a model would say, if the request let it.
type Intent struct {
	Text  string
	Calls []Function
	// Shaped says that Text is JSON, which the model writes only if it has been given a schema.
	Shaped bool
}

// Server is a running stand-in.
type Server struct {
	URL string

	endpoint Endpoint
	intend   func(*Request) Intent

	mu       sync.Mutex
	calls    int
	refusals []string
}

// Serve starts the stand-in. It answers a GET with a PDF, so that it can also hold attachments.
func (e Endpoint) Serve(t testing.TB, intend func(*Request) Intent) *Server {
	s := &Server{endpoint: e, intend: intend}
	server := httptest.NewServer(http.HandlerFunc(s.handle))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Refusals gives the reason for each request that was refused.
func (s *Server) Refusals() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refusals)
}

func (s *Server) handle(w http.ResponseWriter, httpRequest *http.Request) {
	if httpRequest.Method == http.MethodGet {
		_, _ = fmt.Fprint(w, "%PDF-1.4")
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	r := new(Request)
	if err := json.NewDecoder(httpRequest.Body).Decode(r); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	for _, refuses := range slices.Concat(commonRules, s.endpoint.rules) {
		if why := refuses(r); why != "" {
			s.refusals = append(s.refusals, why)
			http.Error(w, encode(object{"error": object{"message": why}}), http.StatusBadRequest)
			return
		}
	}
	message := s.reply(r)
	usage := object{"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10}
	if !r.Stream {
		_, _ = fmt.Fprint(w, encode(object{"choices": []any{object{"message": message, "finish_reason": "stop"}}, "usage": usage}))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for piece := range slices.Chunk([]rune(message.Content.(string)), 3) {
		_, _ = fmt.Fprintf(w, "data: %s\n\n", encode(object{"choices": []any{object{"delta": object{"content": string(piece)}}}}))
	}
	message.Content = nil
	_, _ = fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", encode(object{"choices": []any{object{"delta": message, "finish_reason": "stop"}}, "usage": usage}))
}

func encode(value any) string {
	text, _ := json.Marshal(value) // it has only JSON's types
	return string(text)
}

// reply is as much of the intent as the request allows.
func (s *Server) reply(r *Request) Message {
	e, intent := s.endpoint, s.intend(r)
	canCall := len(r.Tools) > 0 && (!e.formatHidesTools || r.Format.Type == "")
	mustCall := canCall && !e.ignoresToolChoice && r.ToolChoice != nil && r.ToolChoice != "auto" && r.ToolChoice != "none"
	knowsShape := r.Format.Type == "json_schema" || strings.Contains(encode(r.Messages), `\"type\":\"object\"`)
	switch {
	case len(intent.Calls) > 0 && !canCall:
		intent = Intent{Text: "I could call no tool."}
	case len(intent.Calls) > 0:
	case canCall && intent.Shaped && r.Tools[len(r.Tools)-1].Function.Name == "final_answer":
		intent = Intent{Calls: []Function{{Name: "final_answer", Arguments: intent.Text}}}
	case mustCall:
		intent = Intent{Calls: []Function{{Name: r.Tools[0].Function.Name, Arguments: "{}"}}}
	case intent.Shaped && !knowsShape:
		intent = Intent{Text: "I was given no schema."}
	}
	if e.thinksAloud && r.Format.Type == "" {
		intent.Text = "<think>\nA draft: ```json\n{}\n```\n</think>\n\n" + intent.Text
	}
	message := Message{Role: "assistant", Content: intent.Text}
	for i, function := range intent.Calls {
		s.calls++
		message.Calls = append(message.Calls, Call{Index: i, ID: fmt.Sprintf(e.idFormat, s.calls), Function: function})
	}
	if len(message.Calls) > 0 && e.sign != nil {
		e.sign(&message)
	}
	return message
}
