package testreport

import (
	"encoding/xml"

	"github.com/graphc/graphc/cmd/internal/terminal"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Details string `xml:",chardata"`
}

// JUnit has a suite for each file. A file that could not be run is one case
// with an error, so that CI does not show it as a pass.
func JUnit(files []*File) []byte {
	all := junitReport{junitCounts: countsOf(files...)}
	for _, f := range files {
		all.Suites = append(all.Suites, junitSuite{Name: f.Path, junitCounts: countsOf(f), Cases: f.cases()})
	}
	data, _ := xml.MarshalIndent(all, "", "  ") // text and numbers always encode
	return append(append([]byte(xml.Header), data...), '\n')
}

func countsOf(files ...*File) junitCounts {
	t := Count(files...)
	return junitCounts{Tests: t.Passed + t.Failed + t.Broken + t.Unswept, Failures: t.Failed, Errors: t.Broken + t.Unswept}
}

func (f *File) cases() (cases []junitCase) {
	broken := func(name, message, details string) junitCase {
		return junitCase{Name: name, Class: f.Path, File: f.Path, Error: &junitProblem{message, details}}
	}
	switch {
	case f.Unreadable != nil:
		return []junitCase{broken("the file", f.Unreadable.Error(), "")}
	case len(f.Suite.Diagnostics) > 0:
		return []junitCase{broken("the file", f.Suite.Diagnostics[0].Message, f.diagnostics(terminal.Painter{}))}
	}
	for _, result := range f.Results {
		c := junitCase{Name: result.Name, Class: f.Path, File: f.Path, Line: result.Line}
		if len(result.Problems) > 0 {
			c.Failure = &junitProblem{result.Problems[0].Message, f.details(result)}
		}
		cases = append(cases, c)
	}
	if problem := f.faultsProblem(); problem != "" {
		cases = append(cases, broken("--faults", problem, f.FaultsText(terminal.Painter{})))
	}
	return cases
}
