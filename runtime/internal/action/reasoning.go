package action

import (
	"strings"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// streamedReasoning puts a model's thoughts together as they would be without a stream.
type streamedReasoning struct {
	text    strings.Builder
	hasText bool // even an empty one is wanted back
	details []*streamedDetail
}

// streamedDetail is a block of `reasoning_details`. Its words come a few to a chunk.
type streamedDetail struct {
	fields   map[string]any
	wordsKey string // empty if the block comes whole
	words    strings.Builder
}

// add returns how many bytes it kept.
func (r *streamedReasoning) add(delta message) (size int) {
	if text, ok := delta.Reasoning.(string); ok {
		r.text.WriteString(text)
		r.hasText, size = true, len(text)
	}
	pieces, _ := delta.ReasoningDetails.([]any)
	for _, piece := range pieces {
		if fields, ok := piece.(map[string]any); ok {
			r.detailFor(fields).add(fields)
			size += len(jsonvalue.Text(fields))
		}
	}
	return size
}

func (r *streamedReasoning) detailFor(piece map[string]any) *streamedDetail {
	detail := &streamedDetail{fields: map[string]any{}}
	switch piece["type"] {
	case "reasoning.text":
		detail.wordsKey = "text"
	case "reasoning.summary":
		detail.wordsKey = "summary"
	}
	if n := len(r.details); n > 0 && detail.wordsKey != "" {
		if last := r.details[n-1]; last.wordsKey == detail.wordsKey && jsonvalue.Text(last.fields["index"]) == jsonvalue.Text(piece["index"]) {
			return last
		}
	}
	r.details = append(r.details, detail)
	return detail
}

func (d *streamedDetail) add(piece map[string]any) {
	for key, value := range piece {
		if words, ok := value.(string); ok && key == d.wordsKey {
			d.words.WriteString(words)
			d.fields[key] = d.words.String()
		} else if value != nil && value != "" {
			d.fields[key] = value
		}
	}
}

func (r *streamedReasoning) putIn(said *message) {
	if r.hasText {
		said.Reasoning = r.text.String()
	}
	var details []any
	for _, detail := range r.details {
		details = append(details, detail.fields)
		said.ReasoningDetails = details
	}
}
