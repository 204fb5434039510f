package diag

import (
	"math/bits"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

const (
	longestWord   = 100       // bytes; nobody types a longer name by hand
	shortList     = 64        // a list this short is always searched
	spellerBudget = 1_000_000 // comparisons
)

// Suggest returns the candidate that word is most likely a slip for. Case
// costs nothing, two swapped neighbours are one slip, and the order of the
// candidates does not matter. It looks at every candidate: to ask many times
// about one long list, use a [Speller].
func Suggest(word string, candidates []string) (string, bool) {
	if word == "" || len(word) > longestWord {
		return "", false
	}
	lower := strings.ToLower(word)
	length := utf8.RuneCountInString(lower)
	letters := letterSet(lower)
	best, allowed := "", min(max(length/3, 1), 3)
	for _, candidate := range candidates {
		if candidate == word || candidate == "" || len(candidate) > longestWord {
			continue
		}
		other := strings.ToLower(candidate)
		otherLength := utf8.RuneCountInString(other)
		if max(otherLength-length, length-otherLength) > allowed || bits.OnesCount64(letters^letterSet(other)) > 2*allowed {
			continue
		}
		slips := distance(lower, other)
		if slips > allowed || slips >= max(length, otherLength) {
			continue
		}
		if best == "" || slips < allowed || candidate < best {
			best, allowed = candidate, slips
		}
	}
	return best, best != ""
}

// letterSet is a cheap filter: one edit changes at most two of its bits.
func letterSet(word string) (set uint64) {
	for _, letter := range word {
		set |= 1 << (letter % 61)
	}
	return set
}

// distance counts edits. A swap at the first difference counts as one.
func distance(a, b string) int {
	edits := levenshtein.ComputeDistance(a, b)
	if edits < 2 {
		return edits
	}
	x, y := []rune(a), []rune(b)
	for i := 0; i+1 < min(len(x), len(y)); i++ {
		if x[i] != y[i] {
			x[i], x[i+1] = x[i+1], x[i]
			return min(edits, 1+levenshtein.ComputeDistance(string(x), b))
		}
	}
	return edits
}

// A Speller answers many questions about one list, with bounded work in all.
// Over a long list it stops suggesting after a million comparisons: the first
// hundred slips among 10,000 names get a suggestion, and the rest none.
type Speller struct {
	candidates []string
	spent      atomic.Int64
}

// NewSpeller keeps candidates, which must not change afterwards.
func NewSpeller(candidates []string) *Speller {
	return &Speller{candidates: candidates}
}

// Suggest is [Suggest] while the budget lasts.
func (s *Speller) Suggest(word string) (string, bool) {
	if n := len(s.candidates); n > shortList && s.spent.Add(int64(n)) > spellerBudget {
		return "", false
	}
	return Suggest(word, s.candidates)
}
