package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/compiler"
)

// rootFlag holds the project in which a command compiles all its graphs.
type rootFlag struct{ project compiler.Project }

func (f *rootFlag) String() string { return f.project.Root }
func (f *rootFlag) Type() string   { return "folder" }

func (f *rootFlag) Set(folder string) error {
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return errors.New("there is no such folder")
	}
	f.project.Root = folder
	return nil
}

// AddRootFlag adds --root. Every command that compiles a graph has it.
func AddRootFlag(cmd *cobra.Command) {
	cmd.Flags().Var(new(rootFlag), "root", "the folder that included files must lie in (default: the Git repository, or else the current folder)")
}

// Project is what a command with --root compiles its graphs in.
func Project(cmd *cobra.Command) *compiler.Project {
	return &cmd.Flags().Lookup("root").Value.(*rootFlag).project
}
