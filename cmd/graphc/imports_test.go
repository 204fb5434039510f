package main

import (
	"os/exec"
	"strings"
	"testing"
)

func TestImportsRunOneWay(t *testing.T) {
	const module = "github.com/graphc/graphc/"
	// Each rule says what some packages may not import, even through others.
	// A name that ends in a slash also stands for all that is below it.
	rules := []struct{ packages, mayNotImport string }{
		{"./schema/", "./dsl/ ./compiler/ ./runtime/"},
		{"./dsl/", "./compiler/ ./runtime/"},
		{"./compiler/", "./runtime/"},
		{"./compiler/plan", "./dsl ./compiler"},
		{"./runtime/event", "./dsl/ ./compiler/ ./runtime"},
		{"./runtime", "./compiler ./runtime/server/ ./runtime/temporal/ database/sql modernc.org/ github.com/jackc/ go.temporal.io/"},
		{"./cmd/graphc", "go.temporal.io/"},
	}
	matches := func(pattern, path string) bool {
		path = strings.Replace(path, module, "./", 1)
		return path == pattern || strings.HasSuffix(pattern, "/") && strings.HasPrefix(path+"/", pattern)
	}
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "../../...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, rule := range rules {
		applied := false
		for line := range strings.Lines(string(listing)) {
			paths := strings.Fields(line)
			if !matches(rule.packages, paths[0]) {
				continue
			}
			applied = true
			for _, imported := range paths[1:] {
				for pattern := range strings.FieldsSeq(rule.mayNotImport) {
					if matches(pattern, imported) {
						t.Errorf("%s depends on %s", paths[0], imported)
					}
				}
			}
		}
		if !applied {
			t.Errorf("no package is %s", rule.packages)
		}
	}
}
