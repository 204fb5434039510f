package chat

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/graphc/graphc/schema/jsonvalue"
)

const (
	answerNow   = "No more tools can be called. Give your answer now, with what you have."
	answerAgain = "Give that answer again, as JSON that fits the schema."
)

// conversation is the `messages` of a request.
func conversation(args object) ([]any, error) {
	messages, err := opening(args)
	if err != nil {
		return nil, err
	}
	instructions, _ := args[ArgInstructions].(string)
	messages = slices.Concat(withSystemText(messages, instructions), turnsOf(args))
	// Some endpoints refuse earlier calls in a request without tools, or a user's message after their results.
	if mustAnswer(args) || args[argRetold] == true {
		messages = retell(messages)
	}
	if draft := args[argDraft]; draft != nil {
		return append(messages, draft, object{"role": "user", "content": answerAgain}), nil
	}
	if args[ArgLastTurn] == true {
		messages = appendJoined(messages, object{"role": "user", "content": answerNow})
	}
	return messages, nil
}

// opening is what the node's own arguments say.
func opening(args object) ([]any, error) {
	given, err := givenMessages(args)
	if err != nil {
		return nil, err
	}
	var messages []any
	if system := args["system"]; system != nil {
		messages = append(messages, object{"role": "system", "content": jsonvalue.Text(system)})
	}
	before := len(messages)
	called := map[string]bool{}
	for _, message := range given {
		for _, call := range ToolCalls(message) {
			called[call.ID] = true
		}
		// `keep` may have trimmed a result's call away, and endpoints refuse it then.
		if id, _ := message["tool_call_id"].(string); message["role"] != "tool" || called[id] {
			messages = append(messages, message)
		}
	}
	if prompt := args["prompt"]; prompt != nil {
		messages = append(messages, object{"role": "user", "content": jsonvalue.Text(prompt)})
	}
	if len(messages) == before {
		return nil, errors.New("there is no prompt or message to send")
	}
	return attach(messages, args)
}

// givenMessages is the argument `messages`, with each item that is an array spliced in.
func givenMessages(args object) ([]object, error) {
	items, err := list(args, "messages")
	var messages []object
	for i, item := range items {
		switch item := item.(type) {
		case object:
			messages = append(messages, item)
		case []any:
			for j, value := range item {
				message, ok := value.(object)
				if !ok {
					return nil, fmt.Errorf("`messages[%d][%d]` is %s, not an object", i, j, jsonvalue.Describe(value))
				}
				messages = append(messages, message)
			}
		default:
			return nil, fmt.Errorf("`messages[%d]` is %s, not an object", i, jsonvalue.Describe(item))
		}
	}
	return messages, err
}

// withSystemText adds to the first system message, since many chat templates refuse a second one.
func withSystemText(messages []any, text string) []any {
	if text = strings.TrimSpace(text); text == "" {
		return messages
	}
	if len(messages) == 0 || roleOf(messages[0]) != "system" && roleOf(messages[0]) != "developer" {
		return slices.Concat([]any{object{"role": "system", "content": text}}, messages)
	}
	first, _ := messages[0].(object)
	return slices.Concat([]any{with(first, "content", joinContent(first["content"], text))}, messages[1:])
}

// appendJoined joins a message to the last one if that has its role, since many chat templates want the roles to alternate.
func appendJoined(messages []any, message object) []any {
	if n := len(messages); n > 0 {
		if last, _ := messages[n-1].(object); last["role"] == jsonvalue.Text(message["role"]) {
			messages[n-1] = with(last, "content", joinContent(last["content"], message["content"]))
			return messages
		}
	}
	return append(messages, message)
}

func joinContent(first, second any) any {
	a, firstIsText := first.(string)
	b, secondIsText := second.(string)
	if firstIsText && secondIsText {
		return a + "\n\n" + b
	}
	return slices.Concat(partsOf(first), partsOf(second))
}

// partsOf gives a message's content in its long form.
func partsOf(content any) []any {
	if text, ok := content.(string); ok {
		return []any{object{"type": "text", "text": text}}
	}
	parts, _ := content.([]any)
	return parts
}
