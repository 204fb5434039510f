package dsl

// yaml.v3 follows YAML 1.1 in ways that break good YAML 1.2 and JSON. It takes
// U+0085, U+2028 and U+2029 for line breaks, refuses some other characters that
// a JSON string may hold, knows neither `\/` nor surrogate pairs, and inside
// brackets ends a word at `?`. So before decoding, each such character (for an
// escape, its backslash) is swapped for a private-use character that the file
// does not have, and swapped back in the decoded strings. One character stands
// for one, so no column moves.

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// masks maps each stand-in to the character that it hides.
type masks map[rune]rune

const firstStandIn = 0xF0000

func mask(text string) (string, masks) {
	if before, after, ok := strings.Cut(text, "%YAML 1.2"); ok && onlyComments(before) {
		text = before + "%YAML 1.1" + after
	}
	var out strings.Builder
	var hidden masks
	var taken map[rune]bool
	standIns := map[rune]rune{}
	copied, escaped, next := 0, false, rune(firstStandIn)
	for i, char := range text {
		escaped = char == '\\' && !escaped
		inWord := char == '?' && i > 0 && !strings.Contains(" \t\r\n[{,", text[i-1:i])
		if !inWord && !confusesDecoder(char) && (!escaped || jsonEscapeLength(text[i+1:]) == 0) {
			continue
		}
		if hidden == nil {
			hidden, taken = masks{}, privateRunes(text)
		}
		if standIns[char] == 0 {
			for taken[next] {
				next++
			}
			standIns[char], hidden[next], taken[next] = next, char, true
		}
		out.WriteString(text[copied:i])
		out.WriteRune(standIns[char])
		copied = i + utf8.RuneLen(char)
	}
	if hidden == nil {
		return text, nil
	}
	return out.String() + text[copied:], hidden
}

func onlyComments(text string) bool {
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" && (line[0] != '#' || !strings.HasSuffix(line, "\n")) {
			return false
		}
	}
	return true
}

func confusesDecoder(char rune) bool {
	return char >= 0x7F && (char <= 0x9F || char == 0x2028 || char == 0x2029 || char == 0xFEFF || char == 0xFFFE || char == 0xFFFF)
}

// jsonEscapeLength is the length of what follows a backslash, if that is `/`
// or half of a surrogate pair.
func jsonEscapeLength(rest string) int {
	if strings.HasPrefix(rest, "/") {
		return 1
	}
	if len(rest) >= 5 && rest[0] == 'u' {
		if code, err := strconv.ParseUint(rest[1:5], 16, 16); err == nil && utf16.IsSurrogate(rune(code)) {
			return 5
		}
	}
	return 0
}

// privateRunes finds the possible stand-ins that the text has, or may spell with `\U`.
func privateRunes(text string) map[rune]bool {
	found := map[rune]bool{}
	for i, char := range text {
		if char == '\\' && len(text) >= i+10 && text[i+1] == 'U' {
			code, _ := strconv.ParseUint(text[i+2:i+10], 16, 21)
			char = rune(code)
		}
		if char >= firstStandIn {
			found[char] = true
		}
	}
	return found
}

// restore undoes mask in a decoded scalar.
func (m masks) restore(text string, doubleQuoted bool) string {
	if m == nil || !strings.ContainsFunc(text, func(char rune) bool { return char >= firstStandIn }) {
		return text
	}
	var out strings.Builder
	for text != "" {
		char, size := utf8.DecodeRuneInString(text)
		original, isHidden := m[char]
		switch {
		case !isHidden:
			out.WriteString(text[:size])
		case original != '\\' || !doubleQuoted:
			out.WriteRune(original)
		default:
			// A run of escapes is decoded at once, so that surrogates pair up.
			var escapes strings.Builder
			for size = 0; strings.HasPrefix(text[size:], string(char)); {
				size += utf8.RuneLen(char)
				length := jsonEscapeLength(text[size:])
				escapes.WriteString(`\` + text[size:size+length])
				size += length
			}
			var decoded string
			_ = json.Unmarshal([]byte(`"`+escapes.String()+`"`), &decoded) // only valid escapes were masked
			out.WriteString(decoded)
		}
		text = text[size:]
	}
	return out.String()
}
