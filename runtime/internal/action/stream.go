package action

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/chat"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// streamed puts the chunks of an answer together.
type streamed struct {
	whole         completion
	finishReason  string
	text, refusal strings.Builder
	reasoning     streamedReasoning
	calls         []*streamedCall
	byIndex       map[int]*streamedCall
	index, size   int
}

type streamedCall struct {
	toolCall
	arguments strings.Builder
}

// isFollowedBy reports whether a piece with the same index starts another call.
// Endpoints differ: one index for all calls, no ids, an id or the name on every piece.
func (c *streamedCall) isFollowedBy(piece toolCall) bool {
	switch name := piece.Function.Name; {
	case name == "" || c.Function.Name == "":
		return false
	case piece.ID != "" || name != c.Function.Name:
		return piece.ID != c.ID || name != c.Function.Name
	}
	before := strings.TrimSpace(c.arguments.String())
	return strings.HasPrefix(jsonvalue.Text(piece.Function.Arguments), "{") && strings.HasSuffix(before, "}") && json.Valid([]byte(before))
}

// readStream reads server-sent chunks, and shows the text as it comes. Last says that no more will.
func readStream(body io.Reader, show func(text string, last bool)) (*completion, error) {
	s := &streamed{byIndex: map[int]*streamedCall{}}
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, MaxPayload)
	done, inError := false, false
	for !done && s.whole.Error == nil && lines.Scan() {
		name, data, _ := bytes.Cut(lines.Bytes(), []byte(":"))
		field, data := string(name), bytes.TrimSpace(data)
		inError = inError || field == "event" && string(data) == "error"
		if field == "error" || inError && field == "data" { // llama.cpp has a field of that name
			s.whole.Error = errorReport(data)
			break
		}
		if done = field == "data" && string(data) == "[DONE]"; done || field != "data" || len(data) == 0 {
			continue
		}
		chunk, err := parseCompletion(data)
		if err != nil {
			if !lines.Scan() { // the last line, which a lost connection leaves unfinished
				break
			}
			return nil, err
		}
		if show(s.add(chunk), false); s.size > MaxPayload {
			return nil, errTooLarge
		}
	}
	switch {
	case errors.Is(lines.Err(), bufio.ErrTooLong):
		return nil, errTooLarge
	case !done && s.finishReason == "" && s.whole.Error == nil:
		return nil, cutOff{errors.Join(errors.New("the stream ended before the answer did"), lines.Err())}
	}
	show("", true)
	said := message{Content: content(s.text.String()), Refusal: s.refusal.String()}
	s.reasoning.putIn(&said)
	for _, call := range s.calls {
		call.Function.Arguments = call.arguments.String()
		said.ToolCalls = append(said.ToolCalls, call.toolCall)
	}
	s.whole.Choices = []choice{{Message: said, FinishReason: s.finishReason}}
	return &s.whole, nil
}

// add returns the chunk's text.
func (s *streamed) add(chunk *completion) string {
	if s.whole.Error = chunk.Error; chunk.Usage != nil {
		s.whole.Usage = chunk.Usage
	}
	if len(chunk.Choices) == 0 || chunk.Choices[0].Index != 0 {
		return ""
	}
	delta := chunk.Choices[0].Delta
	if reason := chunk.Choices[0].FinishReason; reason != "" {
		s.finishReason = reason
	}
	s.text.WriteString(string(delta.Content))
	s.refusal.WriteString(delta.Refusal)
	s.size += len(delta.Content) + len(delta.Refusal) + s.reasoning.add(delta)
	for _, piece := range delta.ToolCalls {
		if piece.Index != nil { // a piece without one belongs to the latest call
			s.index = *piece.Index
		}
		call := s.byIndex[s.index]
		if call == nil || call.isFollowedBy(piece) {
			call = &streamedCall{toolCall: piece}
			s.byIndex[s.index], s.calls = call, append(s.calls, call)
			s.size += 64 + len(piece.ID) + len(piece.Function.Name)
		}
		if call.Function.Name == "" {
			call.Function.Name = piece.Function.Name
			s.size += len(piece.Function.Name)
		}
		if piece.Extra != nil {
			call.Extra = piece.Extra
			s.size += len(jsonvalue.Text(piece.Extra))
		}
		if piece.Function.Arguments != nil {
			written, _ := call.arguments.WriteString(jsonvalue.Text(piece.Function.Arguments)) // it cannot fail
			s.size += written
		}
	}
	return string(delta.Content)
}

// tokenShower makes live events of an answer's text.
func (r *request) tokenShower() func(text string, last bool) {
	held := ""
	var thoughts chat.ThoughtFilter
	return func(text string, last bool) {
		if r.run.Live == nil {
			return
		}
		text, held = r.run.Secrets.maskPiece(held+thoughts.Pass(text, last), last)
		if text != "" {
			r.run.Live(event.Event{
				Type: event.Token, At: time.Now().UTC(), Node: r.Node, Visit: r.Visit, Index: r.Index,
				AttemptID: r.ID, Attempt: r.Number, Label: r.Label, Result: text,
			})
		}
	}
}
