package chat

import (
	"strings"
	"unicode"
)

// A server that does not part a model's thoughts from its answer leaves them at the start, between these.
const (
	thoughtsStart = "<think>"
	thoughtsEnd   = "</think>"
)

// WithoutThoughts gives the answer in a model's text. It is empty if the thoughts never end.
func WithoutThoughts(text string) string {
	// Some chat templates write the first tag themselves, so that the text has only the second.
	thoughts, _, found := strings.Cut("\n"+text, "\n"+thoughtsEnd+"\n")
	if found && !strings.Contains(thoughts, thoughtsStart) {
		text = thoughtsStart + text
	}
	return new(ThoughtFilter).Pass(text, true)
}

// ThoughtFilter keeps the thoughts out of a text that comes in pieces.
type ThoughtFilter struct {
	stage thoughtStage
	blank strings.Builder // the white space before anything else
	held  string          // what may be the start of a tag
}

type thoughtStage uint8

const (
	beforeThoughts thoughtStage = iota
	inThoughts
	afterThoughts
	inAnswer
)

// Pass takes the next piece, and gives what is now known to be part of the answer.
func (f *ThoughtFilter) Pass(piece string, last bool) string {
	text := f.held + piece
	f.held = ""
	if f.stage == beforeThoughts {
		start := strings.TrimLeftFunc(text, unicode.IsSpace)
		f.blank.WriteString(text[:len(text)-len(start)])
		switch {
		case strings.HasPrefix(start, thoughtsStart):
			f.stage = inThoughts
		case strings.HasPrefix(thoughtsStart, start) && !last:
			f.held = start
			return ""
		default:
			f.stage, text = inAnswer, f.blank.String()+start
		}
	}
	if f.stage == inThoughts {
		_, answer, ended := strings.Cut(text, thoughtsEnd)
		if !ended {
			f.held = text[max(0, len(text)-len(thoughtsEnd)):]
			return ""
		}
		f.stage, text = afterThoughts, answer
	}
	if f.stage == afterThoughts {
		if text = strings.TrimLeftFunc(text, unicode.IsSpace); text != "" {
			f.stage = inAnswer
		}
	}
	return text
}
