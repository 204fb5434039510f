package story

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/graphc/graphc/runtime/event"
)

// Note tells a person of something that happened to a visit, apart from its
// attempts. Its words may differ between releases.
type Note struct {
	Text string
	// Value and Until are shown after the text, each in the reader's own way.
	// Value points to a JSON value, which may be null.
	Value *any
	Until time.Time
	// State is Failed, FellBack or DeadLettered for trouble, Waiting for a wait or
	// a question, and otherwise empty.
	State State
}

// NoteOn returns nil for an event that is not worth a note.
func NoteOn(e *event.Event) *Note {
	if note := handlingOf(e.Type).note; note != nil {
		return note(e)
	}
	return nil
}

func failureNote(e *event.Event) *Note {
	return &Note{State: Failed, Text: fmt.Sprintf("Failed: %s: %s", e.Failure.Code, e.Failure.Message)}
}

func fallbackNote(e *event.Event) *Note {
	return &Note{State: FellBack, Text: "Fell back to " + strings.Join(e.Next, ", ") + "."}
}

func deadLetterNote(e *event.Event) *Note {
	return &Note{State: DeadLettered, Text: "Left a dead letter for " + e.Failure.Source + "."}
}

func reuseNote(*event.Event) *Note {
	return &Note{Text: "Its recorded outcome was reused."}
}

func waitNote(e *event.Event) *Note {
	return &Note{State: Waiting, Text: "Began a wait until", Until: e.Until}
}

func questionNote(e *event.Event) *Note {
	if e.Interrupt.Approval {
		return &Note{State: Waiting, Text: callName(e) + " needed approval:", Value: new(e.Interrupt.Data)}
	}
	return &Note{State: Waiting, Text: "Asked: " + e.Interrupt.Message}
}

func answerNote(e *event.Event) *Note {
	if e.Interrupt.Approval {
		return verdictNote(e)
	}
	return &Note{Text: "Was answered:", Value: new(e.Result)}
}

func finishNote(e *event.Event) *Note {
	text := "Went on to "
	if e.Skipped {
		text = "Was skipped, and went on to "
	}
	text += cmp.Or(strings.Join(e.Next, ", "), "end")
	if len(e.Writes) == 0 {
		return &Note{Text: text + "."}
	}
	return &Note{Text: text + ", writing:", Value: new(any(e.Writes))}
}
