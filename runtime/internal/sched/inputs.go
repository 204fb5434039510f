package sched

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// CheckInputs returns a run's inputs as JSON values with the defaults filled
// in, or an error that names every one that is missing, unknown or wrong.
func (p *Program) CheckInputs(given map[string]any) (map[string]any, *event.Error) {
	return p.graphs[0].checkInputs(given)
}

func (g *graph) checkInputs(given map[string]any) (map[string]any, *event.Error) {
	var problems []string
	var names []any
	report := func(name, format string, args ...any) {
		problems, names = append(problems, fmt.Sprintf(format, args...)), append(names, name)
	}
	inputs := make(map[string]any, len(g.Inputs))
	known := 0
	for i, input := range g.Inputs {
		value, ok := given[input.Name]
		if !ok {
			if input.Required {
				report(input.Name, "input `%s` is required", input.Name)
			}
			inputs[input.Name] = input.Default
			continue
		}
		known++
		value, err := jsonvalue.From(value)
		if err == nil {
			err = g.inputs[i].Validate(value)
		}
		if err != nil {
			report(input.Name, "input `%s`: %v", input.Name, err)
		}
		inputs[input.Name] = value
	}
	if known < len(given) {
		declared := slices.Sorted(maps.Keys(inputs))
		for _, name := range slices.Sorted(maps.Keys(given)) {
			if _, ok := inputs[name]; ok {
				continue
			}
			if meant, ok := diag.Suggest(name, declared); ok {
				report(name, "`%s` has no input `%s` (did you mean `%s`?)", g.Name, name, meant)
			} else {
				report(name, "`%s` has no input `%s`", g.Name, name)
			}
		}
	}
	if len(problems) > 0 {
		return nil, &event.Error{Code: event.InvalidInput, Message: strings.Join(problems, "; "), Context: map[string]any{"inputs": names}}
	}
	return inputs, nil
}
