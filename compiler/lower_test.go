package compiler_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
)

func cleanPlan(t *testing.T, path string) *plan.Plan {
	t.Helper()
	result, err := compiler.CompileFile(path)
	if err != nil {
		t.Fatal(err)
	}
	p, err := result.Plan()
	if err != nil || len(result.Diagnostics) > 0 {
		t.Fatal(err, describe(result.Diagnostics))
	}
	return p
}

func TestGoldenPlans(t *testing.T) {
	for _, name := range []string{"due-diligence", "everything"} {
		p := cleanPlan(t, "testdata/"+name+".graph.yaml")
		golden(t, "testdata/"+name+".plan.json", string(p.JSON()))
		if want, _ := filepath.Abs("testdata"); p.Dir != want {
			t.Errorf("Dir is %q", p.Dir)
		}
		reread, err := plan.Parse(p.JSON())
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(p.Graphs, reread.Graphs); diff != "" {
			t.Errorf("%s changes in a reload:\n%s", name, diff)
		}
	}
}

func TestHashIgnoresLayout(t *testing.T) {
	hash := func(text string) string {
		p, err := compiler.CompileSource("a.graph.yaml", []byte(text)).Plan()
		if err != nil {
			t.Fatal(err)
		}
		return p.Hash()
	}
	plain := hash("name: a\nstart: b\nnodes: {b: {wait: 1s, next: end}}\n")
	if hash("# A comment.\r\nstart: [b]\r\nname: 'a'\r\nnodes:\r\n  b:\r\n    next: end\r\n    wait: 1s\r\n") != plain {
		t.Error("layout changes the hash")
	}
	if hash("name: a\nstart: b\nnodes: {b: {wait: 2s, next: end}}\n") == plain {
		t.Error("content does not change the hash")
	}
}

func TestDamagedPlansAreRefused(t *testing.T) {
	p := cleanPlan(t, "testdata/everything.graph.yaml")
	sound := string(p.JSON())
	compact := strings.Join(strings.Fields(sound), " ")
	for _, c := range []struct{ from, to, want string }{
		{fmt.Sprintf(`"format": %d`, p.Format), `"format": 0`, "not a plan"},
		{`"graphs": [`, `"graphs": [null,`, "is null"},
		{`"to": [ "plan" ]`, `"to": [ "plam" ]`, "no node"},
		{`"to": [ "end" ]`, `"to": []`, "no target"},
		{`"to": [ "end" ]`, `"to": [ "dead_letter" ]`, "only in a fallback"},
		{`"waits_for": [ 0 ]`, `"waits_for": [ 99 ]`, "levels do not follow"},
		{`"graph": 1`, `"graph": 0`, "not a later graph"},
		{`"graph": 1`, `"graph": 7`, "not a later graph"},
		{`"kind": "http"`, `"kind": "ftp"`, "action"},
		{`"reducer": "append"`, `"reducer": "sum"`, "starting value"},
		{`"max_attempts": 4`, `"max_attempts": 0`, "retry"},
		{`"concurrency": 8`, `"concurrency": 0`, "concurrency"},
		{`"name": "answer"`, `"name": "other"`, "no state key"},
		{`"name": "think"`, `"name": "plan"`, "stands twice"},
	} {
		_, err := plan.Parse([]byte(strings.Replace(compact, c.from, c.to, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: want %q, got %v", c.to, c.want, err)
		}
	}
	for _, text := range []string{"", "null", "[]", "{}", sound[:len(sound)/2], sound + "{}"} {
		if _, err := plan.Parse([]byte(text)); err == nil {
			t.Errorf("accepted %.20q", text)
		}
	}
	if _, err := plan.Parse(fmt.Appendf(nil, `{"graphs": "elsewhere", "format": %d}`, plan.Format+1)); !errors.Is(err, plan.ErrNewerFormat) {
		t.Errorf("a newer format gives %v", err)
	}
}

func TestUnreadableFileIsAGoError(t *testing.T) {
	if _, err := compiler.CompileFile("testdata/absent.graph.yaml"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
	if _, err := compiler.CompileFS(os.DirFS("."), "testdata"); err == nil {
		t.Error("a folder gives no error")
	}
}

// Each graph includes the next twice, so compiling a file for each use would never end.
func TestSubgraphsAreCompiledOnceAndNestWithinALimit(t *testing.T) {
	tower := func(depth int) *compiler.Result {
		files, name := fstest.MapFS{}, "main.graph.yaml"
		for i := range depth {
			node := fmt.Sprintf("{graph: {file: g%d.yaml}, next: end}", i)
			files[name] = &fstest.MapFile{Data: []byte("name: g\nstart: [a, b]\nnodes: {a: &n " + node + ", b: *n}\n")}
			name = fmt.Sprintf("g%d.yaml", i)
		}
		files[name] = &fstest.MapFile{Data: []byte("name: g\nstart: a\nnodes: {a: {next: end}}\n")}
		return compileFS(t, files)
	}
	if p, err := tower(32).Plan(); err != nil || len(p.Graphs) != 33 {
		t.Errorf("32 deep: %v", err)
	}
	if found := tower(33).Diagnostics; len(found) != 1 || found[0].Code != "limit" {
		t.Errorf("33 deep: %s", describe(found))
	}
}

func TestAGraphCannotIncludeItselfThroughALink(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink(".", filepath.Join(dir, "again")); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	path, text := filepath.Join(dir, "a.graph.yaml"), "name: a\nstart: a\nnodes: {a: {graph: {file: again/a.graph.yaml}, next: end}}\n"
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if found := compiler.CompileSource(path, []byte(text)).Diagnostics; len(found) != 1 || found[0].Code != "bad-subgraph" {
		t.Error(describe(found))
	}
}
