package main

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/runreport"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// threadsCommand lists threads when it is given no verb.
func threadsCommand() *cobra.Command {
	cmd := listThreadsCommand()
	cmd.Use, cmd.Short = "threads", "List, show, set and delete the values that runs carry along"
	cmd.Example = "  graphc threads --graph support-chat\n  graphc threads show support-chat ticket-17"
	cmd.AddCommand(listThreadsCommand(), showThreadCommand(), setThreadCommand(), deleteThreadCommand())
	for _, verb := range cmd.Commands() {
		verb.ValidArgsFunction = cobra.NoFileCompletions
	}
	return cmd
}

func listThreadsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List threads, by graph and id",
		Example: "  graphc threads list --graph support-chat",
		Args:    cli.Args(0, 0),
	}
	var filter store.ThreadFilter
	cmd.Flags().StringVar(&filter.Graph, "graph", "", "only the threads of the graph with this `name`")
	cmd.Flags().IntVar(&filter.Limit, "limit", 50, "how many to list; 0 means all")
	format, where := cli.FormatFlag(cmd, "text", "json"), addStoreFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return where.withThreads(cmd, existingStore, func(engine *runtime.Engine) error {
			threads, err := engine.Threads(cmd.Context(), filter)
			if err != nil {
				return err
			}
			if filter.Limit > 0 && len(threads) == filter.Limit {
				defer fmt.Fprintf(cmd.ErrOrStderr(), "these are the first %d: --limit 0 lists all\n", len(threads))
			}
			return printAs(cmd, *format, append([]store.Thread{}, threads...), func(paint terminal.Painter) []byte { return runreport.Threads(paint, threads) })
		})
	}
	return cmd
}

func showThreadCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show GRAPH ID",
		Short:   "Show a thread's values",
		Example: "  graphc threads show support-chat ticket-17 --format json",
		Args:    cli.Args(2, 2),
	}
	format, where := cli.FormatFlag(cmd, "text", "json"), addStoreFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return where.withThreads(cmd, existingStore, func(engine *runtime.Engine) error {
			thread, err := engine.Thread(cmd.Context(), args[0], args[1])
			if err != nil {
				return err
			}
			return printThread(cmd, *format, thread)
		})
	}
	return cmd
}

func setThreadCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set GRAPH ID [KEY=VALUE...]",
		Short: "Change some values of a thread, which is made if need be",
		Long: `Change some values of a thread, which is made if need be.

A VALUE that is JSON is read as JSON, and any other as text. The next run
checks the values against its graph.`,
		Example: `  graphc threads set nightly-sync nightly watermark=2026-01-01T00:00:00Z
  graphc threads set support-chat ticket-17 --values chat.yaml --unset summary`,
		Args: cli.Args(2, math.MaxInt),
	}
	file := cmd.Flags().String("values", "", "a YAML or JSON `file` of values by key, or - for standard input")
	unset := cmd.Flags().StringSlice("unset", nil, "`keys` to remove")
	format, where := cli.FormatFlag(cmd, "text", "json"), addStoreFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		values, err := gatherValues(cmd, *file, args[2:])
		if err != nil {
			return err
		}
		if len(values)+len(*unset) == 0 {
			return errors.New("there is nothing to change: give KEY=VALUE, --values or --unset")
		}
		return where.withThreads(cmd, createStore, func(engine *runtime.Engine) error {
			_, before := engine.Thread(cmd.Context(), args[0], args[1])
			thread, err := engine.SetThread(cmd.Context(), args[0], args[1], values, *unset...)
			if err != nil {
				return err
			}
			if errors.Is(before, event.ThreadNotFound) {
				defer noteNewThread(cmd, engine, thread)
			}
			return printThread(cmd, *format, thread)
		})
	}
	return cmd
}

// noteNewThread shows up a slip in the graph's name or the id.
func noteNewThread(cmd *cobra.Command, engine *runtime.Engine, thread *runtime.Thread) {
	note := fmt.Sprintf("thread %q of `%s` is new", thread.ID, thread.Graph)
	if runs, err := engine.List(cmd.Context(), store.Filter{Graph: thread.Graph, Limit: 1}); err == nil && len(runs) == 0 {
		note += ", and the store has no run of a graph with that name"
	}
	fmt.Fprintln(cmd.ErrOrStderr(), terminal.Clean(note))
}

// gatherValues puts each KEY=VALUE over those of the file, if one is named.
func gatherValues(cmd *cobra.Command, file string, pairs []string) (values map[string]any, err error) {
	if values = map[string]any{}; file != "" {
		if values, err = cli.ReadValues(cmd, file); err != nil {
			return nil, err
		}
	}
	for _, pair := range pairs {
		key, text, ok := strings.Cut(pair, "=")
		if !ok || key == "" || !utf8.ValidString(pair) {
			return nil, fmt.Errorf("a value is given as KEY=VALUE, in UTF-8, and not as %.60q", pair)
		}
		value, err := jsonvalue.Parse([]byte(text))
		if err != nil && strings.IndexAny(text, `[{"`) == 0 {
			return nil, fmt.Errorf("the value of %.60q starts as JSON does, but is not JSON: %w", key, err)
		}
		if values[key] = value; err != nil {
			values[key] = text
		}
	}
	return values, nil
}

func deleteThreadCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "delete GRAPH ID",
		Short:   "Delete a thread, so that its next run starts afresh",
		Example: "  graphc threads delete support-chat ticket-17",
		Args:    cli.Args(2, 2),
	}
	where := addStoreFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return where.withThreads(cmd, existingStore, func(engine *runtime.Engine) error {
			if err := engine.DeleteThread(cmd.Context(), args[0], args[1]); err != nil {
				return err
			}
			return cli.Print(cmd, fmt.Appendf(nil, "deleted thread %q of %s\n", args[1], terminal.Clean(args[0])))
		})
	}
	return cmd
}

func printThread(cmd *cobra.Command, format string, thread *runtime.Thread) error {
	return printAs(cmd, format, thread, func(paint terminal.Painter) []byte { return runreport.Thread(paint, thread) })
}

func (f *storeFlag) withThreads(cmd *cobra.Command, create bool, use func(*runtime.Engine) error) error {
	if f.name() == memoryStore {
		return errors.New("threads need a lasting store: give --store a SQLite file or a postgres:// URL")
	}
	return f.with(cmd, create, use)
}
