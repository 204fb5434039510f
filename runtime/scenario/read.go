package scenario

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/schema/jsonvalue"
)

const fileHelp = "a file of scenarios has `graph`, the path of a graph, and `tests`, a list"

// Read is [LoadIn] for a file whose text is in memory.
func Read(project *compiler.Project, path string, data []byte) *Suite {
	root, source, diagnostics := dsl.ParseData(path, data)
	s := &Suite{Diagnostics: diagnostics, sources: map[string]*dsl.Source{path: source}, text: string(data)}
	if len(diagnostics) == 0 {
		(&reader{project: project, suite: s, source: source}).file(root)
	}
	slices.SortStableFunc(s.Diagnostics, func(a, b diag.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return s
}

func (r *reader) file(root *dsl.Value) {
	top := root.Span.Sub(0, 0)
	switch {
	case root.Field("nodes") != nil:
		r.report(codeSchema, top, fileHelp, "this is a graph, not a file of scenarios")
		return
	case root.Field("graph") == nil && root.Field("tests") == nil:
		r.report(codeSchema, top, fileHelp, "this is not a file of scenarios")
		return
	}
	fields := r.keys(dsl.Field{Value: root}, "a file of scenarios", "", "graph", "inputs", "env", "thread", "started_at", "mocks", "approvals", "tests")
	for _, key := range []string{"graph", "tests"} {
		if fields[key].Value == nil && fields[""].Value == nil {
			r.report(codeSchema, top, fileHelp, "`%s` is missing", key)
		}
	}
	if !r.hasPlan && !r.compile(fields["graph"]) {
		return
	}
	r.suite.shared = r.setting(fields)
	tests := fields["tests"]
	switch {
	case tests.Value == nil:
	case tests.Value.Kind != dsl.ListValue:
		r.wrong(tests, "a list", "start each test with `- name: ...`")
	case len(tests.Value.Items) == 0:
		r.report(codeSchema, tests.Key.Span, "start each test with `- name: ...`", "`tests` is empty")
	default:
		r.tests(tests)
	}
}

func (r *reader) compile(f dsl.Field) bool {
	s := r.suite
	if s.Graph = filepath.FromSlash(r.text(f)); s.Graph == "" {
		return false
	}
	if !filepath.IsAbs(s.Graph) {
		s.Graph = filepath.Join(filepath.Dir(r.source.Name), s.Graph)
	}
	result, err := r.project.CompileFile(s.Graph)
	if err != nil {
		if cause := new(fs.PathError); errors.As(err, &cause) {
			err = cause.Err
		}
		r.report(codeSchema, f.Value.Span, "the path starts from the folder of this file", "cannot read %s: %v", s.Graph, err)
		return false
	}
	if s.plan, err = result.Plan(); err != nil {
		for _, d := range result.Diagnostics {
			if d.Severity == diag.Error {
				s.Diagnostics, s.sources[d.File] = append(s.Diagnostics, d), result.Source(d.File)
			}
		}
		return false
	}
	program, refused := sched.Load(s.plan)
	if refused != nil {
		r.report(codeSchema, f.Value.Span, "", "%s", refused.Message)
		return false
	}
	s.program, s.nodes, s.envNames = program, newCatalog(s.plan), result.EnvNames()
	s.graphFiles = result.GraphFiles()
	return true
}

func (r *reader) tests(list dsl.Field) {
	lines := map[string]int{}
	for _, f := range items(list) {
		if f.Value.Kind != dsl.MappingValue {
			r.wrong(f, "a list of mappings", "start each test with `- name: ...`")
			continue
		}
		fields := r.keys(f, "a test", "", "name", "inputs", "env", "thread", "started_at", "mocks", "approvals", "expect")
		t := &test{name: r.text(fields["name"]), line: r.line(f.Value.Span), setting: r.setting(fields), expect: r.expectation(fields["expect"])}
		switch first, taken := lines[t.name]; {
		case fields["name"].Value == nil && fields[""].Value == nil:
			r.report(codeSchema, f.Value.Span.Sub(0, 0), "say what it shows: `name: the backup answers`", "this test has no `name`")
		case taken && t.name != "":
			r.report(codeSchema, fields["name"].Value.Span, "rename one of the two", "the test on line %d has this name too", first)
		}
		lines[t.name] = t.line
		r.suite.tests = append(r.suite.tests, t)
	}
}

func (r *reader) setting(fields map[string]dsl.Field) setting {
	s := setting{inputs: map[string]any{}, env: r.env(fields["env"]), mocks: map[string]*mock{}, startedAt: r.startedAt(fields["started_at"])}
	s.thread = r.thread(fields["thread"])
	declared := namesOf(r.suite.plan.Main().Inputs)
	for _, f := range r.entries(fields["inputs"], "inputs: {name: value}") {
		if !slices.Contains(declared, f.Key.Text) {
			r.report(codeUnknownName, f.Key.Span, didYouMean(f.Key.Text, declared), "`%s` has no input `%s`", r.suite.program.Name(), f.Key.Text)
		}
		s.inputs[f.Key.Text] = f.Value.JSON()
	}
	mocks := r.entries(fields["mocks"], "mocks: {node: {result: ...}}")
	for _, f := range mocks {
		if t, ok := r.target(f.Key.Text, f.Key.Span); ok && r.mockable(t, f.Key.Span) {
			s.mocks[t.path] = r.mock(t, f)
		}
	}
	r.checkOverlaps(mocks, s.mocks)
	r.approvals(fields["approvals"], s.mocks)
	return s
}

// env reads the values of settings. As in a real environment, those of subgraphs are
// among them, and those that only an included file declares.
func (r *reader) env(section dsl.Field) map[string]string {
	declared := r.suite.envNames
	env := map[string]string{}
	for _, f := range r.entries(section, "env: {NAME: value}") {
		if !r.hasPlan && !slices.Contains(declared, f.Key.Text) { // a plan does not have all those names
			r.report(codeUnknownName, f.Key.Span, didYouMean(f.Key.Text, declared), "`%s` uses no setting `%s`", r.suite.program.Name(), f.Key.Text)
		}
		env[f.Key.Text] = r.variable(f.Value)
	}
	return env
}

// variable gives a value as a variable would hold it, so that each graph types it by its own schema.
func (r *reader) variable(v *dsl.Value) string {
	value, written := v.JSON(), r.source.TextAt(v.Span)
	switch {
	case value == nil:
		return ""
	case written != "" && strings.Trim(written, "0123456789.") == "": // 1.10 may be meant as text
		return written
	}
	return jsonvalue.Text(value)
}

func namesOf(inputs []plan.Input) []string {
	names := []string{}
	for _, input := range inputs {
		names = append(names, input.Name)
	}
	return names
}

func declaredKeys(g *plan.Graph) []string {
	names := []string{}
	for _, key := range g.State {
		names = append(names, key.Name)
	}
	return names
}

// graphNames is what an expression can read anywhere in a graph.
func graphNames(g *plan.Graph) vocabulary {
	names := vocabulary{"inputs": namesOf(g.Inputs), "state": append(declaredKeys(g), "failures", "dead_letters"), "run": {"id", "started_at"}, "error": nil}
	if len(g.Env) > 0 {
		names["env"] = namesOf(g.Env)
	}
	if g.ReadsRunDir() {
		names["run"] = append(names["run"], "dir")
	}
	return names
}

// sortedKeys is never nil, which a vocabulary would take for "any field".
func sortedKeys[T any](m map[string]T) []string {
	keys := slices.AppendSeq([]string{}, maps.Keys(m))
	slices.Sort(keys)
	return keys
}
