package expression

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the manual's table of functions")

func TestManualListsTheFunctions(t *testing.T) {
	const page, open, end = "../../docs/expressions.md", "<!-- functions -->\n", "<!-- /functions -->"
	data, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(data), open)
	_, after, _ := strings.Cut(rest, end)
	table := "| Function | Gives |\n|---|---|\n"
	for _, f := range Functions() {
		table += fmt.Sprintf("| `%s` | %s |\n", f.Signature, f.Summary)
	}
	want := before + open + table + end + after
	if *update {
		if err := os.WriteFile(page, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(data) != want {
		t.Errorf("%s is out of date: run this test with -update", page)
	}
}
