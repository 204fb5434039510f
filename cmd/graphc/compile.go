package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler/diagram"
)

func compileCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compile FILE",
		Short: "Turn a graph into a plan that runs without its YAML",
		Long: `Turn a graph into a plan that runs without its YAML.

With -o, NAME.plan.json and the diagram NAME.dot are written, where NAME is the
graph's name. Without it the plan is printed.`,
		Example: `  graphc compile report.graph.yaml -o build
  graphc run build/report.plan.json`,
		Args: cli.Args(1, 1),
	}
	dir := cmd.Flags().StringP("output", "o", "", "the `folder` to write to, which is made if need be")
	cli.AddRootFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, err := cli.LoadPlanOrExit(cmd, args[0])
		if err != nil {
			return err
		}
		if *dir == "" {
			return cli.Print(cmd, p.JSON())
		}
		name := fileName(p.Main().Name)
		if err := writeFile(cmd, filepath.Join(*dir, name+".plan.json"), p.JSON()); err != nil {
			return err
		}
		picture, err := diagram.Render(cmd.Context(), p, nil, "dot")
		if err != nil {
			return err
		}
		return writeFile(cmd, filepath.Join(*dir, name+".dot"), picture)
	}
	return cmd
}

// fileName keeps a graph's name from leading out of the folder.
func fileName(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(`/\:`, r) || unicode.IsControl(r) {
			return '-'
		}
		return r
	}, name)
}

// writeFile writes a file, with the folders that it needs, and says so.
func writeFile(cmd *cobra.Command, path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(path, data, 0o666); err != nil {
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "wrote", terminal.Clean(path))
	return nil
}
