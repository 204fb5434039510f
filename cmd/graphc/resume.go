package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

func resumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume ID",
		Short: "Continue a failed, stopped, paused or killed run",
		Long: `Continue a failed, stopped, paused or killed run, and print it as JSON.

No finished action is repeated, and a node that failed the run gets fresh
attempts. After a kill, this waits up to ten seconds for the lease to lapse.`,
		Example: `  graphc resume nightly-acme
  graphc resume order-17 --answer '{"approved": true}'`,
		Args: cli.Args(1, 1),
	}
	flags, watcher, where := cli.AddResumeFlags(cmd, true), cli.AddWatchFlags(cmd), addStoreFlag(cmd)
	watcher.Kept = true
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := flags()
		if err != nil {
			return err
		}
		return cli.Refuse(cmd, args[0], "", where.with(cmd, existingStore, func(engine *runtime.Engine) error {
			return watcher.Watch(cmd, func(ctx context.Context, onEvent func(event.Event)) *runtime.Run {
				options.OnEvent = onEvent
				run, _ := engine.Resume(ctx, args[0], options) // the run holds its error
				return run
			})
		}))
	}
	return cmd
}

func repairCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "repair ID...",
		Short: "Try the dead letters of runs again, and redo only what depends on them",
		Long: `Try the dead letters of runs again, and redo only what depends on them.

Each run is printed as JSON. The exit status is the worst of theirs, and 0 if
there was nothing to repair.`,
		Example: `  graphc repair nightly-acme
  graphc repair --all`,
		Args: cli.Args(0, math.MaxInt),
	}
	all := cmd.Flags().Bool("all", false, "repair every run that has dead letters, the oldest first")
	flags, watcher, where := cli.AddResumeFlags(cmd, false), cli.AddWatchFlags(cmd), addStoreFlag(cmd)
	watcher.Kept = true
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		options, err := flags()
		if err != nil {
			return err
		}
		if *all == (len(ids) > 0) {
			return errors.New("give the ids of runs, or --all")
		}
		return cli.Refuse(cmd, "", "", where.with(cmd, existingStore, func(engine *runtime.Engine) error {
			if *all {
				rows, err := engine.List(cmd.Context(), runtime.Repairable())
				if err != nil {
					return err
				}
				for _, row := range slices.Backward(rows) {
					ids = append(ids, row.ID)
				}
				if len(ids) == 0 {
					fmt.Fprintln(cmd.ErrOrStderr(), "nothing to repair")
				}
			}
			return watcher.WatchEach(cmd, ids, func(ctx context.Context, id string, onEvent func(event.Event)) *runtime.Run {
				options.OnEvent = onEvent
				run, _ := engine.Repair(ctx, id, options) // the run holds its error
				return run
			})
		}))
	}
	return cmd
}
