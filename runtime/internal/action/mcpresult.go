//go:build !js

package action

// What a tool's result is to a node, to a model, and in a failure's message.

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/graphc/graphc/schema/jsonvalue"
)

type toolResult struct {
	parts      []string // the text of each block of its content
	structured any      // nil if it has none
}

// value is a node's `result`.
func (t toolResult) value() any {
	if inner, ok := t.unwrapped(); ok {
		return inner
	}
	if t.structured != nil {
		return t.structured
	}
	return t.text()
}

// unwrapped undoes what Python's package does to a value that is no object: it sends
// {"result": value}, with the value alone as the text. An object that really has only
// that field comes with the whole of it as the text.
func (t toolResult) unwrapped() (any, bool) {
	fields, _ := t.structured.(map[string]any)
	inner, has := fields["result"]
	if !has || len(fields) > 1 || t.spells(t.structured) {
		return nil, false
	}
	return inner, true
}

// text is all that a tool's message to a model can hold. It has the structured
// content too, unless the other blocks say the same.
func (t toolResult) text() string {
	parts := t.parts
	if t.structured != nil && !t.repeatsStructured() {
		parts = append(slices.Clip(parts), jsonvalue.Text(t.structured))
	}
	return strings.Join(parts, "\n")
}

func (t toolResult) repeatsStructured() bool {
	inner, wrapped := t.unwrapped()
	if !wrapped {
		return t.spells(t.structured)
	}
	items, _ := inner.([]any) // Python gives each a block
	return t.spells(inner) || len(items) > 0 && slices.EqualFunc(t.parts, items, isTextOf)
}

func (t toolResult) spells(value any) bool {
	return slices.ContainsFunc(t.parts, func(part string) bool { return isTextOf(part, value) })
}

func isTextOf(text string, value any) bool {
	if value == any(text) {
		return true
	}
	parsed, err := jsonvalue.Parse([]byte(text))
	return err == nil && jsonvalue.Equal(parsed, value)
}

func contentText(part mcp.Content) string {
	switch part := part.(type) {
	case *mcp.TextContent:
		return part.Text
	case *mcp.ResourceLink:
		return part.URI
	case *mcp.EmbeddedResource:
		if part.Resource != nil && part.Resource.Text != "" {
			return part.Resource.Text
		}
	case *mcp.ImageContent:
		return fmt.Sprintf("[%s, left out]", part.MIMEType)
	}
	return "[content that is not text, left out]"
}

// bothEnds fits an error into a message. Some languages put the cause first, and Python puts it last.
func bothEnds(text string, secrets *Secrets) string {
	const head, tail = maxMessage * 2 / 5, maxMessage / 2
	text = strings.Join(strings.Fields(secrets.Mask(text)), " ")
	if len(text) <= maxMessage {
		return text
	}
	return strings.ToValidUTF8(text[:head]+" … "+text[len(text)-tail:], "")
}

// Python's package answers an unexpected exception with only these words and the tool's
// name. It logs the exception, and then its own, which has the same words.
const (
	pythonCrash = "Error executing tool "
	pythonChain = "The above exception was the direct cause of the following exception:"
)

// crashCause finds such an exception in what the program has logged after its first so many
// bytes. It is "" if there are several, since one of them may be another call's.
func (s *session) crashCause(tool string, after int64) string {
	const patience, step = 250 * time.Millisecond, 5 * time.Millisecond // the log comes through another pipe than the answer
	for range patience / step {
		logged := strings.ReplaceAll(s.stderr.since(after), "\r\n", "\n")
		crashes := strings.Split(logged, "UnexpectedToolError: "+pythonCrash+tool+"\n")
		if len(crashes) == 1 {
			time.Sleep(step)
			continue
		}
		end := strings.LastIndex(crashes[0], pythonChain)
		if len(crashes) > 2 || end < 0 {
			break
		}
		// The frames of a traceback are indented, and the exception after them is not.
		lines := strings.Split(strings.TrimSpace(s.secrets.Mask(crashes[0][:end])), "\n")
		first := len(lines) - 1
		for first > 0 && !strings.HasPrefix(lines[first-1], " ") {
			first--
		}
		return ": " + strings.Join(lines[first:], " ")
	}
	return ""
}

// serverLog is a program's standard error.
type serverLog struct {
	tailBuffer
	written atomic.Int64
}

func (l *serverLog) Write(p []byte) (int, error) {
	defer l.written.Add(int64(len(p)))
	return l.tailBuffer.Write(p)
}

// since gives what is still kept of the bytes after the first so many.
func (l *serverLog) since(count int64) string {
	fresh, text := l.written.Load()-count, l.text()
	return text[max(int64(len(text))-fresh, 0):]
}
