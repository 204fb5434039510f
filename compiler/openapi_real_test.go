package compiler_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/internal/openapi"
	"github.com/graphc/graphc/schema"
)

// npmPackage gives the folder of a package of real documents.
func npmPackage(t testing.TB, name string) string {
	t.Helper()
	installed := os.Getenv("GRAPHC_OPENAPI_DIR")
	if installed == "" {
		const reason = "GRAPHC_OPENAPI_DIR does not name a folder where npm has installed @octokit/openapi and @readme/oas-examples (see .ci/run)"
		if os.Getenv("GRAPHC_REQUIRE_TOOLS") == "1" {
			t.Fatal(reason)
		}
		t.Skip(reason)
	}
	return filepath.Join(installed, "node_modules", name)
}

// gitHubGraph gives a graph, and a path for it beside GitHub's document.
func gitHubGraph(t testing.TB) (name, text string) {
	t.Helper()
	data, err := os.ReadFile("testdata/github.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(npmPackage(t, "@octokit/openapi"), "generated", "triage.graph.yaml"), string(data)
}

func TestGitHub(t *testing.T) {
	name, text := gitHubGraph(t)
	var project compiler.Project
	result := project.CompileSource(name, []byte(text))
	if len(result.Diagnostics) > 0 {
		t.Fatal(describe(result.Diagnostics))
	}
	p, err := result.Plan()
	if err != nil {
		t.Fatal(err)
	}
	if data, err := json.MarshalIndent(p, "", "  "); err != nil || len(data) > 100_000 {
		t.Errorf("the plan has %d bytes, and the error is %v", len(data), err)
	}
	for _, c := range []struct{ right, wrong, want string }{
		{"/search/issues", "/search/isues", "did you mean `/search/issues`?"},
		{"/releases/latest", "/releases/latset", "did you mean `/repos/{owner}/{repo}/releases/latest`?"},
		{"}}/labels", "}}/lables", "did you mean `/repos/{owner}/{repo}/issues/{issue_number}/labels`?"},
		{"method: POST", "method: PUT", "does not take PUT"},
		{"per_page:", "perpage:", "did you mean `per_page`?"},
		{"per_page: 100", "per_page: all", "takes an integer"},
		{"state: open", "state: opne", "did you mean `open`?"},
		{"{q: ", "{advanced_search: ", "needs the query parameter `q`"},
		{"{labels: [triage]}", "{lables: [triage]}", "did you mean `labels`?"},
		{"title: Triage", "type: Triage", "needs the field `title`"},
		{`["${{ inputs.owner }}"]`, "${{ inputs.owner }}", "is a string, not an array"},
		{"result.default_branch", "result.default_brnch", "did you mean `default_branch`?"},
		{"result.tag_name", "result.tagname", "did you mean `tag_name`?"},
		{"result.object.sha", "result.object", "does not fit `commit`"},
		{".title)", ".titel)", "did you mean `title`?"},
		{"item.number", "item.numbr", "did you mean `number`?"},
		{"result.html_url", "result.body", "may be nil"},
	} {
		found := project.CompileSource(name, []byte(strings.Replace(text, c.right, c.wrong, 1))).Diagnostics
		if got := describe(found); len(found) != 1 || found[0].Code != "openapi" || !strings.Contains(got, c.want) {
			t.Errorf("with %q, want %q, got\n%s", c.wrong, c.want, got)
		}
	}
}

func BenchmarkGitHub(b *testing.B) {
	name, text := gitHubGraph(b)
	for b.Loop() {
		if found := compiler.CompileSource(name, []byte(text)).Diagnostics; len(found) > 0 {
			b.Fatal(describe(found))
		}
	}
}

// Each document loads. Each of its operations is found by its own path, and each schema is one that a run can check.
func TestRealDocuments(t *testing.T) {
	examples := os.DirFS(npmPackage(t, "@readme/oas-examples"))
	count := 0
	err := fs.WalkDir(examples, ".", func(name string, _ fs.DirEntry, err error) error {
		if version, _, _ := strings.Cut(name, "/"); err == nil && (path.Ext(name) == ".json" || path.Ext(name) == ".yaml") && strings.Contains(" 2.0 3.0 3.1 ", " "+version+" ") {
			count++
			t.Run(name, func(t *testing.T) { checkRealDocument(t, examples, name) })
		}
		return err
	})
	if t.Log(count, "documents"); err != nil || count < 100 {
		t.Errorf("found %d documents, and the error is %v", count, err)
	}
}

func checkRealDocument(t *testing.T, files fs.FS, name string) {
	t.Helper()
	document, err := openapi.Read(path.Base(name), func(relative string) ([]byte, error) {
		return fs.ReadFile(files, path.Join(path.Dir(name), relative))
	})
	if err != nil {
		t.Fatal(err)
	}
	compiles := func(what string, s *openapi.Schema) {
		if _, err := schema.Compile(s.JSON(true)); err != nil {
			t.Errorf("%s: %v", what, err)
		}
	}
	for _, component := range document.Components() {
		s, err := document.Component(component)
		if err != nil {
			t.Fatal(err)
		}
		compiles(component, s)
	}
	parameter := regexp.MustCompile(`\{[^}]*\}`)
	for _, p := range document.Paths {
		for _, op := range p.Operations {
			route := document.Route(op.Method, openapi.Hole, parameter.ReplaceAllString(p.Template, openapi.Hole))
			if route.Path != p && !route.Uncertain {
				t.Errorf("%s leads to %+v", op, route)
			}
			for status, content := range op.Details().Replies {
				for _, media := range content {
					compiles(fmt.Sprint(op, " ", status), media.Schema)
				}
			}
		}
	}
}
