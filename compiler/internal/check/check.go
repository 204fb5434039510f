// Package check finds the mistakes in a syntax tree.
//
// Each check is one value in one file, with its explanation beside it, and
// [All] lists them. They share a pass, which has the tree's names resolved, its
// expressions typed and its topology arranged. One mistake gives one message:
// a check stays silent where its finding may only follow from another mistake.
package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/internal/openapi"
	"github.com/graphc/graphc/compiler/internal/values"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

// Check is one kind of mistake.
type Check struct {
	Code     diag.Code
	Severity diag.Severity
	Summary  string
	Reason   string
	// Bad is a whole graph with this mistake and no other. Good is the same
	// graph with the mistake fixed.
	Bad, Good string

	run func(*pass) // nil for what is reported elsewhere, as by the parser
}

// All returns the checks: the errors and then the warnings, in the order that they run.
func All() []*Check {
	return []*Check{
		&syntax, &duplicateKey, &limit, &shape, &badExpression, &badFile,
		&unknownNode, &unreachableNode, &deadEnd, &missingElse, &noExit, &leakyLoop, &reducerConflict,
		&unknownName, &typeMismatch, &unsetRead, &coreGap, &stepLimit, &shellInjection, &secretLeak, &badSubgraph, &badFinally, &badCallback, &missingPrice, &brokenRule,
		&hiddenGap, &swallowedFailure, &sharedFallback, &partialMerge, &loopBreak, &tangledLoop, &stuckLoop,
		&plainText, &miswritten, &reducedTwice, &noEffect, &plainSecret, &duplicateName, &idleRule,
		&mayBeNil, &mayNotFit, &lostWrite, &shortLimit, &deadEdge, // these wait for the analysis of values
		&openAPI, &unused, &badIgnore,
	}
}

// Outside is what the checks ask of other files. An error is a whole message, and after "; " its help.
type Outside struct {
	Include Include
	// InRoot refuses the path of a file that the graph may not read. The file need not exist.
	InRoot func(path dsl.Name) error
	// Document reads an OpenAPI document.
	Document func(path dsl.Name) (*openapi.Document, error)
}

// Checked is what the checks made of a tree.
type Checked struct {
	// Found has the mistakes, besides those that the parser has found.
	Found []diag.Diagnostic
	// InUse is the tree without what it includes and does not use.
	InUse *dsl.Graph
	// Face is built on request, since only a graph that another includes needs it.
	Face func() *Interface
	// Facts is what rules are proved from. Only a graph without errors has them.
	Facts func() *values.Graph
}

// Run checks a tree.
func Run(tree *dsl.Graph, parsed []diag.Diagnostic, outside Outside) Checked {
	p := newPass(tree, parsed, outside, false)
	p.analyzeAhead()
	return p.run(func(*Check) bool { return true })
}

// RunForErrors is [Run] without the checks that only warn.
func RunForErrors(tree *dsl.Graph, parsed []diag.Diagnostic, outside Outside) Checked {
	return newPass(tree, parsed, outside, false).run(func(c *Check) bool { return c.Severity == diag.Error })
}

func (p *pass) run(wanted func(*Check) bool) Checked {
	p.checks = All()
	for _, p.check = range p.checks {
		if p.check.run != nil && wanted(p.check) {
			p.check.run(p)
		}
	}
	return Checked{p.diagnostics(), p.withoutUnreadSettings(), p.face, func() *values.Graph { return p.valueGraph(false) }}
}

// A finding is a diagnostic in the making.
type finding struct {
	diag.Diagnostic
	source *dsl.Source
}

// report records a finding of the check that is running.
func (p *pass) report(at dsl.Span, format string, args ...any) *finding {
	f := &finding{source: p.tree.Source, Diagnostic: diag.Diagnostic{
		Location: p.tree.Source.Locate(at), Severity: p.check.Severity, Code: p.check.Code, Message: fmt.Sprintf(format, args...),
	}}
	p.findings = append(p.findings, f)
	return f
}

func (f *finding) help(format string, args ...any) *finding {
	f.Help = fmt.Sprintf(format, args...)
	return f
}

func (f *finding) note(at dsl.Span, format string, args ...any) *finding {
	f.Related = append(f.Related, diag.Related{Location: f.source.Locate(at), Message: fmt.Sprintf(format, args...)})
	return f
}

// suggest offers meant in place of word, which is the last of its kind in the
// span. An empty meant leaves the finding as it is.
func (f *finding) suggest(at dsl.Span, word, meant string) *finding {
	if meant == "" {
		return f
	}
	if i := strings.LastIndex(f.source.TextAt(at), word); i >= 0 {
		f.Fix = &diag.Fix{Location: f.source.Locate(at.Sub(i, i+len(word))), Title: "change to `" + meant + "`", Text: meant}
	}
	return f.help("did you mean `%s`?", meant)
}

// narrow returns where a text first stands in a span, or else the whole span.
func (p *pass) narrow(span dsl.Span, text string) dsl.Span {
	if i := strings.Index(p.tree.Source.TextAt(span), text); i >= 0 {
		return span.Sub(i, i+len(text))
	}
	return span
}

// diagnostics drops what is silenced, and what an alias has made stand twice.
func (p *pass) diagnostics() []diag.Diagnostic {
	type place struct {
		code diag.Code
		file string
		line int
	}
	ignored := map[place]bool{}
	for _, ignore := range slices.Concat(p.tree.Ignores, p.misspeltIgnores) {
		if c := p.lookUp(ignore.Code.Text); c != nil && c.CanIgnore() {
			for line := ignore.Line; line <= max(ignore.Line, ignore.EndLine); line++ {
				ignored[place{c.Code, p.tree.Source.Locate(ignore.Code.Span).File, line}] = true
			}
		}
	}
	type identity struct {
		diag.Location
		message string
	}
	seen := map[identity]bool{}
	var list []diag.Diagnostic
	for _, f := range p.findings {
		if id := (identity{f.Location, f.Message}); !seen[id] && !ignored[place{f.Code, f.File, f.Line}] {
			seen[id], list = true, append(list, f.Diagnostic)
		}
	}
	return list
}

// CanIgnore reports whether a `# graphc:ignore` comment can silence the check.
func (c *Check) CanIgnore() bool { return c.Severity == diag.Warning || c.Code == "unset-read" }

func (p *pass) lookUp(code string) *Check {
	for _, c := range p.checks {
		if string(c.Code) == code {
			return c
		}
	}
	return nil
}

// quoted lists names in a sentence, and only the first few of many.
func quoted(names []string) string {
	const most = 6
	shown := make([]string, 0, most+1)
	for _, name := range names[:min(len(names), most)] {
		shown = append(shown, "`"+name+"`")
	}
	if len(names) > most {
		shown = append(shown, fmt.Sprintf("%d more", len(names)-most))
	}
	if last := len(shown) - 1; last > 0 {
		return strings.Join(shown[:last], ", ") + " and " + shown[last]
	}
	return strings.Join(shown, "")
}
