// Package cli is what graphc's binaries share: exit statuses, the loading of
// a plan, the flags of a run, and how a run is watched and printed.
package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/runtime/event"
)

// Exit is an exit status. As a command's error, it says that all there is to
// say has been printed.
type Exit int

// The exit statuses, which scripts rely on.
const (
	ExitOK       Exit = 0
	ExitFailed   Exit = 1 // the graph has errors, or the run failed or was refused
	ExitUsage    Exit = 2 // wrong usage, or a file that cannot be read or written
	ExitDegraded Exit = 3
	ExitPaused   Exit = 4
	ExitStopped  Exit = 5
)

func (e Exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// Execute runs a binary's commands and gives its exit status. Any error but an
// [Exit] is printed, and gives [ExitUsage], or [ExitFailed] if it is a run's.
func Execute(root *cobra.Command) int {
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usageError(cmd, err.Error()) })
	err := root.Execute()
	var status Exit
	if err != nil && !errors.As(err, &status) {
		PrintError(root, err)
		if status = ExitUsage; errors.As(err, new(*event.Error)) {
			status = ExitFailed
		}
	}
	return int(status)
}

// PrintError prints an error on standard error, after the binary's name.
func PrintError(cmd *cobra.Command, err error) {
	message := err.Error()
	if path := new(fs.PathError); errors.As(err, &path) { // leave out the system call's name
		message = strings.Replace(message, path.Error(), path.Path+": "+path.Err.Error(), 1)
	}
	message = strings.ReplaceAll(message, "\n\t", "\n  ") // cobra indents its suggestions
	fmt.Fprintf(cmd.ErrOrStderr(), "%s: %s\n", cmd.Root().Name(), terminal.CleanLines(message, ""))
}

func usageError(cmd *cobra.Command, problem string) error {
	return fmt.Errorf("%s\nusage: %s (see `%s --help`)", problem, cmd.UseLine(), cmd.CommandPath())
}

// Args accepts from least to most arguments, and otherwise shows the usage.
func Args(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usageError(cmd, "an argument is missing")
		case len(args) > most:
			return usageError(cmd, fmt.Sprintf("unexpected argument %q", args[most]))
		}
		return nil
	}
}

// FormatFlag adds --format, which takes one of formats and starts as the first.
func FormatFlag(cmd *cobra.Command, formats ...string) *string {
	return ChoiceFlag(cmd, "format", "what to print", formats...)
}

// ChoiceFlag adds a flag that takes one of some values, and starts as the first.
func ChoiceFlag(cmd *cobra.Command, name, usage string, among ...string) *string {
	flag := &choice{value: among[0], among: among}
	cmd.Flags().Var(flag, name, usage)
	// This fails only for a flag that does not exist, or has completions already.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(among, cobra.ShellCompDirectiveNoFileComp))
	return &flag.value
}

type choice struct {
	value string
	among []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.among, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.among, value) {
		return fmt.Errorf("it is one of %s", strings.Join(c.among, ", "))
	}
	c.value = value
	return nil
}

// Print writes a command's result on standard output.
func Print(cmd *cobra.Command, result []byte) error {
	_, err := cmd.OutOrStdout().Write(result)
	return err
}
