// Package terminal keeps what the commands print safe and readable on a screen.
package terminal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// Screen gives w as a file if it is a terminal that can move its cursor.
func Screen(w io.Writer) (*os.File, bool) {
	file, ok := w.(*os.File)
	return file, ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// A Style is the parameters of an ANSI escape sequence.
type Style string

// The styles that the commands use.
const (
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "1;31"
	Green  Style = "32"
	Yellow Style = "1;33"
	Blue   Style = "1;34"
)

// A Painter styles text, or leaves it alone. Its zero value leaves it alone.
type Painter struct{ Colour bool }

// PainterFor paints only for a terminal, and only without NO_COLOR.
func PainterFor(w io.Writer) Painter {
	_, isScreen := Screen(w)
	return Painter{Colour: isScreen && os.Getenv("NO_COLOR") == ""}
}

// Paint gives text in a style.
func (p Painter) Paint(style Style, text string) string {
	if !p.Colour {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// Clean makes text one line that cannot steer a terminal: a character that
// would is spelt as its escape, such as \x1b.
func Clean(text string) string {
	var out strings.Builder
	for _, r := range text { // a byte that is not UTF-8 arrives as U+FFFD
		switch {
		case r == '\n':
			out.WriteString(`\n`)
		case r == '\t':
			out.WriteString(`\t`)
		case !steers(r):
			out.WriteRune(r)
		case r <= unicode.MaxASCII:
			fmt.Fprintf(&out, `\x%02x`, r)
		default:
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	return out.String()
}

// CleanLines is [Clean] for text that keeps its lines. Each line after the
// first gets indent.
func CleanLines(text, indent string) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i, line := range lines {
		lines[i] = Clean(line)
	}
	return strings.Join(lines, "\n"+indent)
}

func steers(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// WriteJSON prints a value as indented JSON. It also escapes the characters
// that JSON allows but a terminal would obey.
func WriteJSON(w io.Writer, value any) error { return writeJSON(w, "", "", value, "\n") }

// WriteJSONArray is [WriteJSON] for an array whose items come one at a time. An error ends
// the array. If there are no items, it writes nothing.
func WriteJSONArray[T any](w io.Writer, items iter.Seq2[T, error]) (err error) {
	buffered, before, end := bufio.NewWriter(w), "[\n  ", ""
	for item, failure := range items {
		if err = failure; err != nil {
			break
		}
		if err = writeJSON(buffered, before, "  ", item, ""); err != nil {
			return err
		}
		before, end = ",\n  ", "\n]\n"
	}
	_, _ = buffered.WriteString(end) // Flush has the error
	return errors.Join(buffered.Flush(), err)
}

func writeJSON(w io.Writer, before, indent string, value any, after string) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(indent, "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	var out bytes.Buffer
	out.Grow(encoded.Len())
	out.WriteString(before)
	for _, r := range strings.TrimSuffix(encoded.String(), "\n") {
		if r >= unicode.MaxASCII && steers(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	out.WriteString(after)
	_, err := out.WriteTo(w)
	return err
}

// Count gives "1 error" or "2 errors".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
