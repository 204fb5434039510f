package dsl

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func seedTexts(t testing.TB) []string {
	texts := slices.Sorted(maps.Values(readFiles(t, "*/*.yaml")))
	for _, file := range unreadableFiles(t) {
		texts = append(texts, file.text)
	}
	return append(texts, "nodes: {a: {if: \"\\x41\\/\\ud83d\\ude00 \\\n +\", set: {b: &b !!str '${{ ''c'' }}'}}} # graphc:ignore a,b c")
}

// checkParse holds for any input at all.
func checkParse(t *testing.T, data []byte) {
	defer func() {
		if cause := recover(); cause != nil {
			t.Logf("%q", data)
			panic(cause)
		}
	}()
	graph, diagnostics := Parse("fuzz", data)
	broken := graph.Broken || graph.Start.Broken || slices.ContainsFunc(graph.Nodes, func(node *Node) bool {
		return node.Broken || node.Next != nil && node.Next.Broken || node.Action != nil && usable(node.Action.Args) == nil
	})
	if broken && len(diagnostics) == 0 {
		t.Errorf("%q is broken, and nothing says why", data)
	}
	for _, d := range diagnostics {
		if d.Line < 1 || d.Column < 1 || d.Message == "" || d.Help == "" || strings.ContainsAny(d.Message+d.Help, "\x1b\r\n") {
			t.Errorf("%q: %+v", data, d)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range seedTexts(f) {
		f.Add([]byte(text))
	}
	f.Fuzz(checkParse)
}

// Bytes changed at random seldom stay YAML. Putting YAML's own tokens into a
// few lines of a graph reaches the walker far more often.
func TestSplicedTokens(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	texts := seedTexts(t)
	tokens := strings.Split("!|! |!!str |&a |*a|<<: |? |: |- |, |[|]|{|}|{}|\"|'|\\|\\/|\\ud83d| #| # graphc:ignore |\n|\r|\t|    |>\n     |${{|}}|é|\u2028|---|null|?|<<", "|")
	tokens = append(tokens, "|\n      ", "|+")
	for range 10_000 {
		lines := strings.SplitAfter(texts[random.IntN(len(texts))], "\n")
		if len(lines) < 10 && random.IntN(4) > 0 {
			continue
		}
		from := random.IntN(len(lines))
		text := strings.Join(lines[from:min(from+1+random.IntN(8), len(lines))], "")
		for range random.IntN(4) {
			at := random.IntN(len(text) + 1)
			if colon := strings.Index(text[at:], ": "); colon >= 0 && random.IntN(2) == 0 {
				at += colon + 2
			}
			text = text[:at] + tokens[random.IntN(len(tokens))] + text[min(at+random.IntN(2)*random.IntN(20), len(text)):]
		}
		header := []string{"", "start: a\nnodes:\n", "start: a\nnodes:\n  a:\n", "start: a\nnodes:\n  a:\n   set:\n", "start: a\nstate:\n"}[random.IntN(5)]
		checkParse(t, []byte("x-a: &a {next: a}\n"[:random.IntN(2)*18]+header+text))
	}
}
