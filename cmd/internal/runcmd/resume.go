package runcmd

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/terminal"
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
there was nothing to repair.

--all tries a run ever more rarely while its repairs heal nothing. A run that it
leaves for later is still printed, and counts for the exit status.`,
		Example: b.own(`  graphc repair nightly-acme
  graphc repair --all`),
		Args: cli.Args(0, math.MaxInt),
	}
	all := cmd.Flags().Bool("all", false, "repair every run that has dead letters, the oldest first")
	force := cmd.Flags().Bool("force", false, "with --all, also repair now the runs whose repairs have healed nothing")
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
				if *all && !*force && leftForLater(ctx, cmd, engine, id) {
					run, _ := engine.Get(ctx, id) // the run holds its error
					return run
				}
				options.OnEvent = onEvent
				run, _ := engine.Repair(ctx, id, options) // the run holds its error
				return run
			})
		}))
	}
	return cmd
}

// leftForLater says so if a run's next repair is not due. Only the local engine tells.
func leftForLater(ctx context.Context, cmd *cobra.Command, engine Engine, id string) bool {
	local, ok := engine.(interface {
		Fruitless(ctx context.Context, id string) (runtime.Fruitless, error)
	})
	if !ok {
		return false
	}
	f, _ := local.Fruitless(ctx, id) // the repair reports a run that cannot be read
	if !f.NextTry.After(time.Now()) {
		return false
	}
	const layout = "2006-01-02 15:04 MST"
	fmt.Fprintf(cmd.ErrOrStderr(), "`%s` is left until %s, because %d repairs since %s have healed nothing\n",
		terminal.Clean(id), f.NextTry.Local().Format(layout), f.Repairs, f.Changed.Local().Format(layout))
	return true
}
