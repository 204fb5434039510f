package chat

import (
	"fmt"
	"maps"
	"slices"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// An executor adds these to a request that it sends a second time.
const (
	argRetold = "retold" // true to tell earlier tool calls as text
	argDraft  = "draft"  // an answer that is to be given again, in the shape of `returns`
)

// Body is what is posted for a request.
func Body(args object, model Model) (object, error) {
	params, err := paramsOf(args)
	if err != nil {
		return nil, err
	}
	body := object{}
	format := responseFormat(args)
	if format != nil {
		body["response_format"] = format
	}
	tools := toolsOf(args)
	if asksByTool(args) {
		body["tool_choice"] = "required"
	}
	stream := args["stream"] == true
	if stream {
		body["stream_options"] = object{"include_usage": true}
	}
	// `params` can replace those, or remove them with nil, for an endpoint that lacks them.
	maps.Copy(body, params)
	maps.DeleteFunc(body, func(key string, value any) bool { return value == nil || key == "stream" })
	if stream {
		body["stream"] = true
	}
	if len(tools) > 0 {
		body["tools"] = tools
	}
	messages, err := conversation(args)
	if err != nil {
		return nil, err
	}
	body["model"], body["messages"] = model.Name, withSystemText(messages, shapeText(args, body))
	return body, nil
}

// paramsOf puts the model's `params` over the node's, and leaves out what is not for this request.
func paramsOf(args object) (object, error) {
	ofNode, ok := args["params"].(object)
	if !ok && args["params"] != nil {
		return nil, fmt.Errorf("`params` is %s, not an object", jsonvalue.Describe(args["params"]))
	}
	ofModel, _ := args[ArgModelParams].(object)
	params := object{}
	maps.Copy(params, ofNode)
	maps.Copy(params, ofModel)
	if args[argDraft] != nil {
		delete(params, "stream_options")
	}
	turns, _ := args[ArgTurns].([]any)
	switch {
	case mustAnswer(args) && !asksByTool(args): // endpoints refuse these where there are no tools
		params["tools"], params["tool_choice"], params["parallel_tool_calls"] = nil, nil, nil
	case mustAnswer(args) || slices.ContainsFunc(turns, callsTools):
		stopForcingCalls(params)
	}
	return params, nil
}

// stopForcingCalls takes back a `tool_choice` that has had its call. On every turn, it would leave a model no way to answer.
func stopForcingCalls(params object) {
	switch choice := params["tool_choice"].(type) {
	case string:
		if choice != "auto" && choice != "none" {
			delete(params, "tool_choice")
		}
	case object:
		delete(params, "tool_choice")
		if allowed, ok := choice["allowed_tools"].(object); ok {
			params["tool_choice"] = with(choice, "allowed_tools", with(allowed, "mode", "auto"))
		}
	}
}

func mustAnswer(args object) bool { return args[ArgLastTurn] == true || args[argDraft] != nil }

func offered(args object) []any {
	tools, _ := args[ArgOffered].([]any)
	return tools
}

// toolsOf offers a model that must answer none of the node's tools, since not every endpoint heeds `tool_choice: none`.
func toolsOf(args object) []any {
	var tools []any
	if !mustAnswer(args) {
		for _, value := range offered(args) {
			tool, _ := value.(object)
			function, _ := tool["function"].(object)
			parameters, _ := function["parameters"].(object)
			tools = append(tools, with(tool, "function", with(function, "parameters", inWrittenOrder(withItems(parameters)))))
		}
	}
	if asksByTool(args) {
		tools = append(tools, answerTool(args))
	}
	return tools
}

// with copies an object and sets one field.
func with(fields object, key string, value any) object {
	copied := make(object, len(fields)+1)
	maps.Copy(copied, fields)
	copied[key] = value
	return copied
}
