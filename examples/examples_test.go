package examples

import (
	"path/filepath"
	"testing"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/runtime/scenario"
)

func graphs(t *testing.T) []string {
	t.Helper()
	paths, err := filepath.Glob("*/*.graph.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatal("no graphs: ", err)
	}
	return paths
}

func TestGraphsHaveNoErrorsOrWarnings(t *testing.T) {
	for _, path := range graphs(t) {
		result, err := compiler.CompileFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, d := range result.Diagnostics {
			t.Errorf("%s:%d: %s", d.File, d.Line, d.Message)
		}
	}
}

// An example's main graph and its scenarios are named after its folder.
func TestScenariosPassAndTakeEveryEdge(t *testing.T) {
	tested := map[string]bool{}
	for _, path := range graphs(t) {
		if name := filepath.Dir(path); !tested[name] {
			tested[name] = true
			t.Run(name, func(t *testing.T) { testExample(t, filepath.Join(name, name+".test.yaml")) })
		}
	}
}

func testExample(t *testing.T, path string) {
	suite, err := scenario.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range suite.Diagnostics {
		t.Fatalf("%s:%d: %s", d.File, d.Line, d.Message)
	}
	results := suite.Run()
	for _, result := range results {
		for _, problem := range result.Problems {
			t.Errorf("%s: %+v", result.Name, problem)
		}
	}
	for _, edge := range suite.Cover(results) {
		if !edge.Taken {
			t.Errorf("no scenario goes from %s to %s", edge.From, edge.To)
		}
	}
	runs, err := suite.Faults()
	if err != nil {
		t.Fatal(err)
	}
	for _, run := range runs {
		if run.Problem != "" {
			t.Errorf("with %v failing: %s", run.Failing, run.Problem)
		}
	}
}
