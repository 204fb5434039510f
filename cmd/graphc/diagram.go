package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler/diagram"
)

func diagramCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diagram FILE",
		Short: "Draw a graph or a plan, with its fallback paths",
		Long: `Draw a graph or a plan, with its fallback paths.

Without --format, the extension of -o gives the format. SVG and PNG need the
dot program of Graphviz.`,
		Example: `  graphc diagram report.graph.yaml -o report.svg
  graphc diagram report.graph.yaml | dot -Tpdf > report.pdf`,
		Args: cli.Args(1, 1),
	}
	formats := []string{"dot", "svg", "png"}
	format := cli.FormatFlag(cmd, formats...)
	output := cmd.Flags().StringP("output", "o", "", "the `file` to write (default: standard output)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(*output), "."))
		if !cmd.Flags().Changed("format") && extension != "" && extension != "gv" {
			if !slices.Contains(formats, extension) {
				return fmt.Errorf("cannot tell the format from %q: give --format, as one of %s", *output, strings.Join(formats, ", "))
			}
			*format = extension
		}
		if _, isScreen := terminal.Screen(cmd.OutOrStdout()); isScreen && *format == "png" && *output == "" {
			return errors.New("a PNG cannot be shown on a terminal: give -o FILE")
		}
		p, err := cli.LoadPlanOrExit(cmd, args[0])
		if err != nil {
			return err
		}
		picture := diagram.DOT(p)
		if *format != "dot" {
			picture, err = diagram.Render(cmd.Context(), picture, *format)
		}
		switch {
		case errors.Is(err, diagram.ErrNoGraphviz):
			return fmt.Errorf("cannot draw %s: %w\ninstall Graphviz (`apt install graphviz`, `brew install graphviz`), or use --format dot", *format, err)
		case err != nil:
			return err
		case *output == "":
			return cli.Print(cmd, picture)
		}
		return writeFile(cmd, *output, picture)
	}
	return cmd
}
