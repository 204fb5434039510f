package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

// addCompletions adds the `completion` command, and has each command's
// arguments completed as its usage line names them.
func addCompletions(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		_, usage, _ := strings.Cut(cmd.Use, " ")
		switch argument := strings.TrimLeft(usage, "["); {
		case cmd.ValidArgsFunction != nil:
		case strings.HasPrefix(argument, "ID"):
			cmd.ValidArgsFunction = completeRunArguments
		case strings.HasPrefix(argument, "FILE"), strings.HasPrefix(argument, "PATH"):
			cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt)
		case strings.HasPrefix(argument, "DIR"):
			cmd.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
		case argument == "" || argument[0] == '-':
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		}
	}
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if cmd.Name() == "completion" {
			cmd.Example = "  source <(graphc completion bash)"
			cmd.Args = cobra.ArbitraryArgs
			cmd.RunE = func(*cobra.Command, []string) error { return errors.New("name a shell: bash, zsh, fish or powershell") }
		}
	}
}

func completeStatuses(*cobra.Command, []string, string) (words []string, _ cobra.ShellCompDirective) {
	for _, status := range event.Statuses() {
		words = append(words, string(status))
	}
	return words, cobra.ShellCompDirectiveNoFileComp
}

func completeRunArguments(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) == 1 && strings.HasSuffix(cmd.Use, "ID FILE") {
		return []string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt
	}
	if len(args) > 0 && !strings.Contains(cmd.Use, "ID...") {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return completeRuns(cmd, args, typed)
}

// completeRuns offers the ids of the newest runs.
func completeRuns(cmd *cobra.Command, args []string, typed string) (ids []string, _ cobra.ShellCompDirective) {
	const newest = 200
	if flag := cmd.Flag("store"); flag != nil {
		// A complaint would garble the prompt, and the command itself will make it.
		_ = (&storeFlag{value: flag.Value.String()}).with(cmd, existingStore, func(engine *runtime.Engine) error {
			runs, err := engine.List(cmd.Context(), store.Filter{Limit: newest})
			for _, run := range runs {
				if strings.HasPrefix(run.ID, typed) && !slices.Contains(args, run.ID) {
					ids = append(ids, cobra.CompletionWithDesc(run.ID, run.Graph+", "+string(run.Status)))
				}
			}
			return err
		})
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
