package server

// What is wrong with a graph's file, as its page shows it.

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/diag"
)

const (
	maxDiagnostics = 100
	// An excerpt has at most this many characters before a mistake, of it, and after it.
	excerptPart = 80
)

type findings struct {
	errors, warnings int
	diagnostics      []diagnostic // the errors first, and at most maxDiagnostics
}

type diagnostic struct {
	Severity diag.Severity `json:"severity"`
	Code     diag.Code     `json:"code"`
	Message  string        `json:"message"`
	Help     string        `json:"help"`
	Notes    []string      `json:"notes,omitempty"`
	File     string        `json:"file"`
	Line     int           `json:"line"`
	Column   int           `json:"column"`
	// Excerpt is the line, or a part of it. Mark has the mistake's start and end in it, in code points.
	Excerpt string `json:"excerpt"`
	Mark    [2]int `json:"mark"`
}

// examine gives a file's plan, or nil if it has errors.
func examine(source Source) (*plan.Plan, findings) {
	var p *plan.Plan
	var found findings
	err := source.Err
	if source.Result != nil {
		found = findingsOf(source.Result)
		p, err = source.Result.Plan()
	}
	if p == nil && found.errors == 0 {
		found.addError(diagnostic{Code: "bad-file", Message: fmt.Sprint(err), File: source.File})
	}
	return p, found
}

func (f *findings) addError(d diagnostic) {
	d.Severity = diag.Error
	f.errors++
	f.diagnostics = slices.Insert(f.diagnostics, 0, d)
}

func findingsOf(result *compiler.Result) (found findings) {
	var errors, warnings, credentials []diag.Diagnostic
	for _, d := range result.Diagnostics {
		if d.Severity == diag.Error {
			errors = append(errors, d)
		} else {
			warnings = append(warnings, d)
		}
		if d.Code == "plain-secret" {
			credentials = append(credentials, d)
		}
	}
	found.errors, found.warnings = len(errors), len(warnings)
	all := slices.Concat(errors, warnings)
	for _, d := range all[:min(len(all), maxDiagnostics)] {
		shown := diagnostic{Severity: d.Severity, Code: d.Code, Message: d.Message, Help: d.Help, File: d.File, Line: d.Line, Column: d.Column}
		for _, related := range d.Related {
			shown.Notes = append(shown.Notes, fmt.Sprintf("%s (%s:%d:%d)", related.Message, related.File, related.Line, related.Column))
		}
		hasCredential := slices.ContainsFunc(credentials, func(c diag.Diagnostic) bool {
			return filepath.Clean(c.File) == filepath.Clean(d.File) && c.Line <= d.Line && d.Line <= max(c.Line, c.EndLine)
		})
		if source := result.Source(d.File); source != nil && !hasCredential {
			shown.Excerpt, shown.Mark = excerpt(source.Line(d.Line), d.Location)
		}
		found.diagnostics = append(found.diagnostics, shown)
	}
	return found
}

// excerpt marks a mistake of several lines on its first.
func excerpt(text string, at diag.Location) (string, [2]int) {
	line := []rune(strings.TrimRight(text, " \r\n"))
	start := min(max(at.Column-1, 0), len(line))
	end := min(start+excerptPart, len(line))
	if at.EndLine <= at.Line {
		end = min(max(at.EndColumn-1, start), end)
	}
	from, to := max(start-excerptPart, 0), min(end+excerptPart, len(line))
	if from > 0 {
		line[from] = '…'
	}
	if to < len(line) {
		line[to-1] = '…'
	}
	return string(line[from:to]), [2]int{start - from, end - from}
}

// nameTaken is the error of a file that compiles, but to a name that another graph has.
func nameTaken(source Source, holder *entry) diagnostic {
	tree := source.Result.Tree()
	at := tree.Source.Locate(tree.Name.Span)
	return diagnostic{
		Code: "duplicate-name", File: at.File, Line: at.Line, Column: at.Column,
		Message: fmt.Sprintf("%s is already served as `%s`", cmp.Or(holder.file, "another graph"), holder.name),
		Help:    "give each graph a name of its own",
	}
}
