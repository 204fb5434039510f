package compiler_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/dsl/diag"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s differs; -update rewrites it (-want +got):\n%s", path, diff)
	}
}

func compileFS(t testing.TB, files fstest.MapFS) *compiler.Result {
	t.Helper()
	result, err := compiler.CompileFS(files, "main.graph.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func describe(diagnostics []diag.Diagnostic) string {
	var out strings.Builder
	for _, d := range diagnostics {
		fmt.Fprintf(&out, "%s:%d:%d: %s[%s]: %s\n", d.File, d.Line, d.Column, d.Severity, d.Code, d.Message)
		for _, related := range d.Related {
			fmt.Fprintf(&out, "  note: %s (%d:%d)\n", related.Message, related.Line, related.Column)
		}
		fmt.Fprintf(&out, "  help: %s\n", d.Help)
		if d.Fix != nil {
			fmt.Fprintf(&out, "  fix: %d:%d-%d %q\n", d.Fix.Line, d.Fix.Column, d.Fix.EndColumn, d.Fix.Text)
		}
	}
	return out.String()
}

// archives calls visit for each archive of test graphs. A file that is not
// named *.graph.yaml is only there to be included.
func archives(t testing.TB, visit func(name string, files fstest.MapFS, graphs []string)) {
	t.Helper()
	paths, _ := filepath.Glob("testdata/checks/*.txtar")
	if len(paths) == 0 {
		t.Fatal("no test graphs")
	}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files := fstest.MapFS{}
		var graphs []string
		for _, file := range archive.Files {
			if files[file.Name] = (&fstest.MapFile{Data: file.Data}); strings.HasSuffix(file.Name, ".graph.yaml") {
				graphs = append(graphs, file.Name)
			}
		}
		visit(strings.TrimSuffix(filepath.Base(path), ".txtar"), files, graphs)
	}
}

// Each `# want CODE...` marks the line of a diagnostic, and there are no others.
// The golden file holds their wording.
func TestMarkedGraphs(t *testing.T) {
	mark := regexp.MustCompile(`# want ([a-z -]+)$`)
	var messages strings.Builder
	archives(t, func(archive string, files fstest.MapFS, graphs []string) {
		for _, name := range graphs {
			result, err := compiler.CompileFS(files, name)
			if err != nil {
				t.Fatal(err)
			}
			messages.WriteString(describe(result.Diagnostics))
			t.Run(archive+"/"+name, func(t *testing.T) {
				var want, got []string
				for file, content := range files {
					for i, line := range strings.Split(string(content.Data), "\n") {
						if found := mark.FindStringSubmatch(line); found != nil && result.Source(file) != nil {
							for code := range strings.FieldsSeq(found[1]) {
								want = append(want, fmt.Sprintf("%s:%d %s", file, i+1, code))
							}
						}
					}
				}
				failed := false
				for _, d := range result.Diagnostics {
					got, failed = append(got, fmt.Sprintf("%s:%d %s", d.File, d.Line, d.Code)), failed || d.Severity == diag.Error
					if _, known := compiler.Explain(d.Code); !known || d.Help == "" || d.Related == nil {
						t.Errorf("incomplete diagnostic: %+v", d)
					}
				}
				slices.Sort(want)
				slices.Sort(got)
				if !slices.Equal(want, got) {
					t.Errorf("want %q, got\n%s", want, describe(result.Diagnostics))
				}
				if _, err := result.Plan(); (err != nil) != failed {
					t.Errorf("Plan gives the error %v", err)
				}
			})
		}
	})
	golden(t, "testdata/messages.txt", messages.String())
}
