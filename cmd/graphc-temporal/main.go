// Command graphc-temporal runs graphc's plans on a Temporal cluster. It is a
// binary of its own, so that graphc links none of Temporal.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/runcmd"
)

func main() {
	os.Exit(cli.Execute(rootCommand()))
}

func rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false // the help lists them in the order of use
	root := &cobra.Command{
		Use:   "graphc-temporal",
		Short: "Run graphs on a Temporal cluster",
		Long: `graphc-temporal runs graphs on a Temporal cluster. Its commands print and exit as
those of graphc do.

It connects as Temporal's own tools do: by TEMPORAL_ADDRESS (localhost:7233),
TEMPORAL_NAMESPACE, TEMPORAL_API_KEY and TEMPORAL_TLS_*, or by a profile in
temporal.toml.`,
		Example: `  graphc-temporal worker &
  graphc-temporal run report.graph.yaml -i company=Acme`,
	}
	root.CompletionOptions.HiddenDefaultCmd = true
	shared := runcmd.Binary{Name: root.Use, AddFlags: func(cmd *cobra.Command) runcmd.Place { return addClusterFlags(cmd) }}
	root.AddCommand(workerCommand(), shared.Run(), shared.Resume(), shared.Repair(), shared.Stop(), shared.Show())
	cli.AddVersion(root)
	return root
}
