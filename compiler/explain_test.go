package compiler_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/graphc/graphc/compiler"
)

func TestExplanationsCompileAsTheySay(t *testing.T) {
	compile := func(t *testing.T, text string) *compiler.Result {
		return compileFS(t, fstest.MapFS{
			"main.graph.yaml":    {Data: []byte(text)},
			"crm.yaml":           {Data: []byte("openapi: 3.1.0\npaths: {'/customers/{id}': {get: {}}}\n")},
			"question.md":        {Data: []byte("Go on?")},
			"invoice.graph.yaml": {Data: []byte("name: invoice\nstart: a\nnodes: {a: {next: end}}\n")},
		})
	}
	for _, e := range compiler.Explanations() {
		t.Run(string(e.Code), func(t *testing.T) {
			bad := compile(t, e.Bad).Diagnostics
			if e.Code == "duplicate-name" || e.Code == "idle-rule" { // they take all the files, and validate's scripts test them
				if len(bad) > 0 {
					t.Errorf("the bad example alone gives\n%s", describe(bad))
				}
			} else if len(bad) != 1 || bad[0].Code != e.Code || bad[0].Severity != e.Severity {
				t.Errorf("the bad example gives\n%s", describe(bad))
			}
			if good := compile(t, e.Good).Diagnostics; len(good) > 0 {
				t.Errorf("the good example gives\n%s", describe(good))
			}
			if found, ok := compiler.Explain(e.Code); !ok || found != e {
				t.Errorf("Explain gives %+v", found)
			}
		})
	}
	if _, ok := compiler.Explain("no-such-check"); ok {
		t.Error("Explain knows a code that does not exist")
	}
}

const checksIntro = `<!-- Generated from the checks by: go test ./compiler -run TestChecksPage -update -->

# Checks

'graphc validate' reports every mistake in one run, each once. An error keeps a graph from compiling; a warning does
only with '--strict'. 'graphc explain CODE' prints an entry of this page. The [glossary](glossary.md) explains its terms.

The checks assume that any action can fail, and give any result that fits its schema. [Values](values.md) says what they
can tell of conditions and values, and what a clean graph is promised. To silence a warning,
or an 'unset-read' that you know cannot happen, put a comment on or above its line. For a line inside a block of text,
put it above the key that starts the block. Separate several codes with commas.

'''yaml
# graphc:ignore unset-read the first pass always takes the other route
'''

| Code | Kind | Meaning |
|---|---|---|
`

func TestChecksPage(t *testing.T) {
	var page strings.Builder
	page.WriteString(strings.ReplaceAll(checksIntro, "'", "`"))
	for _, e := range compiler.Explanations() {
		fmt.Fprintf(&page, "| [`%s`](#%[1]s) | %s | %s |\n", e.Code, e.Severity, e.Summary)
	}
	for _, e := range compiler.Explanations() {
		fmt.Fprintf(&page, "\n## %s\n\n%s %s\n\n```diff\n%s```\n", e.Code, e.Summary, e.Reason, change(e.Bad, e.Good))
	}
	golden(t, "../docs/checks.md", page.String())
}

// change shows a whole graph with the fewest lines removed and added that fix it.
func change(bad, good string) string {
	a, b := strings.Split(strings.TrimSuffix(bad, "\n"), "\n"), strings.Split(strings.TrimSuffix(good, "\n"), "\n")
	common := map[[2]int]int{} // the lines that a[i:] and b[j:] share
	for i := len(a) - 1; i >= 0; i-- {
		for j := len(b) - 1; j >= 0; j-- {
			common[[2]int{i, j}] = max(common[[2]int{i + 1, j}], common[[2]int{i, j + 1}])
			if a[i] == b[j] {
				common[[2]int{i, j}] = common[[2]int{i + 1, j + 1}] + 1
			}
		}
	}
	var out strings.Builder
	for i, j := 0, 0; i < len(a) || j < len(b); {
		switch {
		case i < len(a) && j < len(b) && a[i] == b[j]:
			fmt.Fprintln(&out, " "+a[i])
			i, j = i+1, j+1
		case j == len(b) || i < len(a) && common[[2]int{i + 1, j}] >= common[[2]int{i, j + 1}]:
			fmt.Fprintln(&out, "-"+a[i])
			i++
		default:
			fmt.Fprintln(&out, "+"+b[j])
			j++
		}
	}
	return out.String()
}
