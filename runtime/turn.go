package runtime

// A run that is part of a thread records only which version it started from. The
// store keeps that version as long as the run, and it is read for every replay.

import (
	"context"
	"fmt"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/internal/journal"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/store"
)

// turn is the thread of a run that is held, as it was when the run was taken.
type turn struct {
	row     store.Thread
	chain   journal.Chain
	latest  bool // any other run leaves the thread alone
	claimed bool // a commit has made sure that the run holds it
}

// startTurn puts a new run's thread in it and its settings. It returns nil if the graph has none.
func (e *Engine) startTurn(ctx context.Context, program *sched.Program, run *Run, settings *event.Settings) (*turn, *event.Error) {
	if !program.HasThread() {
		return nil, nil
	}
	if _, keeps := e.store.(store.Threads); !keeps {
		return nil, admit.NoThreads(program.Name(), "needs a lasting store to keep its values in")
	}
	id, err := admit.ThreadID(program, run.ID, settings)
	if err != nil {
		return nil, err
	}
	run.ThreadID = id
	row, chain, err := readThread(ctx, e.store, program.Name(), id, func(row store.Thread) *event.Error {
		if row.LatestRun == run.ID { // a client that sends its start again
			return admit.Exists(run.ID)
		}
		return mustBeFree(row)
	})
	if err != nil {
		return nil, err
	}
	settings.Thread = &event.Thread{ID: id, Version: row.Version, Values: chain.Values}
	return &turn{row: row, chain: chain, latest: true, claimed: true}, program.CheckThread(settings.Thread)
}

// threadOf returns the thread that a journal records, or nil.
func threadOf(events []event.Event) *event.Thread {
	if len(events) == 0 || events[0].Settings == nil {
		return nil
	}
	return events[0].Settings.Thread
}

// loadThread gives a journal the values that its run started with.
func (e *Engine) loadThread(ctx context.Context, graph string, events []event.Event) *event.Error {
	thread := threadOf(events)
	if thread == nil {
		return nil
	}
	chain, err := readChain(ctx, e.store, store.Thread{Graph: graph, ID: thread.ID, Version: thread.Version})
	thread.Values = chain.Values
	return err
}

// rejoin finds out where a stored run stands in its thread, if it has one.
func (h *hold) rejoin(thread *event.Thread) *event.Error {
	if thread == nil || h.turn != nil {
		return nil
	}
	row, err := threadRow(h.values, h.leases.store, h.row.Graph, thread.ID)
	if err != nil {
		return err
	}
	t := &turn{row: row, latest: row.LatestRun == h.id}
	if t.latest {
		t.chain, err = readChain(h.values, h.leases.store, row)
	}
	h.turn = t
	return err
}

// mayGoOn refuses to resume a run that its thread has left behind. A fork, a rerun and a repair,
// which then leave the thread alone, must be able to go on after a pause.
func (e *Engine) mayGoOn(ctx context.Context, h *hold, how event.Type, thread *event.Thread) *event.Error {
	if err := h.rejoin(thread); err != nil || h.turn == nil || h.turn.latest || how == event.RepairStarted {
		return err
	}
	if apart, err := e.isApart(ctx, h.row); apart || err != nil {
		return err
	}
	row, since := h.turn.row, "was changed since"
	if row.LatestRun != "" {
		since = fmt.Sprintf("has gone on to run `%s`", row.LatestRun)
	}
	return staleThread(row, fmt.Sprintf("run `%s` cannot be resumed, because %s %s: start a new run, or fork this one", h.id, threadName(row), since))
}

// isApart reports a rerun, a fork, or a run whose repair has begun.
func (e *Engine) isApart(ctx context.Context, row store.Run) (apart bool, err *event.Error) {
	err = e.journalOf(row, 0).skim(ctx, func(o *journal.Outline) {
		apart = apart || o.Is(event.RunForked) || o.Is(event.RepairStarted) || o.IsRerun()
	})
	return apart, err
}

// addThread makes a run's first commit take its thread, and its last one update it.
func (h *hold) addThread(m *sched.Machine, commit *store.Commit) (err *event.Error) {
	thread := m.Thread()
	if thread == nil {
		return nil
	}
	if h.create != nil {
		if h.turn == nil { // a fork or a rerun
			h.turn = &turn{row: store.Thread{Graph: h.create.Graph, ID: thread.ID}}
		}
		h.create.Thread = &store.ThreadStart{ID: thread.ID, Version: thread.Version, Apart: !h.turn.latest}
	}
	if err := h.rejoin(thread); err != nil || !h.turn.latest {
		return err
	}
	t := h.turn
	values, taken := m.ThreadAfter(t.chain.Values)
	if taken || !t.claimed {
		commit.Thread, t.claimed = &store.ThreadCommit{Version: t.row.Version}, true
	}
	if taken {
		commit.Thread.Change, err = t.chain.ChangeTo(values)
	}
	return err
}
