package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run FILE",
		Short: "Run a graph or a plan",
		Long: `Run a graph or a plan, and print the run as JSON.

Ctrl-C or SIGTERM stops the run cleanly, and a second one exits at once.
The exit status is 0 if the run completed, 1 if it failed or was refused, 3 if
it is degraded, 4 if it is paused and 5 if it was stopped.`,
		Example: `  graphc run report.graph.yaml -i company=Acme -i years=3
  graphc run build/report.plan.json --inputs acme.yaml --events run.jsonl`,
		Args: cli.Args(1, 1),
	}
	flags, watcher, where := cli.AddRunFlags(cmd), cli.AddWatchFlags(cmd), addStoreFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, options, err := flags.Prepare(cmd, args[0])
		if err != nil {
			return err
		}
		watcher.Kept = where.name() != memoryStore
		return cli.Refuse(cmd, options.ID, p.Main().Name, where.with(cmd, createStore, func(engine *runtime.Engine) error {
			return watcher.Watch(cmd, func(ctx context.Context, onEvent func(event.Event)) *runtime.Run {
				options.OnEvent = onEvent
				run, _ := engine.Run(ctx, p, options) // the run holds its error
				return run
			})
		}))
	}
	return cmd
}
