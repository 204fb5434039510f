package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/report"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/runtime/event"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// maxPlanSize is above the largest graph's plan, which spells out all defaults.
const maxPlanSize = 512 << 20

// open gives a file or standard input, and its name in messages.
func open(cmd *cobra.Command, path string) (io.ReadCloser, string, error) {
	if path == Stdin {
		return io.NopCloser(cmd.InOrStdin()), "<stdin>", nil
	}
	file, err := os.Open(path)
	return file, path, err
}

// readDocument stops one byte past the parser's limit, so that an endless file
// gets the parser's refusal.
func readDocument(r io.Reader) ([]byte, error) {
	return io.ReadAll(io.LimitReader(r, dsl.MaxFileSize+1))
}

// ReadFile reads a YAML or JSON file, or standard input, and gives its name in messages.
func ReadFile(cmd *cobra.Command, path string) (data []byte, name string, err error) {
	file, name, err := open(cmd, path)
	if err != nil {
		return nil, name, err
	}
	defer file.Close()
	data, err = readDocument(file)
	return data, name, err
}

// LoadPlan reads a plan, or compiles a graph and prints its diagnostics on
// standard error. If the file was read but gives no plan, the error is an
// [event.Error].
func LoadPlan(cmd *cobra.Command, path string) (*plan.Plan, error) {
	p, _, err := load(cmd, path)
	return p, err
}

// load gives no result for a plan's file.
func load(cmd *cobra.Command, path string) (*plan.Plan, *compiler.Result, error) {
	file, name, err := open(cmd, path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	in := bufio.NewReader(file)
	if strings.HasSuffix(name, ".plan.json") || startsLikePlan(in) {
		p, err := readPlan(in, name)
		return p, nil, err
	}
	data, err := readDocument(in)
	if err != nil {
		return nil, nil, err
	}
	result := Project(cmd).CompileSource(name, data)
	errorCount, err := PrintDiagnostics(cmd, result)
	if err != nil {
		return nil, nil, err
	}
	for _, d := range result.Diagnostics {
		if d.Severity == diag.Error {
			return nil, nil, refusal(event.InvalidGraph, name, errorCount, d)
		}
	}
	p, err := result.Plan()
	return p, result, err
}

// PrintDiagnostics writes on standard error.
func PrintDiagnostics(cmd *cobra.Command, result *compiler.Result) (errorCount int, _ error) {
	var found report.Report
	addResult(&found, result)
	return found.Errors, found.WriteText(cmd.ErrOrStderr(), terminal.PainterFor(cmd.ErrOrStderr()))
}

// LoadPlanOrExit is [LoadPlan] for a command that starts no run.
func LoadPlanOrExit(cmd *cobra.Command, path string) (*plan.Plan, error) {
	p, _, err := LoadResultOrExit(cmd, path)
	return p, err
}

// LoadResultOrExit is [LoadPlanOrExit] with the compiler's result, which a plan's file does not have.
func LoadResultOrExit(cmd *cobra.Command, path string) (*plan.Plan, *compiler.Result, error) {
	p, result, err := load(cmd, path)
	if refused := new(event.Error); errors.As(err, &refused) {
		PrintError(cmd, errors.New(refused.Message))
		return nil, nil, ExitFailed
	}
	return p, result, err
}

// refusal sums up a file's errors for a reader who sees only the run's JSON.
func refusal(code event.Code, name string, count int, first diag.Diagnostic) *event.Error {
	which := ""
	if count > 1 {
		which = " the first"
	}
	return &event.Error{Code: code, Message: fmt.Sprintf("%s has %s,%s at %s:%d:%d: %s",
		name, terminal.Count(count, "error"), which, first.File, first.Line, first.Column, first.Message)}
}

// startsLikePlan looks for the first key of every plan, which no graph may have.
func startsLikePlan(in *bufio.Reader) bool {
	start, _ := in.Peek(64) // an error shows again when the file is read
	tokens := json.NewDecoder(bytes.NewReader(start))
	brace, _ := tokens.Token()
	key, _ := tokens.Token()
	return brace == json.Delim('{') && key == "format"
}

func readPlan(in io.Reader, name string) (*plan.Plan, error) {
	data, err := io.ReadAll(io.LimitReader(in, maxPlanSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxPlanSize {
		return nil, &event.Error{Code: event.InvalidGraph, Message: fmt.Sprintf("%s: a plan is at most %d MiB", name, maxPlanSize>>20)}
	}
	p, err := plan.Parse(data)
	if err != nil {
		code := event.InvalidGraph
		if errors.Is(err, plan.ErrNewerFormat) {
			code = event.SchemaVersion
		}
		return nil, &event.Error{Code: code, Message: fmt.Sprintf("%s: %v", name, err), Err: err}
	}
	p.Dir, err = filepath.Abs(filepath.Dir(name))
	return p, err
}

func addResult(to *report.Report, result *compiler.Result) {
	for _, d := range result.Diagnostics {
		to.Add(d, linesOf(result.Source(d.File)))
	}
}

func linesOf(source *dsl.Source) report.Lines {
	if source == nil {
		return nil
	}
	return source
}
