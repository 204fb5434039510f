package runtime

import (
	"context"
	"sync"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/store"
)

// deskLingers is how long a desk outlasts its last user.
const deskLingers = 3 * time.Second

// desk is where an engine checks the answers to a run that it need not hold.
// Senders take turns, and share one copy of the run. So a burst of them reads
// the journal once, and uses one connection to the store.
type desk struct {
	turn  chan struct{}
	users int // guarded by desks.mu

	// For whoever has the turn.
	mailbox
	row     store.Run
	machine *sched.Machine
}

type desks struct {
	mu   sync.Mutex
	open map[string]*desk
}

func (all *desks) enter(id string) *desk {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.open == nil {
		all.open = map[string]*desk{}
	}
	if all.open[id] == nil {
		all.open[id] = &desk{turn: make(chan struct{}, 1)}
	}
	all.open[id].users++
	return all.open[id]
}

func (all *desks) leave(id string) {
	time.AfterFunc(deskLingers, func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		if all.open[id].users--; all.open[id].users == 0 {
			delete(all.open, id)
		}
	})
}

// atDesk shows a run as it is now to write, and posts the letter that this
// returns, if any. If another letter is first, it does both again.
func (e *Engine) atDesk(ctx context.Context, id string, write func(d *desk, at time.Time) (*sched.Letter, *event.Error)) *event.Error {
	d := e.desks.enter(id)
	defer e.desks.leave(id)
	select {
	case d.turn <- struct{}{}:
		defer func() { <-d.turn }()
	case <-ctx.Done():
		return storeError(id, ctx.Err())
	}
	for {
		if err := e.refresh(ctx, d, id); err != nil {
			d.machine = nil
			return err
		}
		letter, err := write(d, d.now())
		if letter == nil {
			return err
		}
		posted, err := d.post(ctx, letter)
		if posted {
			d.machine.Receive([]sched.Letter{*letter})
			e.leases.announce(id, d.read)
		}
		if posted || err != nil {
			return err
		}
	}
}

func (e *Engine) refresh(ctx context.Context, d *desk, id string) *event.Error {
	if d.machine == nil {
		d.mailbox = mailbox{store: e.store, id: id}
	}
	letters, err := d.fetch(ctx)
	if err != nil {
		return err
	}
	before := d.row
	if d.row, err = e.row(ctx, id); err != nil {
		return err
	}
	follows := d.row.Created.Equal(before.Created) // or the id is now another run's
	switch {
	case d.machine == nil:
		if d.machine, err = e.replay(ctx, d.row, sched.RestoreOptions{}); err != nil {
			return err
		}
		follows = true
	case follows && d.row.Seq > d.machine.Seq():
		for events, err := range e.journalOf(d.row, d.machine.Seq()).eventsToReplay(ctx) {
			if err != nil {
				return err
			}
			if follows = d.machine.CatchUp(events); !follows {
				break
			}
		}
	}
	if !follows {
		d.machine = nil
		return e.refresh(ctx, d, id)
	}
	d.machine.Receive(letters)
	return nil
}
