package faults_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/faults"
	"github.com/graphc/graphc/runtime/scenario"
)

type object = map[string]any

// project is a folder of graphs, of which main.yaml is the one under test.
type project struct {
	*testing.T
	dir     string
	sources string // for the message of a failed test
}

func newProject(t *testing.T) *project { return &project{T: t, dir: t.TempDir()} }

// write takes YAML as a string, or a value to write as JSON.
func (p *project) write(name string, content any) string {
	text, isText := content.(string)
	if !isText {
		data, err := json.Marshal(content)
		if err != nil {
			p.Fatal(err)
		}
		text = string(data)
	}
	path := filepath.Join(p.dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		p.Fatal(err)
	}
	if !strings.HasSuffix(name, ".test.yaml") {
		p.sources += "\n-- " + name + " --\n" + text
	}
	return path
}

func (p *project) analyze() *faults.Analysis {
	p.Helper()
	result, err := compiler.CompileFile(filepath.Join(p.dir, "main.yaml"))
	if err != nil {
		p.Fatal(err)
	}
	compiled, err := result.Plan()
	if err != nil {
		p.Fatal(err, p.sources)
	}
	return faults.Analyze(compiled)
}

func (p *project) find(a *faults.Analysis, node string) faults.Fault {
	p.Helper()
	i := slices.IndexFunc(a.Faults, func(f faults.Fault) bool { return f.Node == node })
	if i < 0 {
		p.Fatalf("%s is not listed%s", node, p.sources)
	}
	return a.Faults[i]
}

// observed is how a scenario's run ended.
type observed struct {
	status string
	output string // the output `seen` as JSON, unless the run failed
}

// run plays scenarios on the real scheduler. A scenario tells what happened
// only where it expected something else, so each expects what cannot be.
func (p *project) run(mocks object, tests []object) []observed {
	p.Helper()
	for i, test := range tests {
		test["name"] = strings.Repeat("i", i+1)
		test["expect"] = object{"status": "paused", "outputs": object{"seen": "never"}}
	}
	suite, err := scenario.Load(p.write("main.test.yaml", object{"graph": "main.yaml", "mocks": mocks, "tests": tests}))
	if err != nil || len(suite.Diagnostics) > 0 {
		p.Fatal(err, suite, p.sources)
	}
	var all []observed
	for _, result := range suite.Run() {
		if len(result.Problems) != 2 {
			p.Fatal(result.Problems, p.sources)
		}
		status, _, _ := strings.Cut(result.Problems[0].Actual, " ")
		all = append(all, observed{status, result.Problems[1].Actual})
	}
	return all
}

func call() object { return object{"call": object{"func": "f"}} }
