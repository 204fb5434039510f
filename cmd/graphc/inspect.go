package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/runreport"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

// printAs prints a value as JSON, or its text.
func printAs[T any](cmd *cobra.Command, format string, value T, text func(terminal.Painter) []byte) error {
	if format == "json" {
		return terminal.WriteJSON(cmd.OutOrStdout(), value)
	}
	return cli.Print(cmd, text(terminal.PainterFor(cmd.OutOrStdout())))
}

func runsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "runs",
		Short:   "List runs, the newest first",
		Example: "  graphc runs --graph due-diligence --status degraded,failed\n  graphc runs --search acme\n  graphc runs --needs-person",
		Args:    cli.Args(0, 0),
	}
	var filter store.Query
	cmd.Flags().StringVar(&filter.Graph, "graph", "", "only the runs of the graph with this `name`")
	statuses := cmd.Flags().StringSlice("status", nil, "only the runs with one of these `statuses`")
	_ = cmd.RegisterFlagCompletionFunc("status", completeStatuses) // the flag exists
	cmd.Flags().StringVar(&filter.Search, "search", "", "only the runs whose id starts with this `text`, or that have it in an input or their thread's id")
	cmd.Flags().StringArrayVarP(&filter.Inputs, "input", "i", nil, "only the runs with exactly this input, as `name=value`; may be repeated")
	cmd.Flags().StringVar(&filter.Thread, "thread", "", "only the runs of the thread with this `id`")
	cmd.Flags().BoolVar(&filter.NeedsPerson, "needs-person", false, "only the runs that ask a question, have failed, have dead letters or were killed")
	cmd.Flags().IntVar(&filter.Limit, "limit", 50, "how many to list; 0 means all")
	format, where := cli.FormatFlag(cmd, "text", "json"), addStoreFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		for _, status := range *statuses {
			if !slices.Contains(event.Statuses(), event.Status(status)) {
				return fmt.Errorf("%q is no status: a run is one of %v", status, event.Statuses())
			}
			filter.Statuses = append(filter.Statuses, event.Status(status))
		}
		return where.with(cmd, existingStore, func(engine *runtime.Engine) error {
			runs, err := engine.Find(cmd.Context(), filter)
			if err != nil {
				return err
			}
			if filter.Limit > 0 && len(runs) == filter.Limit {
				defer fmt.Fprintf(cmd.ErrOrStderr(), "these are the newest %d: --limit 0 lists all\n", len(runs))
			}
			return printAs(cmd, *format, append([]store.Found{}, runs...), func(paint terminal.Painter) []byte { return runreport.Runs(paint, runs) })
		})
	}
	return cmd
}

func historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "history ID",
		Short:   "List a run's events",
		Example: "  graphc history nightly-acme --format json",
		Args:    cli.Args(1, 1),
	}
	format, where := cli.FormatFlag(cmd, "text", "json"), addStoreFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return where.with(cmd, existingStore, func(engine *runtime.Engine) error {
			// What stands before a damaged record is worth seeing.
			events := engine.Events(cmd.Context(), args[0], 0)
			if *format == "json" {
				return terminal.WriteJSONArray(cmd.OutOrStdout(), events)
			}
			text, err := runreport.History(events)
			return errors.Join(cli.Print(cmd, text), err)
		})
	}
	return cmd
}

func summaryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "summary",
		Short:   "Say what ran, what failed, what healed, what is still open, and which nodes are flaky",
		Example: "  graphc summary --since 24h",
		Args:    cli.Args(0, 0),
	}
	since := new(age(24 * time.Hour))
	cmd.Flags().Var(since, "since", "how far to look back, such as 12h or 7d")
	format, where := cli.FormatFlag(cmd, "text", "json"), addStoreFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return where.with(cmd, existingStore, func(engine *runtime.Engine) error {
			summary, err := engine.Summary(cmd.Context(), since.ago().UTC().Truncate(time.Millisecond))
			if err != nil {
				return err
			}
			return printAs(cmd, *format, summary, func(paint terminal.Painter) []byte { return runreport.Summary(paint, summary) })
		})
	}
	return cmd
}
