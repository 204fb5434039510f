package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/runcmd"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/runtime"
)

func forkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fork ID --at SEQ",
		Short: "Copy a run up to an event, as a stopped run",
		Long: `Copy a run up to an event, as a stopped run, and print the copy as JSON.

SEQ is a number from graphc history. Resuming the copy makes every later call
again, with new idempotency keys.`,
		Example: "  graphc fork nightly-acme --at 42 --id second-try",
		Args:    cli.Args(1, 1),
	}
	at := cmd.Flags().Int64("at", 0, "the `number` of the last event to copy")
	newID := cmd.Flags().String("id", "", "the copy's `id` (default: a new one)")
	format, where := cli.FormatFlag(cmd, "json", "text"), addStoreFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !cmd.Flags().Changed("at") {
			return errors.New("give --at SEQ: `graphc history ID` lists the events")
		}
		return where.with(cmd, existingStore, func(engine *runtime.Engine) error {
			run, err := engine.Fork(cmd.Context(), args[0], *at, *newID)
			return runcmd.PrintChanged(cmd, *format, engine, run, err)
		})
	}
	return cmd
}

func pruneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "prune --older-than DURATION",
		Short:   "Delete old runs, apart from those that are running, paused, or owe their finally",
		Example: "  graphc prune --older-than 720h",
		Args:    cli.Args(0, 0),
	}
	unchanged := new(age)
	cmd.Flags().Var(unchanged, "older-than", "how long a run must have been unchanged, such as 720h or 30d")
	format, where := cli.FormatFlag(cmd, "text", "json"), addStoreFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !cmd.Flags().Changed("older-than") {
			return errors.New("give --older-than, such as 30d")
		}
		return where.with(cmd, existingStore, func(engine *runtime.Engine) error {
			before := unchanged.ago()
			deleted, err := engine.Prune(cmd.Context(), before)
			if err != nil {
				return err
			}
			kept, err := engine.ListOwingFinally(cmd.Context(), before)
			if err != nil {
				return err
			}
			if len(kept) > 0 {
				defer fmt.Fprintf(cmd.ErrOrStderr(), "kept %s whose `finally` is still to run: `graphc runs --status killed` lists such runs, and `graphc stop ID` or `graphc resume ID` ends one\n",
					terminal.Count(len(kept), "killed run"))
			}
			return printAs(cmd, *format, map[string]int{"deleted": deleted, "kept": len(kept)}, func(terminal.Painter) []byte {
				return fmt.Appendf(nil, "deleted %s\n", terminal.Count(deleted, "run"))
			})
		})
	}
	return cmd
}
