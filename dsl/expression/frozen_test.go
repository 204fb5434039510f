package expression

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// Stored runs depend on all that is frozen here, which the first release gave.
// If a change of ours or an upgrade of expr fails these tests, keep the old
// result under the old semantics. Never change it in the files.

func evalUnder(semantics Semantics, text string, scope Scope) (any, error) {
	e, err := Parse(text)
	if err != nil {
		return nil, err
	}
	return e.Under(semantics).Eval(scope)
}

func treeOf(text string) string {
	e, err := Parse(text)
	if err != nil {
		return "refused"
	}
	return e.Canonical()
}

// frozenResult leaves out an error's message, which may get better.
func frozenResult(semantics Semantics, text string, scope Scope) string {
	value, err := evalUnder(semantics, text, scope)
	if err != nil {
		return "fails"
	}
	data, _ := jsonvalue.Encode(value) // a JSON value always encodes
	return string(data)
}

func frozenLines(t *testing.T, name string) []string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(data)), "\n")
}

// A line has, between tabs, a text, its tree, and its result under semantics 1,
// 2 and so on. The last result also holds for all later versions.
func TestFrozenExpressions(t *testing.T) {
	scope := testScope(t)
	for _, line := range frozenLines(t, "frozen.tsv") {
		columns := strings.Split(line, "\t")
		text, tree, results := columns[0], columns[1], columns[2:]
		if got := treeOf(text); got != tree {
			t.Errorf("%s is read as %s, and was read as %s", text, got, tree)
		}
		for semantics := Semantics1; semantics <= LatestSemantics; semantics++ {
			want := results[min(int(semantics), len(results))-1]
			if got := frozenResult(semantics, text, scope); got != want {
				t.Errorf("under semantics %d, %s gives %s, and gave %s", semantics, text, got, want)
			}
		}
	}
}

func digestOf(texts []string, describe func(text string) string) string {
	digest := sha256.New()
	for _, text := range texts {
		fmt.Fprintf(digest, "%q %q\n", text, describe(text))
	}
	return fmt.Sprintf("%x", digest.Sum(nil)[:16])
}

// A line has a corpus, its size, and digests of its trees and of its results under semantics 1.
func TestFrozenCorpora(t *testing.T) {
	module, scope := exprModule(t), mapScope(fromJSON(t, corpusScope).(map[string]any))
	frozen := frozenLines(t, "corpora.tsv")
	for i, c := range corpora {
		texts := c.expressions(t, module)
		results := digestOf(texts, func(text string) string { return frozenResult(Semantics1, text, scope) })
		if got := fmt.Sprintf("%s\t%d\t%s\t%s", c.file, len(texts), digestOf(texts, treeOf), results); got != frozen[i] {
			t.Errorf("got  %s\nwant %s", got, frozen[i])
		}
	}
}
