//go:build js && wasm

package main

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	"github.com/graphc/graphc/cmd/internal/faults"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/cmd/internal/testreport"
	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/diagram"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/runtime/scenario"
)

// project is for work that needs only plans. It is new each time, since it remembers shared files.
func (f *folder) project() *compiler.Project {
	return &compiler.Project{FS: f.snapshot(), SkipWarnings: true}
}

type describeParams struct {
	File    string
	TopDown bool
}

type description struct {
	Name     string   `json:"name"`
	DOT      string   `json:"dot"`
	Faults   string   `json:"faults"` // in Markdown
	Secrets  []string `json:"secrets"`
	Settings []string `json:"settings"`
}

// describe gives nil for a graph with errors, which the language server reports.
func (f *folder) describe(ctx context.Context, params describeParams) (*description, error) {
	result, err := f.project().CompileFile(params.File)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(result.Diagnostics, func(d diag.Diagnostic) bool { return d.Severity == diag.Error }) {
		return nil, nil
	}
	p, err := result.Plan()
	if err != nil {
		return nil, err
	}
	dot, err := diagram.Draw(ctx, p, "dot", diagram.Options{TopDown: params.TopDown})
	if err != nil {
		return nil, err
	}
	d := &description{Name: p.Main().Name, DOT: string(dot), Faults: string(faults.Analyze(p).Markdown()), Secrets: []string{}, Settings: []string{}}
	for _, g := range p.Graphs {
		d.Secrets = append(d.Secrets, g.Secrets...)
		for _, setting := range g.Env {
			d.Settings = append(d.Settings, setting.Name)
		}
	}
	return d, nil
}

func readSuite(project *compiler.Project, name string) (*scenario.Suite, error) {
	data, err := fs.ReadFile(project.FS, name)
	if err != nil {
		return nil, err
	}
	return scenario.Read(project, name, data), nil
}

type suiteSummary struct {
	File  string   `json:"file"`
	Graph string   `json:"graph"` // its file
	Names []string `json:"names"`
	// Diagnostics leaves out those of the graph.
	Diagnostics []diag.Diagnostic `json:"diagnostics"`
}

// listScenarios reads the files of scenarios, and runs none.
func (f *folder) listScenarios(context.Context, struct{}) ([]suiteSummary, error) {
	project, summaries := f.project(), []suiteSummary{}
	for _, name := range f.named("test") {
		suite, err := readSuite(project, name)
		if err != nil {
			return nil, err
		}
		summary := suiteSummary{File: name, Graph: suite.Graph, Names: []string{}, Diagnostics: []diag.Diagnostic{}}
		for _, s := range suite.Scenarios() {
			summary.Names = append(summary.Names, s.Name)
		}
		for _, d := range suite.Diagnostics {
			if d.File == name {
				summary.Diagnostics = append(summary.Diagnostics, d)
			}
		}
		summaries = append(summaries, summary)
	}
	return summaries, nil
}

type testParams struct {
	Sweep bool // as `graphc test --faults`
}

type testResults struct {
	Report string `json:"report"` // with a terminal's colours
	Tally  string `json:"tally"`
	OK     bool   `json:"ok"`
}

func (f *folder) test(_ context.Context, params testParams) (testResults, error) {
	project, paint := f.project(), terminal.Painter{Colour: true}
	var files []*testreport.File
	var report strings.Builder
	for _, name := range f.named("test") {
		suite, err := readSuite(project, name)
		if err != nil {
			return testResults{}, err
		}
		tested := &testreport.File{Path: name, Suite: suite, Results: suite.Run()}
		report.WriteString(tested.Text(paint))
		if params.Sweep && len(suite.Diagnostics) == 0 {
			tested.Faults, tested.FaultsError = suite.Faults()
			report.WriteString(tested.FaultsText(paint))
		}
		files = append(files, tested)
	}
	if len(files) == 0 {
		return testResults{Report: "Add a file whose name ends in .test.yaml.", Tally: "There are no scenarios."}, nil
	}
	tally := testreport.Count(files...)
	return testResults{Report: report.String(), Tally: tally.String(), OK: tally.OK()}, nil
}
