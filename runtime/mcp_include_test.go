package runtime_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/runtime"
)

func TestGraphsInTwoFoldersShareAnIncludedServer(t *testing.T) {
	const graph = "name: a\ninclude: [%s]\nstate: {got: any}\nstart: one\nnodes:\n  one: {" + addOne + ` set: {got: "${{ result }}"}, next: end}`
	dir := t.TempDir()
	for name, text := range map[string]string{
		".git/HEAD":         "", // files may be included from up to here
		"platform/start.sh": `exec "$1" serve-mcp`,
		"platform/all.yaml": fmt.Sprintf("tools:\n  it: {mcp: {command: [sh, start.sh, %q], shared: true}}\n  idle: {mcp: {command: [idle]}}", os.Args[0]),
		"a.graph.yaml":      fmt.Sprintf(graph, "platform/all.yaml"),
		"team/b.graph.yaml": fmt.Sprintf(graph, "../platform/all.yaml"),
	} {
		fatalIf(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		fatalIf(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	engine := closingEngine(t)
	for i, name := range []string{"a.graph.yaml", "team/b.graph.yaml"} {
		result, err := compiler.CompileFile(filepath.Join(dir, name))
		fatalIf(t, err)
		p, err := result.Plan()
		if err != nil || len(result.Diagnostics) > 0 || len(p.Main().Tools) != 1 || !p.StartsPrograms() {
			t.Fatalf("%s: %v %v", name, err, result.Diagnostics)
		}
		run, _ := engine.Run(t.Context(), p, runtime.Options{})
		wantJSON(t, run, fmt.Sprintf(`{"outputs": {"got": "total %d"}}`, i+1))
	}
}
