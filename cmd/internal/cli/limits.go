package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/runtime"
)

// limitFlags replace the limits of a graph, for one run.
type limitFlags struct {
	maxSteps, concurrency int
	timeout, toolTimeout  timeoutFlag
}

func addLimitFlags(cmd *cobra.Command) *limitFlags {
	f, flags := &limitFlags{}, cmd.Flags()
	flags.IntVar(&f.maxSteps, "max-steps", 0, "the step limit, in place of the graph's; 0 means none")
	flags.IntVar(&f.concurrency, "concurrency", 0, "how many actions run at once, in place of the graph's limit")
	flags.Var(&f.timeout, "timeout", "the timeout of every http, exec, llm, mcp and call node, in place of the graph's; 0 means none")
	flags.Var(&f.toolTimeout, "tool-timeout", "the timeout of every tool, in place of the graph's; 0 means none")
	return f
}

// get returns options that have only the limits.
func (f *limitFlags) get(cmd *cobra.Command) (options runtime.ResumeOptions, err error) {
	options = runtime.ResumeOptions{Concurrency: f.concurrency, Timeout: f.timeout.given, ToolTimeout: f.toolTimeout.given}
	if cmd.Flags().Changed("max-steps") {
		options.MaxSteps = &f.maxSteps
	}
	switch {
	case f.maxSteps < 0:
		err = usageError(cmd, "--max-steps is 0 or more")
	case cmd.Flags().Changed("concurrency") && f.concurrency < 1:
		err = usageError(cmd, "--concurrency is 1 or more")
	}
	return options, err
}

type timeoutFlag struct{ given *time.Duration }

func (t *timeoutFlag) Type() string { return "duration" }

func (t *timeoutFlag) String() string {
	if t.given == nil {
		return ""
	}
	return t.given.String()
}

func (t *timeoutFlag) Set(text string) error {
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 {
		return errors.New("write it with a unit, as 30s or 1h30m, or as 0 for none")
	}
	t.given = &duration
	return nil
}
