// Package index makes what a store keeps of each run in order to find it.
//
// All the work on text is done here, so a store only compares bytes, and every
// store finds the same runs. Entries are stored: after a change to how text is
// folded or digested, the runs of earlier releases need new ones.
package index

import (
	"bytes"
	"crypto/sha256"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// These limits keep an entry small, however large the inputs are. docs/runs.md states them.
const (
	shownLength    = 60  // characters of an input
	searchedLength = 100 // characters of a text
	mostValues     = 100 // inside one list or object
)

// Entry is written once for each run. None of its fields is nil.
type Entry struct {
	ID      []byte // folded
	Texts   []byte // the thread's id, the end of the run's and the inputs' values, folded, each on a line
	Digests []byte // of each NAME=VALUE that finds the run
	Shown   []byte // the inputs as a JSON object, shortened
}

// New makes a run's entry. The inputs are JSON values, and thread may be empty.
func New(id, thread string, inputs map[string]any) Entry {
	tail := "" // the part that tells apart the ids that graphc makes
	if at := strings.LastIndex(id, "-"); at >= 0 {
		tail = id[at+1:]
	}
	lines, digests, shown := []string{fold(thread), fold(tail)}, []byte{}, map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		whole := jsonvalue.Text(inputs[name])
		digests = append(digests, digest(name, whole)...)
		for _, text := range appendTexts(nil, inputs[name]) {
			lines = append(lines, fold(text))
			if text != whole {
				digests = append(digests, digest(name, text)...)
			}
		}
		shown[name] = inputs[name]
		if start := cut(whole, shownLength); start != whole {
			shown[name] = start + "…"
		}
	}
	return Entry{ID: []byte(fold(id)), Texts: []byte(strings.Join(lines, "\n")), Digests: digests, Shown: []byte(jsonvalue.Text(shown))}
}

// appendTexts adds the text of a value, or those of the values inside it.
func appendTexts(texts []string, value any) []string {
	if len(texts) == mostValues {
		return texts
	}
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			texts = appendTexts(texts, item)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			texts = appendTexts(texts, v[key])
		}
	default:
		texts = append(texts, jsonvalue.Text(v))
	}
	return texts
}

// Search is what to look for in entries. The zero value matches all.
type Search struct {
	// Text, unless empty, must be at the start of Entry.ID or within Entry.Texts.
	Text []byte
	// Inputs has a list of digests for each input. One of each list must be within Entry.Digests.
	Inputs [][][]byte
}

// NewSearch takes text as it was typed, and inputs as NAME=VALUE.
func NewSearch(text string, inputs []string) Search {
	search := Search{Text: []byte(fold(text))}
	for _, input := range inputs {
		name, typed, _ := strings.Cut(input, "=")
		digests := [][]byte{digest(name, typed)}
		// A list or an object may be typed with spaces, and with its keys in any order.
		switch value, _ := jsonvalue.Parse([]byte(typed)); value.(type) {
		case []any, map[string]any:
			digests = append(digests, digest(name, jsonvalue.Text(value)))
		}
		search.Inputs = append(search.Inputs, digests)
	}
	return search
}

// Matches is for a store that has no query language.
func (s Search) Matches(entry Entry) bool {
	for _, digests := range s.Inputs {
		if !slices.ContainsFunc(digests, func(digest []byte) bool { return bytes.Contains(entry.Digests, digest) }) {
			return false
		}
	}
	return bytes.HasPrefix(entry.ID, s.Text) || bytes.Contains(entry.Texts, s.Text)
}

// digest lets a value of any length be found exactly. With eight bytes, no two meet by chance.
func digest(name, text string) []byte {
	// A journal has U+FFFD for each byte that is not UTF-8, and so does strings.Map.
	valid := strings.Map(func(r rune) rune { return r }, text)
	sum := sha256.Sum256([]byte(name + "=" + valid))
	return sum[:8]
}

// fold gives one line, the same for all the ways in which people type a text:
// "Straße  Nr. ７" and "STRASSE nr. 7" both become "strasse nr. 7".
func fold(text string) string {
	const slack = 4 // folding may make a text shorter, so more is folded than is kept
	text = norm.NFKC.String(cut(strings.TrimSpace(text), slack*searchedLength))
	text = strings.ReplaceAll(strings.Map(foldLetter, text), "ß", "ss")
	return cut(strings.Join(strings.Fields(text), " "), searchedLength)
}

func foldLetter(r rune) rune {
	switch r {
	case '‘', '’':
		return '\''
	case '“', '”', '„':
		return '"'
	}
	return unicode.ToLower(unicode.ToUpper(r)) // some capitals, such as Σ, have two small letters
}

// cut keeps a number of characters.
func cut(text string, length int) string {
	for at := range text {
		if length == 0 {
			return text[:at]
		}
		length--
	}
	return text
}
