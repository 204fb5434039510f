package main

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/terminal"
)

//go:embed starter
var starter embed.FS

const firstSteps = `
In that folder, try:

  graphc validate .
  graphc test --cover
  graphc run hello.graph.yaml -i greeting=Hi
`

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a small graph and its scenarios to start from",
		Long: `Write a small graph and its scenarios to start from, in DIR or else the current
folder. If a file of either name is there already, nothing is written.`,
		Example: "  graphc init my-pipeline",
		Args:    cli.Args(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := filepath.Clean(filepath.Join(args...))
			files, _ := fs.Sub(starter, "starter") // it fails only for a malformed name
			names, _ := fs.Glob(files, "*")        // and this for a malformed pattern
			report := ""
			for _, name := range names {
				path := filepath.Join(dir, name)
				if _, err := os.Lstat(path); err == nil {
					return fmt.Errorf("%s exists, so nothing was written; name another folder: `graphc init DIR`", path)
				}
				report += "wrote " + terminal.Clean(path) + "\n"
			}
			if err := os.CopyFS(dir, files); err != nil { // which never replaces a file
				return err
			}
			return cli.Print(cmd, []byte(report+firstSteps))
		},
	}
}
