package runcmd

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

// Run makes the command `run`.
func (b Binary) Run() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run FILE",
		Short: "Run a graph or a plan",
		Long: `Run a graph or a plan, and print the run as JSON.

Ctrl-C or SIGTERM stops the run cleanly, and a second one exits at once.
If ` + "`finally`" + ` is running, the second cancels that, and a third exits.
The exit status is 0 if the run completed, 1 if it failed or was refused, 3 if
it is degraded, 4 if it is paused and 5 if it was stopped.`,
		Example: b.own(`  graphc run report.graph.yaml -i company=Acme -i years=3
  graphc run build/report.plan.json --inputs acme.yaml --events run.jsonl`),
		Args: cli.Args(1, 1),
	}
	flags, watcher, where := cli.AddRunFlags(cmd), cli.AddWatchFlags(cmd), b.AddFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, options, err := flags.Prepare(cmd, args[0])
		if err != nil {
			return err
		}
		warnOfShortSecrets(cmd, p)
		return cli.Refuse(cmd, options.ID, p.Main().Name, where.Create(cmd, func(engine Engine) error {
			if where.Keeps() {
				watcher.Runs = engine
			}
			if slices.ContainsFunc(p.Graphs, func(g *plan.Graph) bool { return g.Finally != nil }) {
				watcher.Stop, options.ID = engine.Stop, cmp.Or(options.ID, runtime.NewRunID())
			}
			return watcher.Watch(cmd, options.ID, func(ctx context.Context, onEvent func(event.Event)) *runtime.Run {
				options.OnEvent = onEvent
				run, _ := engine.Run(ctx, p, options) // the run holds its error
				return run
			})
		}))
	}
	return cmd
}

// warnOfShortSecrets names those that ordinary text may contain, since masking would change it.
func warnOfShortSecrets(cmd *cobra.Command, p *plan.Plan) {
	const shortest = 8
	warned := map[string]bool{}
	for _, graph := range p.Graphs {
		for _, name := range graph.Secrets {
			if value := os.Getenv(name); value != "" && len(value) < shortest && !warned[name] {
				warned[name] = true
				fmt.Fprintf(cmd.ErrOrStderr(), "warning: the secret %s is under %d characters: wherever a result has that text, it becomes ***\n", terminal.Clean(name), shortest)
			}
		}
	}
}

// Show makes the command `show`.
func (b Binary) Show() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show ID",
		Short:   "Tell the story of a run: attempts, times, fallbacks, and what is missing",
		Example: b.own("  graphc show nightly-acme\n  graphc show nightly-acme --format json"),
		Args:    cli.Args(1, 1),
	}
	format, where := cli.FormatFlag(cmd, "text", "json"), b.AddFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := where.Open(cmd, func(engine Engine) error {
			run, err := engine.Get(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return cli.Show(cmd, *format, run, engine)
		})
		if *format == "json" {
			return cli.Refuse(cmd, args[0], "", err)
		}
		return err
	}
	return cmd
}

// Stop makes the command `stop`.
func (b Binary) Stop() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "stop ID",
		Short:   "Stop a run, whichever process has it, so that it can be resumed",
		Example: b.own("  graphc stop nightly-acme"),
		Args:    cli.Args(1, 1),
	}
	format, where := cli.FormatFlag(cmd, "text", "json"), b.AddFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return where.Open(cmd, func(engine Engine) error {
			run, err := engine.Stop(cmd.Context(), args[0])
			return PrintChanged(cmd, *format, engine, run, err)
		})
	}
	return cmd
}

// PrintChanged prints a run that a command has stopped or copied, as it was asked to.
func PrintChanged(cmd *cobra.Command, format string, runs cli.Runs, run *runtime.Run, err error) error {
	switch {
	case format == "json" && err != nil:
		return cli.PrintRun(cmd, run)
	case format == "json":
		err = terminal.WriteJSON(cmd.OutOrStdout(), run)
		cli.PrintGaps(cmd, run)
	case err == nil:
		err = cli.Print(cmd, fmt.Appendf(nil, "%s is %s\n", run.ID, run.Status))
		cli.PrintGaps(cmd, run)
		cli.PrintNextStep(cmd, run, runs)
	}
	return err
}
