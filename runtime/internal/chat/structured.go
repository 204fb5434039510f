package chat

// How a model is asked for `returns`.
//
// `response_format` never goes with tools: vLLM and Ollama then let the model call
// none, and Groq and Gemini refuse the request. While there are tools, the schema
// stands in the system prompt. If the answer misses it, [Reshaping] asks for that
// answer again, with `response_format` and without the tools.

import (
	"slices"

	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/schema"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// The values of a model's `structured`, beside the default.
const (
	byStrictSchema = "strict"
	byTool         = "tool"
	byPrompt       = "prompt"
)

// wanted is the schema that a model is told of, or nil if any text will do.
func wanted(args object) object {
	returns, _ := args[ArgReturns].(object)
	if isFreeText(returns) {
		return nil
	}
	return withItems(asObjectSchema(returns))
}

func asksByTool(args object) bool { return args[ArgStructured] == byTool && wanted(args) != nil }

// responseFormat is nil where the request can have none.
func responseFormat(args object) object {
	shape, way := wanted(args), args[ArgStructured]
	if shape == nil || way == byTool || way == byPrompt || len(offered(args)) > 0 && args[argDraft] == nil {
		return nil
	}
	format := object{"name": "answer"}
	if way == byStrictSchema {
		var ok bool
		if shape, ok = asStrict(shape); !ok {
			return nil
		}
		format["strict"] = true
	}
	format["schema"] = inWrittenOrder(shape)
	return object{"type": "json_schema", "json_schema": format}
}

// shapeText is what the system prompt must say of the answer, given the rest of the body.
func shapeText(args, body object) string {
	shape := wanted(args)
	format, _ := body["response_format"].(object)
	switch {
	case shape == nil:
		return ""
	case asksByTool(args):
		return "Give your final answer by calling the tool `" + answerToolName(args) + "`."
	case format["type"] == "json_schema" && len(offered(args)) == 0:
		return ""
	}
	text, _ := jsonvalue.Encode(inWrittenOrder(shape)) // it came from JSON
	return "Your final answer must be one JSON object, with no other text. It must fit this JSON Schema:\n" + string(text)
}

func answerTool(args object) object {
	tool := Offer(answerToolName(args), "Gives the final answer.", wanted(args))
	function := tool["function"].(object)
	function["parameters"] = inWrittenOrder(function["parameters"])
	return tool
}

// answerToolName is one that none of the node's tools has.
func answerToolName(args object) string {
	name := "final_answer"
	isTaken := func(value any) bool {
		tool, _ := value.(object)
		function, _ := tool["function"].(object)
		return function["name"] == name
	}
	for slices.ContainsFunc(offered(args), isTaken) {
		name += "_"
	}
	return name
}

// Plain takes out of a model's turn all that shows how it was asked for `returns`.
func Plain(args, turn object) object {
	switch {
	case asksByTool(args):
		return withoutAnswerTool(turn, answerToolName(args))
	case args[ArgStructured] == byStrictSchema && wanted(args) != nil && !callsTools(turn):
		answer, err := jsonvalue.Parse([]byte(jsonvalue.Text(turn["content"])))
		if shape := wanted(args); err == nil && dropNulls(answer, shape, shape, 0) {
			return with(turn, "content", jsonvalue.Text(answer))
		}
	}
	return turn
}

// withoutAnswerTool makes text of the tool's arguments. An answer that comes with
// other calls is dropped, since the model gave it before it had their results.
func withoutAnswerTool(turn object, name string) object {
	calls, _ := turn["tool_calls"].([]any)
	asked := ToolCalls(turn)
	var others []any
	for i, call := range asked {
		if call.Name != name {
			others = append(others, calls[i])
		}
	}
	switch {
	case len(others) == len(asked):
		return turn
	case len(others) > 0:
		return with(turn, "tool_calls", others)
	}
	return object{"role": "assistant", "content": asked[0].Arguments}
}

// Reshaping is the request for an answer that misses `returns`, if the tools kept
// `response_format` out of the request that it came from. Otherwise it is nil.
func Reshaping(args, turn object) object {
	if len(offered(args)) == 0 || callsTools(turn) {
		return nil
	}
	again := with(args, argDraft, turn)
	delete(again, "stream") // Groq streams no `response_format`
	params, _ := paramsOf(args)
	if _, overruled := params["response_format"]; overruled || responseFormat(again) == nil {
		return nil
	}
	returns, _ := args[ArgReturns].(object)
	compiled, err := schema.Compile(returns)
	if err != nil || compiled.Validate(Answer(turn, returns, expression.LatestSemantics)) == nil {
		return nil
	}
	return again
}
