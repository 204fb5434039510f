package cli

import (
	"fmt"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/report"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// gatherInputs reads a file of inputs, if there is one, and puts each
// name=value over it. The engine checks the result.
func gatherInputs(cmd *cobra.Command, graph *plan.Graph, file string, pairs []string) (map[string]any, error) {
	inputs := map[string]any{}
	if file != "" {
		fromFile, err := readInputs(cmd, file)
		if err != nil {
			return nil, err
		}
		maps.Copy(inputs, fromFile)
	}
	schemas := map[string]map[string]any{}
	for _, input := range graph.Inputs {
		schemas[input.Name] = input.Schema
	}
	for _, pair := range pairs {
		name, text, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return nil, usageError(cmd, fmt.Sprintf("-i takes name=value, not %q", pair))
		}
		inputs[name] = typed(text, schemas[name])
	}
	return inputs, nil
}

func readInputs(cmd *cobra.Command, path string) (map[string]any, error) {
	data, name, err := ReadFile(cmd, path)
	if err != nil {
		return nil, err
	}
	value, source, diagnostics := dsl.ParseData(name, data)
	if len(diagnostics) > 0 {
		var found report.Report
		for _, d := range diagnostics {
			found.Add(d, linesOf(source))
		}
		if err := found.WriteText(cmd.ErrOrStderr(), terminal.PainterFor(cmd.ErrOrStderr())); err != nil {
			return nil, err
		}
		return nil, refusal(event.InvalidInput, name, len(diagnostics), diagnostics[0])
	}
	problem := "is empty"
	switch content := value.JSON().(type) {
	case map[string]any:
		return content, nil
	case nil:
	default:
		problem = "holds " + jsonvalue.Describe(content)
	}
	return nil, &event.Error{Code: event.InvalidInput, Message: fmt.Sprintf("%s %s: write each input as `name: value`", name, problem)}
}

// typed reads an argument's text as a value that its schema accepts: 007 is
// text for a string and 7 for an integer. Where both would do, JSON wins.
func typed(text string, schemaJSON map[string]any) any {
	accepted, err := schema.Compile(schemaJSON)
	if err != nil || schemaJSON["type"] == "string" {
		return text
	}
	if value, err := jsonvalue.Parse([]byte(text)); err == nil && accepted.Validate(value) == nil {
		return value
	}
	if accepted.Validate(text) == nil {
		return text
	}
	// YAML takes what is easier to type in a shell: [a, b].
	if value, _, diagnostics := dsl.ParseData("", []byte(text)); len(diagnostics) == 0 && value.JSON() != nil {
		return value.JSON()
	}
	return text
}
