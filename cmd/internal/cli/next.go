package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/runreport"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/story"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// Runs is where runs are kept.
type Runs interface {
	History(ctx context.Context, id string, after int64) ([]event.Event, error)
}

// PrintNextStep says what can take a stored run further, if anything can.
// Before that, it completes the verdict of a repair that failed in a new way.
func PrintNextStep(cmd *cobra.Command, run *runtime.Run, runs Runs) {
	var known past
	if run.Error != nil && run.Error.Code == event.Unhandled {
		known, _ = readPast(cmd.Context(), runs, run) // without it, a resume may help
		for _, own := range runreport.RepairCauses(run.Error, known.walks) {
			fmt.Fprintln(cmd.ErrOrStderr(), terminal.Clean("  in this repair: "+own))
		}
	}
	printNextStep(cmd, run, runs, known)
}

func printNextStep(cmd *cobra.Command, run *runtime.Run, runs Runs, known past) {
	var code event.Code
	if run.Error != nil {
		code = run.Error.Code
	}
	if isRefusal(run.Error) || run.Status == event.Completed || run.Status == event.Running || code == event.Serialization {
		return
	}
	var nodes planNodes
	if code == event.Unhandled || len(run.DeadLetters) > 0 {
		nodes = nodesOf(cmd.Context(), runs, run.ID)
	}
	advice, step, otherwise := "", "resume "+run.ID, ""
	prospect := prospectOf(cmd.Context(), runs, run.ID)
	switch {
	case isOutOfBudget(run, nodes, known):
		if _, local := runs.(planKeeper); !local {
			fmt.Fprintln(cmd.ErrOrStderr(), "next: raise the limit in the graph, and start a new run")
			return
		}
		advice, step = "raise the limit in the graph, then ", "rerun "+run.ID+" FILE"
	case prospect.LeftBehind && run.Status == event.Failed && slices.ContainsFunc(run.DeadLetters, nodes.mayHeal):
		step = "repair " + run.ID
	case prospect.LeftBehind:
		fmt.Fprintln(cmd.ErrOrStderr(), "next: the run's thread has gone on without it, so start a new run")
		return
	case code == event.StepLimit:
		step += " --max-steps N"
	case run.Status == event.Paused && len(prospect.Answered) > 0:
	case run.Status == event.Paused:
		if len(run.Interrupts) > 1 {
			step += " --interrupt " + run.Interrupts[0].ID
		}
		answer := "JSON"
		if len(run.Interrupts) > 0 && run.Interrupts[0].Approval {
			answer, otherwise = "true", "--answer false, to refuse the call"
		}
		step += " --answer " + answer
	case run.Status != event.Degraded && !nodes.mustFailAgain(run.Error, known):
	case slices.ContainsFunc(run.DeadLetters, nodes.mayHeal):
		step = "repair " + run.ID
	case run.Status == event.Degraded && slices.ContainsFunc(run.DeadLetters, nodes.barsRepair):
		return // a new run would repeat what the graph says not to repeat
	default:
		fmt.Fprintln(cmd.ErrOrStderr(), "next: mend the graph or its inputs, and start a new run")
		return
	}
	if advice == "" && isOutOfTurns(run) {
		again := "start a new run"
		if _, local := runs.(planKeeper); local {
			again = commandLine(cmd, "rerun "+run.ID+" FILE")
		}
		otherwise = "give the node `last_turn: answer` or a higher `max_turns`, then " + again
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "next: %s%s\n", advice, commandLine(cmd, step))
	if otherwise != "" {
		fmt.Fprintln(cmd.ErrOrStderr(), "  or:", otherwise)
	}
}

func commandLine(cmd *cobra.Command, step string) string {
	if cmd.Flags().Changed("store") {
		step += " --store …" // its value may hold a password
	}
	return cmd.Root().Name() + " " + terminal.Clean(step)
}

// isOutOfTurns reports a run that failed, or has a gap, because a model used up its turns.
// Only the message tells that from other failures of a model, also through a subgraph.
func isOutOfTurns(run *runtime.Run) bool {
	const sign = "turns (`max_turns`)"
	if run.Status == event.Degraded {
		return slices.ContainsFunc(run.DeadLetters, func(gap event.Failure) bool { return strings.Contains(gap.Message, sign) })
	}
	return run.Error != nil && strings.Contains(run.Error.Message, sign)
}

// isOutOfBudget reports a run that has ended, and that only a higher limit can help: what is spent stays spent.
func isOutOfBudget(run *runtime.Run, nodes planNodes, known past) bool {
	if run.Status == event.Degraded {
		spent := func(gap event.Failure) bool { return gap.Code == event.Budget }
		mayHeal := func(gap event.Failure) bool { return !spent(gap) && nodes.mayHeal(gap) }
		return slices.ContainsFunc(run.DeadLetters, spent) && !slices.ContainsFunc(run.DeadLetters, mayHeal)
	}
	if run.Error == nil || run.Error.Cause == nil {
		return false
	}
	return run.Error.Cause.Code == event.Budget || known.outOfBudget
}

// planKeeper is the local engine, and not a client of Temporal.
type planKeeper interface {
	Plan(ctx context.Context, id string) (*plan.Plan, error)
}

// prospectOf is zero where it cannot be had, as on Temporal, which has no mailboxes or threads.
func prospectOf(ctx context.Context, runs Runs, id string) (prospect runtime.Prospect) {
	if local, ok := runs.(interface {
		Prospect(ctx context.Context, id string) (runtime.Prospect, error)
	}); ok {
		prospect, _ = local.Prospect(ctx, id)
	}
	return prospect
}

// planNodes finds the nodes of a run's plan. Without a plan it finds none, and
// whatever depends on one is taken to be worth another try.
type planNodes struct{ plan *plan.Plan }

func nodesOf(ctx context.Context, runs Runs, id string) planNodes {
	plans, ok := runs.(planKeeper)
	if !ok {
		return planNodes{}
	}
	p, _ := plans.Plan(ctx, id)
	return planNodes{p}
}

// find takes a path such as "node/child" or "node/tool/child". It gives an empty node for an unknown one.
func (p planNodes) find(path string) (node plan.Node) {
	if p.plan == nil {
		return plan.Node{}
	}
	graph := p.plan.Main()
	for name := range strings.SplitSeq(path, "/") {
		tools := graph.ToolsOf(&node)
		if i := slices.IndexFunc(tools, func(tool *plan.Tool) bool { return tool.Name == name }); i >= 0 {
			node = plan.Node{Action: &tools[i].Action}
			continue
		}
		if node.Action != nil {
			graph = p.plan.Graphs[node.Action.Graph]
		}
		i := slices.IndexFunc(graph.Nodes, func(n plan.Node) bool { return n.Name == name })
		if i < 0 {
			return plan.Node{}
		}
		node = graph.Nodes[i]
	}
	return node
}

func (p planNodes) barsRepair(gap event.Failure) bool { return p.find(gap.Source).NoRepair }

// mayHeal reports whether a repair tries something that can go better.
func (p planNodes) mayHeal(gap event.Failure) bool {
	neverTried := gap.Source == gap.Node && gap.Code == event.Expression && gap.Attempts == 0
	return !neverTried && !p.barsRepair(gap)
}

// mustFailAgain reports an error that follows from the state alone, which a resume does not change.
func (p planNodes) mustFailAgain(err *event.Error, known past) bool {
	switch {
	case err == nil:
		return false
	case slices.Contains([]event.Code{event.EdgeCondition, event.InvalidRoute, event.Reducer, event.Output}, err.Code):
		return true
	case err.Code != event.Unhandled || len(known.walks) == 0:
		return false
	}
	nodes := known.walks[len(known.walks)-1].Nodes
	onlySubgraphs := true
	for _, n := range nodes {
		if n.State != story.Failed || n.Failure == nil || n.Failure.Code == event.Subgraph || !strings.HasPrefix(n.Name+"/", err.Node+"/") {
			continue
		}
		onlySubgraphs = false
		isSubgraph := slices.ContainsFunc(nodes, func(inner *story.Node) bool { return strings.HasPrefix(inner.Name, n.Name+"/") })
		isCause := n.Name == err.Node || strings.Contains(err.Message, n.Failure.Message)
		if !isSubgraph && isCause && p.failsByItself(n) {
			return true
		}
	}
	// A subgraph in which no node failed has met a condition or a limit. Only
	// the message is kept of that, and a resume gives a new deadline.
	return onlySubgraphs && err.Cause != nil && err.Cause.Code == event.Subgraph && !strings.Contains(err.Cause.Message, "deadline")
}

// failsByItself reports a node whose failure owes nothing to the outside.
func (p planNodes) failsByItself(n *story.Node) bool {
	code := n.Failure.Code
	switch {
	case code == event.Expression && n.Failure.Attempts == 0: // `if`, `foreach` or an argument
		return true
	case n.Attempts+n.Reused+n.Questions == 0: // a `fail` node, or one without an action
		return slices.Contains([]event.Code{event.ActionFailed, event.Expression, event.BadResult, event.BadWrite}, code)
	}
	badArgument := code == event.Expression && n.Fault != nil && n.Fault.Message == n.Failure.Message
	return badArgument && readsOnlyState(p.find(n.Name).Action)
}

// readsOnlyState reports an action whose arguments name no secret, file or service.
func readsOnlyState(action *plan.Action) bool {
	if action == nil {
		return false
	}
	for name := range action.Args {
		if !slices.Contains([]string{"url", "method", "headers", "query", "json", "command", "env", "stdin"}, name) {
			return false
		}
	}
	return !strings.Contains(jsonvalue.Text(action.Args), "secrets")
}
