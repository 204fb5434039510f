package runcmd

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

// Resume makes the command `resume`.
func (b Binary) Resume() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume ID",
		Short: "Continue a failed, stopped, paused or killed run",
		Long: `Continue a failed, stopped, paused or killed run, and print it as JSON.

No finished action is repeated, and a node that failed the run gets fresh
attempts. A question can be answered while its run is running too.`,
		Example: b.own(`  graphc resume nightly-acme
  graphc resume order-17 --answer '{"approved": true}'`),
		Args: cli.Args(1, 1),
	}
	flags, watcher, where := cli.AddResumeFlags(cmd, true), cli.AddWatchFlags(cmd), b.AddFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := flags()
		if err != nil {
			return err
		}
		return cli.Refuse(cmd, args[0], "", where.Open(cmd, func(engine Engine) error {
			watcher.Runs, watcher.Stop = engine, engine.Stop
			return watcher.WatchEach(cmd, args, func(ctx context.Context, id string, onEvent func(event.Event)) *runtime.Run {
				options.OnEvent = onEvent
				run, _ := engine.Resume(ctx, id, options) // the run holds its error
				return run
			})
		}))
	}
	return cmd
}

// Repair makes the command `repair`.
func (b Binary) Repair() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "repair ID...",
		Short: "Try the dead letters of runs again, and redo only what depends on them",
		Long: `Try the dead letters of runs again, and redo only what depends on them.

Each run is printed as JSON. The exit status is the worst of theirs, and 0 if
there was nothing to repair.`,
		Example: b.own(`  graphc repair nightly-acme
  graphc repair --all`),
		Args: cli.Args(0, math.MaxInt),
	}
	all := cmd.Flags().Bool("all", false, "repair every run that has dead letters, the oldest first")
	flags, watcher, where := cli.AddResumeFlags(cmd, false), cli.AddWatchFlags(cmd), b.AddFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		options, err := flags()
		if err != nil {
			return err
		}
		if *all == (len(ids) > 0) {
			return errors.New("give the ids of runs, or --all")
		}
		return cli.Refuse(cmd, "", "", where.Open(cmd, func(engine Engine) error {
			if *all {
				if ids, err = engine.Repairable(cmd.Context()); err != nil {
					return err
				}
				if len(ids) == 0 {
					fmt.Fprintln(cmd.ErrOrStderr(), "nothing to repair")
				}
			}
			watcher.Runs, watcher.Stop = engine, engine.Stop
			return watcher.WatchEach(cmd, ids, func(ctx context.Context, id string, onEvent func(event.Event)) *runtime.Run {
				options.OnEvent = onEvent
				run, _ := engine.Repair(ctx, id, options) // the run holds its error
				return run
			})
		}))
	}
	return cmd
}
