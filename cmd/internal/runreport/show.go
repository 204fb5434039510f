package runreport

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/story"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// Show tells the story of a run. Settings are those that it started with, and may be nil.
// Answered has the ids of the questions whose answers wait for it.
func Show(paint terminal.Painter, run *runtime.Run, settings *event.Settings, walks []*story.Walk, answered ...string) []byte {
	p := &page{Painter: paint}
	fmt.Fprintf(p, "%s  %s  %s\n", terminal.Clean(run.ID), terminal.Clean(run.Graph), p.Paint(statusStyle(run.Status), string(run.Status)))
	if settings != nil && settings.Rerun != nil {
		fmt.Fprintln(p, terminal.Clean("a rerun of "+settings.Rerun.Of))
	}
	p.walks(walks, run.Status == event.Killed)
	if run.Error != nil {
		p.section("Error", errorRows(run.Error, walks))
	}
	var questions, settled []row
	for _, question := range run.Interrupts {
		data := ""
		if question.Data != nil {
			data = brief(jsonvalue.Text(question.Data))
		}
		cells := []string{question.ID, question.Message, data}
		if slices.Contains(answered, question.ID) {
			settled = append(settled, row{terminal.Green, cells})
		} else {
			questions = append(questions, row{terminal.Blue, cells})
		}
	}
	asOf := ""
	if inRepair(run.Status, walks) {
		asOf = " before this repair"
	}
	p.section("Missing"+asOf, gapRows(run.DeadLetters))
	p.section("Questions", questions)
	p.section("Answered, and waiting for the run to go on", settled)
	p.section("Usage", usageRows(run.Usage))
	if settings != nil {
		p.section("Settings", settingRows(settings))
		p.startingValues(settings.Thread)
	}
	p.section("Outputs"+asOf, valueRows(run.Outputs))
	return p.Bytes()
}

// errorRows adds a repair's own cause, since a node that fails again keeps its earlier failure.
func errorRows(err *event.Error, walks []*story.Walk) []row {
	rows := []row{{terminal.Red, []string{string(err.Code), err.Message}}}
	for _, own := range RepairCauses(err, walks) {
		rows = append(rows, row{terminal.Red, []string{"in this repair", own}})
	}
	return rows
}

// RepairCauses says why the latest repair failed, where the run's error does not.
func RepairCauses(err *event.Error, walks []*story.Walk) (causes []string) {
	if len(walks) < 2 || err.Cause == nil {
		return nil
	}
	for _, n := range walks[len(walks)-1].Nodes {
		atFault := n.State == story.Failed && strings.HasPrefix(n.Name+"/", err.Node+"/")
		if atFault && n.Failure != nil && n.Fault != nil && !strings.Contains(err.Message, n.Failure.Message) {
			causes = append(causes, fmt.Sprintf("`%s` failed: %s", n.Name, cause(n.Failure.Code, n.Failure.Message)))
		}
	}
	return causes
}

func settingRows(settings *event.Settings) []row {
	rows := valueRows(settings.Env)
	if settings.Folder != "" {
		rows = append(rows, plain("run.dir", settings.Folder))
	}
	return rows
}

func valueRows(values map[string]any) (rows []row) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		rows = append(rows, plain(name, brief(jsonvalue.Text(values[name]))))
	}
	return rows
}

// inRepair tells a repair that has not ended. The run still has its earlier gaps, even those that are healed by now.
func inRepair(status event.Status, walks []*story.Walk) bool {
	return len(walks) > 1 && slices.Contains([]event.Status{event.Running, event.Paused, event.Stopped, event.Killed}, status)
}

// gapRows gives the items of a source that failed alike one row, and puts core sources first.
func gapRows(gaps []event.Failure) []row {
	type likeness struct {
		source, node string
		code         event.Code
		status       int
	}
	var order []likeness
	alike := map[likeness][]event.Failure{}
	for _, gap := range gaps {
		key := likeness{gap.Source, gap.Node, gap.Code, *cmp.Or(gap.Status, new(int))}
		if alike[key] == nil {
			order = append(order, key)
		}
		alike[key] = append(alike[key], gap)
	}
	var core, others []row
	for _, key := range order {
		first := alike[key][0]
		why := cause(first.Code, first.Message)
		if first.Node != first.Source {
			why = first.Node + " failed too: " + why
		}
		cells := []string{first.Source, itemsOf(alike[key]), string(first.Tier), "since " + moment(first.At), brief(why)}
		if first.Tier == event.Core {
			core = append(core, row{terminal.Red, cells})
		} else {
			others = append(others, row{terminal.Yellow, cells})
		}
	}
	return append(core, others...)
}

func itemsOf(gaps []event.Failure) string {
	const most, widest = 10, 40
	var items []string
	for _, gap := range gaps[:min(len(gaps), most)] {
		if gap.Index != nil {
			items = append(items, brief(jsonvalue.Text(gap.Item)))
		}
	}
	switch {
	case len(items) > 0:
		text := terminal.Count(len(gaps), "item") + ": " + strings.Join(items, ", ")
		if len(gaps) > most {
			text += ", …"
		}
		return runewidth.Truncate(text, widest, "…")
	case len(gaps) > 1:
		return terminal.Count(len(gaps), "time")
	}
	return ""
}
