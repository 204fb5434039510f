package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

func rerunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rerun ID FILE",
		Short: "Run an edited graph with a run's inputs, and reuse what has not changed",
		Long: `Start a new run of a graph with the inputs of a stored run, and print it as JSON.

An action whose request is unchanged is not made again: it takes the earlier
result. The earlier run and its thread stay as they are.`,
		Example: `  graphc rerun nightly-acme report.graph.yaml
  graphc rerun nightly-acme report.graph.yaml --from write`,
		Args: cli.Args(2, 2),
	}
	from := cmd.Flags().StringArray("from", nil, "a `node` that runs anew in any case, such as write or research/fetch (repeatable)")
	flags, watcher, where := cli.AddRunFlags(cmd), cli.AddWatchFlags(cmd), addStoreFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, options, err := flags.Prepare(cmd, args[1])
		if err != nil {
			return err
		}
		options.ID = cmp.Or(options.ID, runtime.NewRunID())
		return cli.Refuse(cmd, options.ID, p.Main().Name, where.with(cmd, existingStore, func(engine *runtime.Engine) error {
			watcher.Runs, watcher.Stop = engine, engine.Stop
			return watcher.Watch(cmd, options.ID, func(ctx context.Context, onEvent func(event.Event)) *runtime.Run {
				options.OnEvent = onEvent
				run, _ := engine.Rerun(ctx, args[0], p, runtime.RerunOptions{Options: options, From: *from}) // the run holds its error
				return run
			})
		}))
	}
	return cmd
}
