package diag

import (
	"fmt"
	"slices"
	"testing"
)

func TestSuggest(t *testing.T) {
	names := []string{"review", "revise", "end", "a", "max_attempts", "größe", "node1", "node2"}
	for range 2 {
		for word, want := range map[string]string{
			"rveiew": "review", "REVIEW": "review", "edn": "end", "maxAttempts": "max_attempts", "gröse": "größe",
			"node3": "node1", "A": "a", "b": "", "publish": "", "": "",
		} {
			if got, ok := Suggest(word, names); got != want || ok != (want != "") {
				t.Errorf("Suggest(%q) = %q, %v; want %q", word, got, ok, want)
			}
		}
		slices.Reverse(names)
	}
}

func TestSpellerBoundsItsWork(t *testing.T) {
	names := make([]string, 10_000)
	for i := range names {
		names[i] = fmt.Sprint("node_", i)
	}
	speller, answered := NewSpeller(names), 0
	for i := range names {
		if got, ok := speller.Suggest(fmt.Sprint("ndoe_", i)); ok {
			if answered++; got != names[i] {
				t.Errorf("got %s, want %s", got, names[i])
			}
		}
	}
	if want := spellerBudget / len(names); answered != want {
		t.Errorf("answered %d times, want %d", answered, want)
	}
}
