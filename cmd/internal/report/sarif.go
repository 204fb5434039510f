package report

import (
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/dsl/diag"
)

// The part of SARIF 2.1.0 that a report uses.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		ColumnKind string        `json:"columnKind"`
		Results    []sarifResult `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version"`
		Rules   []sarifRule `json:"rules,omitempty"`
	}
	sarifRule struct {
		ID       diag.Code `json:"id"`
		Short    sarifText `json:"shortDescription"`
		Full     sarifText `json:"fullDescription"`
		Help     sarifText `json:"help"`
		Defaults struct {
			Level diag.Severity `json:"level"`
		} `json:"defaultConfiguration"`
	}
	sarifResult struct {
		RuleID    diag.Code       `json:"ruleId"`
		Level     diag.Severity   `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations"`
		Related   []sarifLocation `json:"relatedLocations,omitempty"`
		Fixes     []sarifFix      `json:"fixes,omitempty"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifLocation struct {
		ID       int `json:"id,omitempty"`
		Physical struct {
			Artifact sarifArtifact `json:"artifactLocation"`
			Region   sarifRegion   `json:"region"`
		} `json:"physicalLocation"`
		Message sarifText `json:"message,omitzero"`
	}
	sarifArtifact struct {
		URI string `json:"uri"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn"`
		EndLine     int `json:"endLine"`
		EndColumn   int `json:"endColumn"`
	}
	sarifFix struct {
		Description sarifText     `json:"description"`
		Changes     []sarifChange `json:"artifactChanges"`
	}
	sarifChange struct {
		Artifact     sarifArtifact      `json:"artifactLocation"`
		Replacements []sarifReplacement `json:"replacements"`
	}
	sarifReplacement struct {
		Deleted  sarifRegion `json:"deletedRegion"`
		Inserted sarifText   `json:"insertedContent"`
	}
)

// WriteSARIF prints a SARIF 2.1.0 log for a version of graphc and its checks.
func (r *Report) WriteSARIF(w io.Writer, version string, rules []compiler.Explanation) error {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	run.Tool.Driver = sarifDriver{Name: "graphc", Version: version}
	for _, rule := range rules {
		described := sarifRule{ID: rule.Code, Short: sarifMessage(rule.Summary), Full: sarifMessage(rule.Reason), Help: sarifMessage(rule.Reason)}
		described.Defaults.Level = rule.Severity
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, described)
	}
	for _, d := range r.diagnostics {
		run.Results = append(run.Results, sarifResultOf(d))
	}
	return terminal.WriteJSON(w, sarifLog{
		Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run},
	})
}

func sarifResultOf(d diag.Diagnostic) sarifResult {
	text := d.Message
	if d.Help != "" {
		text += "\nhelp: " + d.Help
	}
	result := sarifResult{RuleID: d.Code, Level: d.Severity, Message: sarifMessage(text), Locations: []sarifLocation{locationOf(d.Location)}}
	for i, related := range d.Related {
		location := locationOf(related.Location)
		location.ID, location.Message = i+1, sarifMessage(related.Message)
		result.Related = append(result.Related, location)
		// GitHub shows a related place only where the message links to it.
		result.Message.Text += fmt.Sprintf("\n[%s](%d)", brackets.Replace(braces.Replace(related.Message)), location.ID)
	}
	if d.Fix != nil {
		at := locationOf(d.Fix.Location).Physical
		change := sarifChange{at.Artifact, []sarifReplacement{{at.Region, sarifText{d.Fix.Text}}}}
		result.Fixes = []sarifFix{{sarifMessage(d.Fix.Title), []sarifChange{change}}}
	}
	return result
}

// SARIF writes a link as [text](target), and a placeholder as {0}.
var (
	brackets = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)
	braces   = strings.NewReplacer("{", "{{", "}", "}}")
)

// sarifMessage keeps a graph's text from becoming a link or a placeholder.
func sarifMessage(text string) sarifText {
	if strings.Contains(text, "](") {
		text = brackets.Replace(text)
	}
	return sarifText{braces.Replace(text)}
}

func locationOf(at diag.Location) (location sarifLocation) {
	uri := url.URL{Path: checkoutPath(at.File)}
	if filepath.IsAbs(uri.Path) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	location.Physical.Artifact.URI = uri.String()
	location.Physical.Region = sarifRegion{at.Line, at.Column, at.EndLine, at.EndColumn}
	return location
}
