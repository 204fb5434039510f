package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/runreport"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/runtime"
)

// showCommand adds the flags that read a run's plan, which a client of Temporal does not have.
func showCommand() *cobra.Command {
	cmd := shared.Show()
	cmd.Example += "\n  graphc show nightly-acme --node write"
	node := cmd.Flags().String("node", "", "print each request and reply of the node with this `name`, such as write or research/fetch")
	state := cmd.Flags().Bool("state", false, "print the state")
	tellStory := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch ofNode := cmd.Flags().Changed("node"); {
		case ofNode && *state:
			return errors.New("give --node or --state, and not both")
		case !ofNode && !*state:
			return tellStory(cmd, args)
		}
		format, where := cmd.Flag("format").Value.String(), storeFlag{cmd.Flag("store").Value.String()}
		err := where.with(cmd, existingStore, func(engine *runtime.Engine) error {
			if *state {
				values, err := engine.State(cmd.Context(), args[0])
				if err != nil {
					return err
				}
				return printAs(cmd, format, values, func(paint terminal.Painter) []byte { return runreport.State(paint, values) })
			}
			attempts, err := engine.Attempts(cmd.Context(), args[0], *node)
			if err != nil {
				return err
			}
			return printAs(cmd, format, attempts, func(paint terminal.Painter) []byte { return runreport.Attempts(paint, *node, attempts) })
		})
		if format == "json" {
			return cli.Refuse(cmd, args[0], "", err)
		}
		return err
	}
	return cmd
}
