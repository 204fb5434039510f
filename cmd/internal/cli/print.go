package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/runreport"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// maxGapsShown keeps the verdict short. The JSON has every gap.
const maxGapsShown = 10

// PrintRun prints a run as JSON, and on standard error what went wrong in it.
// It returns the run's status as an [Exit].
func PrintRun(cmd *cobra.Command, run *runtime.Run) error {
	if err := terminal.WriteJSON(cmd.OutOrStdout(), run); err != nil {
		return err
	}
	if run.Status == event.Completed {
		return nil
	}
	printVerdict(cmd.ErrOrStderr(), &run.Outcome)
	if cmd.Name() == "repair" && (run.Status == event.Paused || run.Status == event.Stopped) {
		fmt.Fprintln(cmd.ErrOrStderr(), "until the repair ends, the gaps and outputs are those from before it")
	}
	return ExitFor(run.Status)
}

// ExitFor gives the exit status of a run.
func ExitFor(status event.Status) Exit {
	switch status {
	case event.Completed, event.Running: // only a run that another process holds, and that has taken an answer
		return ExitOK
	case event.Degraded:
		return ExitDegraded
	case event.Paused:
		return ExitPaused
	case event.Stopped:
		return ExitStopped
	}
	return ExitFailed
}

// Refuse prints a run that never started, if err is an [event.Error]. It
// returns any other error as it is.
func Refuse(cmd *cobra.Command, id, graph string, err error) error {
	var refused *event.Error
	if !errors.As(err, &refused) {
		return err
	}
	return PrintRun(cmd, &runtime.Run{ID: id, Graph: graph, Outcome: event.Outcome{
		Status: event.Failed, Error: refused, Outputs: map[string]any{},
		Failures: []event.Failure{}, DeadLetters: []event.Failure{}, Interrupts: []event.Interrupt{},
	}})
}

// isRefusal tells an error that has left the run as it was, if there is a run at all.
func isRefusal(err *event.Error) bool {
	return err != nil && slices.Contains([]event.Code{
		event.InvalidGraph, event.InvalidInput, event.RunNotFound, event.RunCompleted, event.RunExists,
		event.StaleState, event.SchemaVersion, event.CheckpointCorrupted,
	}, err.Code)
}

func printVerdict(w io.Writer, outcome *event.Outcome) {
	style, verdict, detail := terminal.Yellow, "run "+string(outcome.Status), ""
	if isRefusal(outcome.Error) {
		verdict = "refused"
	}
	switch {
	case outcome.Error != nil:
		style, detail = terminal.Red, fmt.Sprintf(" (%s): %s", outcome.Error.Code, outcome.Error.Message)
	case len(outcome.DeadLetters) > 0:
		detail = ", with " + terminal.Count(len(outcome.DeadLetters), "gap")
	}
	fmt.Fprintf(w, "%s%s\n", terminal.PainterFor(w).Paint(style, verdict), terminal.Clean(detail))
	for i, gap := range outcome.DeadLetters {
		if i == maxGapsShown {
			fmt.Fprintf(w, "  and %d more\n", len(outcome.DeadLetters)-i)
			break
		}
		source := gap.Source
		if gap.Index != nil {
			source += fmt.Sprintf("[%d]", *gap.Index)
		}
		fmt.Fprintln(w, terminal.Clean(fmt.Sprintf("  gap: %s (%s, %s): %s", source, gap.Tier, gap.Code, gap.Message)))
	}
	for _, question := range outcome.Interrupts {
		who := question.Node
		if len(outcome.Interrupts) > 1 && question.ID != who {
			who += " (" + question.ID + ")"
		}
		line := fmt.Sprintf("  %s asks: %s", who, question.Message)
		if question.Approval { // nobody should approve what they have not seen
			line += " " + jsonvalue.Text(question.Data)
		}
		fmt.Fprintln(w, terminal.Clean(line))
	}
}

// Show prints a stored run as JSON, or tells its story from its history. Having
// read it is success, whatever its status.
func Show(cmd *cobra.Command, format string, run *runtime.Run, runs Runs) error {
	if format == "json" {
		if local, ok := runs.(interface {
			Verify(ctx context.Context, id string) error
		}); ok {
			if err := local.Verify(cmd.Context(), run.ID); err != nil {
				return err
			}
		}
		return terminal.WriteJSON(cmd.OutOrStdout(), run)
	}
	known, err := readPast(cmd.Context(), runs, run)
	if err != nil {
		return err
	}
	defer printNextStep(cmd, run, runs, known)
	answered := prospectOf(cmd.Context(), runs, run.ID).Answered
	return Print(cmd, runreport.Show(terminal.PainterFor(cmd.OutOrStdout()), run, known.settings, known.walks, answered...))
}
