package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/report"
	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/dsl/diag"
)

func explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "explain [CODE]",
		Short: "Give a check's reason, a bad example and its fix",
		Long:  "Give a check's reason, a bad example and its fix. Without a code, list the checks.",
		Example: `  graphc explain reducer-conflict
  graphc explain`,
		Args: cli.Args(0, 1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return checkCodes(), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return report.ListChecks(cmd.OutOrStdout(), compiler.Explanations())
			}
			if check, ok := compiler.Explain(diag.Code(args[0])); ok {
				return report.Explain(cmd.OutOrStdout(), check)
			}
			if meant, ok := diag.Suggest(args[0], checkCodes()); ok {
				return fmt.Errorf("no check is called %q: did you mean `%s`?", args[0], meant)
			}
			return fmt.Errorf("no check is called %q: `graphc explain` lists them", args[0])
		},
	}
}

func checkCodes() []string {
	var codes []string
	for _, check := range compiler.Explanations() {
		codes = append(codes, string(check.Code))
	}
	return codes
}
