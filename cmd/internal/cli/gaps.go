package cli

import (
	"github.com/spf13/cobra"

	"github.com/graphc/graphc/runtime"
)

// PrintGaps prints the verdict of [PrintRun], if the run has dead letters.
func PrintGaps(cmd *cobra.Command, run *runtime.Run) {
	if len(run.DeadLetters) > 0 {
		printVerdict(cmd.ErrOrStderr(), &run.Outcome)
	}
}
