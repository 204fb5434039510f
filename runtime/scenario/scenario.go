// Package scenario tests a graph's paths with mocks, as `graphc test` does.
//
// A scenario runs on the real scheduler, with a virtual clock and a fixed seed.
// It touches nothing outside, needs no secret, and ends the same way every time.
package scenario

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// Suite is one file of scenarios.
type Suite struct {
	// Graph is the path of the graph under test.
	Graph string
	// Diagnostics has the errors of the file and of its graph. A suite that has
	// any runs nothing.
	Diagnostics []diag.Diagnostic

	text       string
	sources    map[string]*dsl.Source
	plan       *plan.Plan
	graphFiles []string // by the graph's index in the plan
	program    *sched.Program
	children   sync.Map // the programs of mocked subgraphs, by their graph's index
	nodes      *catalog
	envNames   []string
	shared     setting
	tests      []*test
	// relay lets this package's tests pass a mock's answer through a real executor.
	relay func(a *sched.Attempt, mocked *event.Event)
}

// setting is the world that a run meets.
type setting struct {
	inputs    map[string]any
	env       map[string]string // as the text of variables
	thread    map[string]any    // nil if it is not given
	mocks     map[string]*mock  // by path, or by [approvalKey]
	startedAt time.Time         // zero if it is not given
}

type test struct {
	name string
	line int
	setting
	expect expectation
	source *playback // stands in for the mocks while a run is being recorded; otherwise nil
}

// Result is how one scenario went. It passed if it has no problems.
type Result struct {
	Name     string
	Line     int
	Problems []Problem
	// Path has each run of a node, in the order in which they started. It is
	// kept only for a scenario that failed.
	Path []Step

	taken map[edgeID]bool
}

// Problem is an expectation that was not met, or what kept a run from its end.
type Problem struct {
	Line    int // in the file of scenarios
	Message string
	// Expected and Actual are empty where the message says it all.
	Expected, Actual string
}

// Step tells what came of one run of a node.
type Step struct{ Node, Story string }

// Load reads a file of scenarios and compiles its graph. It fails only if it
// cannot read that file.
func Load(path string) (*Suite, error) { return LoadIn(new(compiler.Project), path) }

// LoadIn is [Load] for a graph of a project.
func LoadIn(project *compiler.Project, path string) (*Suite, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, dsl.MaxFileSize+1)) // the parser refuses the extra byte
	if err != nil {
		return nil, err
	}
	return Read(project, path, data), nil
}

// Source returns the text of a file that a diagnostic names, or nil.
func (s *Suite) Source(file string) *dsl.Source { return s.sources[file] }

// Run runs the scenarios in the order of the file.
func (s *Suite) Run() []Result {
	if len(s.Diagnostics) > 0 {
		return nil
	}
	results := make([]Result, len(s.tests))
	for i, t := range s.tests {
		r := s.play(t)
		results[i] = Result{Name: t.name, Line: t.line, taken: r.trail.taken}
		if r.stuck != nil {
			results[i].Problems = []Problem{*r.stuck}
		} else {
			results[i].Problems = t.expect.check(r)
		}
		if len(results[i].Problems) > 0 {
			results[i].Path = r.trail.steps()
		}
	}
	return results
}
