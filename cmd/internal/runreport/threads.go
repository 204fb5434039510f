package runreport

import (
	"fmt"

	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

// Threads lists threads, one to a line.
func Threads(paint terminal.Painter, threads []store.Thread) []byte {
	p := &page{Painter: paint}
	rows := []row{{terminal.Bold, []string{"GRAPH", "THREAD", "UPDATED", "LATEST RUN"}}}
	for _, t := range threads {
		rows = append(rows, plain(t.Graph, t.ID, moment(t.Updated), latestRun(t)))
	}
	p.table("", rows)
	return p.Bytes()
}

// Thread shows a thread, with the start of each value.
func Thread(paint terminal.Painter, t *runtime.Thread) []byte {
	p := &page{Painter: paint}
	p.table("", []row{plain(t.Graph, t.ID, "updated "+moment(t.Updated), latestRun(t.Thread))})
	p.section("Values", valueRows(t.Values))
	return p.Bytes()
}

func latestRun(t store.Thread) string {
	if t.Held {
		return t.LatestRun + " (holds it)"
	}
	return t.LatestRun
}

// startingValues shows the thread of a run, if it has one.
func (p *page) startingValues(t *event.Thread) {
	if t == nil {
		return
	}
	rows := valueRows(t.Values)
	if len(rows) == 0 {
		rows = []row{plain("no values")}
	}
	p.section(fmt.Sprintf("Thread %q, as the run found it", t.ID), rows)
}
