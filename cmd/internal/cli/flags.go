package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// RunFlags are the flags of a command that starts a run.
type RunFlags struct {
	pairs       []string
	inputsFiles []string
	id          string
	limits      *limitFlags
}

// AddRunFlags adds -i, --inputs, --id and the limits.
func AddRunFlags(cmd *cobra.Command) *RunFlags {
	f, flags := &RunFlags{}, cmd.Flags()
	flags.StringArrayVarP(&f.pairs, "input", "i", nil, "an input as `name=value`, typed by its schema (repeatable)")
	flags.StringArrayVar(&f.inputsFiles, "inputs", nil, "a JSON or YAML `file` of inputs, which later ones and -i override (repeatable)")
	flags.StringVar(&f.id, "id", "", "the run's `id` (default: a new one)")
	f.limits = addLimitFlags(cmd)
	AddRootFlag(cmd)
	return f
}

// Prepare loads the graph or plan at path, and gives the options of its run.
// If a file keeps the run from starting, it prints the refused run and returns
// an [Exit].
func (f *RunFlags) Prepare(cmd *cobra.Command, path string) (*plan.Plan, runtime.Options, error) {
	limits, err := f.limits.get(cmd)
	options := runtime.Options{
		ID: f.id, MaxSteps: limits.MaxSteps, Concurrency: limits.Concurrency, Timeout: limits.Timeout, ToolTimeout: limits.ToolTimeout,
	}
	fromStdin := slices.Index(f.inputsFiles, Stdin)
	switch {
	case err != nil:
		return nil, options, err
	case path == Stdin && fromStdin >= 0:
		return nil, options, errors.New("the graph and --inputs cannot both come from standard input")
	case slices.Contains(f.inputsFiles[fromStdin+1:], Stdin):
		return nil, options, errors.New("--inputs can read standard input only once")
	}
	p, err := LoadPlan(cmd, path)
	if err != nil {
		return nil, options, Refuse(cmd, f.id, "", err)
	}
	if options.Inputs, err = gatherInputs(cmd, p.Main(), f.inputsFiles, f.pairs); err != nil {
		return nil, options, Refuse(cmd, f.id, p.Main().Name, err)
	}
	return p, options, nil
}

// AddResumeFlags adds the limits, and, if the command takes an
// answer, --answer and --interrupt. The function that it returns reads them.
func AddResumeFlags(cmd *cobra.Command, takesAnswer bool) func() (runtime.ResumeOptions, error) {
	var answer, interrupt string
	if takesAnswer {
		cmd.Flags().StringVar(&answer, "answer", "", "the answer to the run's question, as `JSON`")
		cmd.Flags().StringVar(&interrupt, "interrupt", "", "the `id` of the question, needed only among several")
	}
	limits := addLimitFlags(cmd)
	return func() (options runtime.ResumeOptions, err error) {
		if options, err = limits.get(cmd); err != nil {
			return options, err
		}
		if !cmd.Flags().Changed("answer") {
			if interrupt != "" {
				err = usageError(cmd, "--interrupt says which question --answer is for: give that too")
			}
			return options, err
		}
		value, err := jsonvalue.Parse([]byte(answer))
		if err != nil {
			return options, usageError(cmd, fmt.Sprintf(`--answer is not JSON (%v): write true, 5, '"some text"' or '{"ok": true}'`, err))
		}
		options.Answer = &runtime.Answer{Interrupt: interrupt, Value: value}
		return options, nil
	}
}
