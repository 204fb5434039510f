// Command graphc checks, draws and runs pipelines that are written as YAML graphs.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
)

func main() {
	os.Exit(cli.Execute(rootCommand()))
}

func rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false // the help lists them in the order of use
	root := &cobra.Command{
		Use:   "graphc",
		Short: "Check, draw and run pipelines that are written as YAML graphs",
		Long: `graphc checks, draws and runs pipelines that are written as YAML graphs.

Exit status:
  0  the graph is valid, the tests passed, or the run completed
  1  the graph has errors, a test failed, or the run failed or was refused
  2  wrong usage, or a file that cannot be read
  3  the run is degraded: it finished, with gaps
  4  the run is paused
  5  the run was stopped`,
		Example: `  graphc validate report.graph.yaml
  graphc diagram report.graph.yaml -o report.svg
  graphc run report.graph.yaml -i company=Acme`,
	}
	root.AddCommand(
		initCommand(),
		validateCommand(),
		fmtCommand(),
		compileCommand(),
		diagramCommand(),
		faultsCommand(),
		diffCommand(),
		testCommand(),
		shared.Run(),
		shared.Resume(),
		shared.Repair(),
		rerunCommand(),
		forkCommand(),
		shared.Stop(),
		runsCommand(),
		showCommand(),
		historyCommand(),
		summaryCommand(),
		threadsCommand(),
		pruneCommand(),
		serveCommand(),
		explainCommand(),
		schemaCommand(),
		lspCommand(),
	)
	cli.AddVersion(root)
	addCompletions(root)
	return root
}
