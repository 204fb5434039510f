package expression

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the manual's tables of functions and differences")

func TestManualListsTheFunctions(t *testing.T) {
	table := "| Function | Gives |\n|---|---|\n"
	for _, f := range Functions() {
		table += fmt.Sprintf("| `%s` | %s |\n", f.Signature, f.Summary)
	}
	wantInManual(t, "functions", table)
}

func TestManualListsTheDifferences(t *testing.T) {
	table := "| Difference | Example | Here | In expr |\n|---|---|---|---|\n"
	for _, d := range differences {
		table += fmt.Sprintf("| %s | `%s` | %s | %s |\n", d.name, d.example, d.here, d.inExpr)
	}
	wantInManual(t, "differences", table)
}

func wantInManual(t *testing.T, section, table string) {
	t.Helper()
	const page = "../../docs/expressions.md"
	open, end := "<!-- "+section+" -->\n", "<!-- /"+section+" -->"
	data, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(data), open)
	_, after, _ := strings.Cut(rest, end)
	want := before + open + table + end + after
	if *update {
		if err := os.WriteFile(page, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(data) != want {
		t.Errorf("%s is out of date: run this test with -update", page)
	}
}
