package cli

import (
	"encoding/json"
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

// gatherInputs reads the files of inputs, each over those before it, and puts
// each name=value over them. The engine checks the result.
func gatherInputs(cmd *cobra.Command, graph *plan.Graph, files, pairs []string) (map[string]any, error) {
	inputs := map[string]any{}
	for _, file := range files {
		if file == "" { // from a script's variable that is not set
			continue
		}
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
		inputs[name] = dsl.ParseTyped(text, schemas[name])
		if err := pastLimit(inputs[name], schemas[name]); err != nil {
			return nil, &event.Error{Code: event.InvalidInput, Message: fmt.Sprintf("the input `%s` cannot be read: %v", name, err)}
		}
	}
	return inputs, nil
}

// pastLimit says why well-formed JSON has stayed text, where the input's schema does not take that text.
func pastLimit(value any, schemaJSON map[string]any) error {
	text, ok := value.(string)
	if !ok || !json.Valid([]byte(text)) {
		return nil
	}
	accepted, _ := schema.Compile(schemaJSON) // the compiler has checked it
	if accepted.Validate(text) == nil {
		return nil
	}
	_, err := jsonvalue.Parse([]byte(text))
	return err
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
