package compiler_test

import (
	"bytes"
	"os"
	"reflect"
	"testing"
	"testing/fstest"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
)

// Whatever the text, compiling it ends, says the same twice, and points into
// the file; and a plan that it gives can be read back.
func FuzzCompile(f *testing.F) {
	for _, e := range compiler.Explanations() {
		f.Add([]byte(e.Good))
		if e.Code != "limit" { // too slow a seed
			f.Add([]byte(e.Bad))
		}
	}
	archives(f, func(_ string, files fstest.MapFS, graphs []string) {
		for _, name := range graphs {
			f.Add(files[name].Data)
		}
	})
	everything, err := os.ReadFile("testdata/everything.graph.yaml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(everything)
	child := []byte("name: child\ninputs: {n: integer}\nstart: a\nnodes: {a: {next: end}}\noutputs: {n: '${{ inputs.n }}'}\n")
	f.Fuzz(func(t *testing.T, data []byte) {
		files := fstest.MapFS{"main.graph.yaml": {Data: data}, "parts/child.yaml": {Data: child}}
		result := compileFS(t, files)
		if again := compileFS(t, files); !reflect.DeepEqual(result.Diagnostics, again.Diagnostics) {
			t.Fatalf("first\n%sthen\n%s", describe(result.Diagnostics), describe(again.Diagnostics))
		}
		valid := true
		for _, d := range result.Diagnostics {
			valid = valid && d.Severity != "error"
			if _, known := compiler.Explain(d.Code); !known || d.Line < 1 || d.Column < 1 || d.EndLine < d.Line || result.Source(d.File) == nil {
				t.Fatalf("malformed diagnostic %+v", d)
			}
		}
		p, err := result.Plan()
		if (err == nil) != valid {
			t.Fatalf("Plan gives %v after\n%s", err, describe(result.Diagnostics))
		}
		if valid {
			if reread, err := plan.Parse(p.JSON()); err != nil || !bytes.Equal(reread.JSON(), p.JSON()) {
				t.Fatalf("the plan does not survive a reload: %v\n%s", err, p.JSON())
			}
		}
	})
}
