package action

import (
	"encoding/hex"
	"html"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// escaping is a way to spell a character with others. Unlike a decoder, it
// reads any text, in which escapes may stand among other things.
type escaping struct {
	lead byte
	// read gives what the escape at the start of text stands for, and its size.
	read func(text string) (plain string, size int)
}

// The sizes of what is not a whole escape.
const (
	noEscape   = 0
	unfinished = -1 // the text ends in what may become one
)

var escapings = [...]escaping{{'\\', readJSONEscape}, {'%', readPercentEscape}, {'&', readHTMLEscape}}

func readHTMLEscape(text string) (plain string, size int) {
	const longest = len("&DiacriticalGrave;") // of the names that ASCII characters have
	end := strings.IndexFunc(text[1:min(len(text), longest)], func(r rune) bool {
		return r != '#' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
	if end < 0 && len(text) < longest {
		return "", unfinished
	}
	if size = end + 2; end < 0 || text[size-1] != ';' {
		return "", noEscape
	}
	if plain = html.UnescapeString(text[:size]); utf8.RuneCountInString(plain) != 1 {
		return "", noEscape
	}
	return plain, size
}

func readPercentEscape(text string) (plain string, size int) {
	value, size := readHex(text, "%", 2)
	return string([]byte{byte(value)}), size
}

func readJSONEscape(text string) (plain string, size int) {
	const letters, meanings = `"\/bfnrt`, "\"\\/\b\f\n\r\t"
	if len(text) > 1 {
		if i := strings.IndexByte(letters, text[1]); i >= 0 {
			return meanings[i : i+1], 2
		}
	}
	char, size := readHex(text, `\u`, 4)
	if size <= 0 || !utf16.IsSurrogate(char) {
		return string(char), size
	}
	low, lowSize := readHex(text[size:], `\u`, 4)
	if lowSize == unfinished {
		return "", unfinished
	}
	if char = utf16.DecodeRune(char, low); char == utf8.RuneError {
		return "", noEscape
	}
	return string(char), size + lowSize
}

// readHex reads a prefix and then so many digits, in either case.
func readHex(text, prefix string, digits int) (value rune, size int) {
	size = len(prefix) + digits
	for i := range size {
		switch {
		case i == len(text):
			return 0, unfinished
		case i < len(prefix) && text[i] != prefix[i]:
			return 0, noEscape
		case i >= len(prefix):
			var digit [1]byte
			if _, err := hex.Decode(digit[:], []byte{'0', text[i]}); err != nil {
				return 0, noEscape
			}
			value = value<<4 | rune(digit[0])
		}
	}
	return value, size
}

// next finds the first escape from an offset on. If there is none, size is 0,
// and at is where the text ends or an unfinished escape starts.
func (e escaping) next(text string, from int) (at, size int, plain string) {
	for at = from; ; at++ {
		skipped := strings.IndexByte(text[at:], e.lead)
		if skipped < 0 {
			return len(text), 0, ""
		}
		at += skipped
		if plain, size = e.read(text[at:]); size != noEscape {
			return at, max(size, 0), plain
		}
	}
}

// undo takes one layer of escapes off, and drops an unfinished one at the end.
// The result is shorter than the text if it differs.
func (e escaping) undo(text string) string {
	at, size, plain := e.next(text, 0)
	if size == 0 {
		return text[:at]
	}
	var undone strings.Builder
	undone.Grow(len(text))
	from := 0
	for ; size > 0; at, size, plain = e.next(text, from) {
		undone.WriteString(text[from:at])
		undone.WriteString(plain)
		from = at + size
	}
	undone.WriteString(text[from:at])
	return undone.String()
}

// origins maps offsets in undo(text) to offsets in text. They must be asked for in rising order.
func (e escaping) origins(text string) func(offset int) int {
	saved := 0 // by undoing the escapes before the one at hand
	at, size, plain := e.next(text, 0)
	return func(offset int) int {
		for size > 0 && at-saved < offset {
			saved += size - len(plain)
			at, size, plain = e.next(text, at+size)
		}
		return min(offset+saved, len(text))
	}
}
