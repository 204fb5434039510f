package main

// A stand-in for an OpenAI-compatible endpoint, with two models that can only count.

import (
	"encoding/json"
	"errors"
	"fmt"
)

const (
	chatPath   = "/v1/chat/completions"
	largeModel = "large"
	cheapModel = "cheap"
)

// readChat gives the model that a request asks for, and its last message.
func readChat(body []byte) (model string, prompt []byte, err error) {
	var request struct {
		Model    string
		Messages []struct{ Content string }
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return "", nil, err
	}
	if len(request.Messages) == 0 {
		return "", nil, errors.New("there are no messages")
	}
	return request.Model, []byte(request.Messages[len(request.Messages)-1].Content), nil
}

// complete answers a prompt that holds a report's sections as JSON.
func complete(model string, prompt []byte) (string, error) {
	var sections map[string]json.RawMessage
	if err := json.Unmarshal(prompt, &sections); err != nil {
		return "", err
	}
	const completion = `{"choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": "A summary of %d sources, by the %s model."}}]}`
	return fmt.Sprintf(completion, len(sections), model), nil
}
