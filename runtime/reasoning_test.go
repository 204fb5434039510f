package runtime_test

import (
	"strings"
	"testing"

	"github.com/graphc/graphc/schema/jsonvalue"
)

func TestReasoningGoesBackOnlyToItsModel(t *testing.T) {
	const thought = `{"role": "assistant", "reasoning_content": "Let me see",
		"reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "Let me see", "signature": "S"}, {"type": "reasoning.encrypted", "data": "D"}],
		"tool_calls": [{"id": "a", "function": {"name": "echo"}}, {"id": "b", "function": {"name": "echo"}, "extra_content": {"signature": "G"}}]}`
	for name, reply := range map[string]string{
		"whole": `{"choices": [{"message": ` + thought + `}]}`,
		"streamed": stream(
			`{"reasoning_content": "Let me", "reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "Let me", "signature": ""}]}`,
			`{"reasoning_content": " see", "reasoning_details": [{"type": "reasoning.text", "index": 0, "text": " see"}]}`,
			`{"reasoning_content": null, "reasoning_details": [{"type": "reasoning.text", "index": 0, "signature": "S"}, {"type": "reasoning.encrypted", "data": "D"}]}`,
			`{"tool_calls": [{"index": 0, "id": "a", "function": {"name": "echo"}}, {"index": 1, "id": "b"}]}`,
			`{"tool_calls": [{"index": 1, "function": {"name": "echo"}}]}`,
			`{"tool_calls": [{"extra_content": {"signature": "G"}}]}`),
	} {
		t.Run(name, func(t *testing.T) {
			m := newModels(t, map[string][]string{
				"big": {reply, "404"}, "small": {completion(object{"content": "Done", "reasoning_content": "So"}, "stop")},
			})
			run := m.run(`llm: {model: one/big, fallback_models: [two/small], prompt: Hi, tools: [echo]}`, "tools: {echo: {call: {func: echo}}}")
			m.wantAsked("big", "big", "small")
			wantJSON(t, m.requests[1], `{"messages": [{"role": "user"}, `+thought+`, {"role": "tool"}, {"role": "tool"}]}`)
			wantJSON(t, m.requests[2], `{"messages": [{"role": "user"}, {"tool_calls": [{"id": "c00000001"}, {"id": "c00000002"}]}, {"tool_call_id": "c00000001"}, {"tool_call_id": "c00000002"}]}`)
			if sent := jsonvalue.Text(m.requests[2]); strings.Contains(sent, "reasoning") || strings.Contains(sent, "extra_content") {
				t.Errorf("the fallback model was sent another's reasoning: %s", sent)
			}
			wantJSON(t, run.Outputs, `{"answer": "Done"}`)
		})
	}
}
