package cli

import (
	"cmp"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
)

// RunFlags are the flags of a command that starts a run.
type RunFlags struct {
	pairs       []string
	inputsFile  string
	id          string
	maxSteps    int
	concurrency int
}

// AddRunFlags adds -i, --inputs, --id, --max-steps and --concurrency.
func AddRunFlags(cmd *cobra.Command) *RunFlags {
	f, flags := &RunFlags{}, cmd.Flags()
	flags.StringArrayVarP(&f.pairs, "input", "i", nil, "an input as `name=value`, typed by its schema (repeatable)")
	flags.StringVar(&f.inputsFile, "inputs", "", "a JSON or YAML `file` of inputs, which -i overrides")
	flags.StringVar(&f.id, "id", "", "the run's `id` (default: a new one)")
	flags.IntVar(&f.maxSteps, "max-steps", 0, "the step limit, in place of the graph's; 0 means none")
	flags.IntVar(&f.concurrency, "concurrency", 0, "how many actions run at once, in place of the graph's limit")
	return f
}

// Prepare loads the graph or plan at path, and gives the options of its run.
// If a file keeps the run from starting, it prints the refused run and returns
// an [Exit].
func (f *RunFlags) Prepare(cmd *cobra.Command, path string) (*plan.Plan, runtime.Options, error) {
	options := runtime.Options{ID: f.id, Concurrency: f.concurrency}
	if cmd.Flags().Changed("max-steps") {
		options.MaxSteps = &f.maxSteps
	}
	switch {
	case f.maxSteps < 0:
		return nil, options, usageError(cmd, "--max-steps is 0 or more")
	case cmd.Flags().Changed("concurrency") && f.concurrency < 1:
		return nil, options, usageError(cmd, "--concurrency is 1 or more")
	case path == Stdin && f.inputsFile == Stdin:
		return nil, options, errors.New("the graph and --inputs cannot both come from standard input")
	}
	p, err := LoadPlan(cmd, path)
	if err != nil {
		return nil, options, Refuse(cmd, f.id, "", err)
	}
	if options.Inputs, err = gatherInputs(cmd, p.Main(), f.inputsFile, f.pairs); err != nil {
		return nil, options, Refuse(cmd, f.id, p.Main().Name, err)
	}
	return p, options, nil
}

// Memory is the store that keeps a run only while its command lasts.
const Memory = "memory"

// StoreFlag adds --store. The function that it returns gives the store that
// the flag or GRAPHC_STORE names.
func StoreFlag(cmd *cobra.Command) func() string {
	flag := cmd.Flags().String("store", "", "`where` runs are kept: memory (default: $GRAPHC_STORE, or memory)")
	return func() string { return cmp.Or(*flag, os.Getenv("GRAPHC_STORE"), Memory) }
}
