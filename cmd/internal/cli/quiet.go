package cli

import (
	"bufio"
	"io"
	"strings"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/runtime/event"
)

// LoadQuietly is [LoadPlan] for a file that is open, and prints nothing. The result is
// nil for a plan. For a graph it is there even if the graph has errors.
func LoadQuietly(project *compiler.Project, file io.Reader, name string) (*plan.Plan, *compiler.Result, error) {
	in := bufio.NewReader(file)
	if IsPlanFile(name) || startsLikePlan(in) {
		p, err := readPlan(in, name)
		return p, nil, err
	}
	data, err := readDocument(in)
	if err != nil {
		return nil, nil, err
	}
	result := project.CompileSource(name, data)
	var errs []diag.Diagnostic
	for _, d := range result.Diagnostics {
		if d.Severity == diag.Error {
			errs = append(errs, d)
		}
	}
	if errs != nil {
		return nil, result, refusal(event.InvalidGraph, name, len(errs), errs[0])
	}
	p, err := result.Plan()
	return p, result, err
}

// IsGraphFile reports whether a file of this name is among the graphs of a folder.
func IsGraphFile(name string) bool { return isNamed(name, "graph") }

// IsPlanFile reports whether a file is named as `compile` names a plan.
func IsPlanFile(name string) bool { return strings.HasSuffix(name, ".plan.json") }
