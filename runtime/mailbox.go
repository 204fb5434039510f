package runtime

// Every answer goes through its run's mailbox in the store, which decides who
// was first. A sender reads the mailbox and then the journal, checks its answer
// against both, and adds a letter with the next number. If another letter has
// got that number, it checks again.
//
// The holder of the run reads the mailbox when it takes the run, and when it
// hears of a letter. Before it lets a question time out, it closes the mailbox
// up to that time and reads it once more. So a letter is either in time and
// used, or its sender knows that it is late.

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/driver"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// mailbox is one reader's place in the mailbox of a run.
type mailbox struct {
	store  store.Store // which has [store.Mailboxes]
	id     string
	read   int
	closed time.Time
}

// storedLetter has a nonce, so that the store cannot take two equal answers for one that was sent again.
type storedLetter struct {
	sched.Letter
	Nonce string `json:"nonce"`
}

func hasMailboxes(s store.Store) bool {
	_, has := s.(store.Mailboxes)
	return has
}

func mailboxes(s store.Store) store.Mailboxes { return s.(store.Mailboxes) }

// fetch returns the letters that are new.
func (b *mailbox) fetch(ctx context.Context) ([]sched.Letter, *event.Error) {
	mail, problem := ask(ctx, b.store, b.id, func(ctx context.Context) (store.Mail, error) { return mailboxes(b.store).Mail(ctx, b.id, b.read) })
	if problem != nil {
		return nil, problem
	}
	letters := make([]sched.Letter, len(mail.Letters))
	for i, data := range mail.Letters {
		var stored storedLetter
		err := jsonvalue.Decode(data, &stored)
		if err == nil {
			stored.Value, err = jsonvalue.Settle(stored.Value)
		}
		if err != nil {
			return nil, &event.Error{Code: event.CheckpointCorrupted, Message: fmt.Sprintf("an answer to run `%s` is damaged: %v", b.id, err), Err: err}
		}
		letters[i] = stored.Letter
	}
	b.read, b.closed = b.read+len(letters), mail.Closed
	return letters, nil
}

// now is the time for a new letter. The clock of whoever closed the mailbox may be ahead of this one.
func (b *mailbox) now() time.Time {
	if now := driver.Now(); now.After(b.closed) {
		return now
	}
	return b.closed.Add(time.Nanosecond)
}

// post reports false if the mailbox has changed since the last fetch.
func (b *mailbox) post(ctx context.Context, letter *sched.Letter) (bool, *event.Error) {
	data, _ := jsonvalue.Encode(storedLetter{*letter, rand.Text()}) // a JSON value always encodes
	// A sender who leaves must not cut off the write, whose result would then be unknown.
	err := tell(context.WithoutCancel(ctx), b.store, b.id, func(ctx context.Context) error {
		return mailboxes(b.store).Post(ctx, b.id, b.read+1, letter.At, data)
	})
	switch {
	case err == nil:
		b.read++
		return true, nil
	case errors.Is(err, store.ErrStale):
		return false, nil
	}
	return false, err
}

// heldMail is the mailbox of a run, as its holder has it.
type heldMail struct {
	mailbox
	recorded int          // the [store.Commit.LettersRead] that the store has
	heardOf  atomic.Int64 // how many letters there are said to be
	looked   bool
}

// openMail is for a hold whose machine will be driven. It does nothing the second time.
func (h *hold) openMail(m *sched.Machine) {
	if h.mail != nil || !hasMailboxes(h.leases.store) || !m.Program().Asks() {
		return
	}
	h.leases.mu.Lock()
	defer h.leases.mu.Unlock()
	h.mail = &heldMail{mailbox: mailbox{store: h.leases.store, id: h.id}}
}

// attendMail has a driver take the run's letters, and make its callbacks once the store has the run.
func (h *hold) attendMail(d *driver.Driver) {
	if h.openMail(d.Machine); h.mail == nil {
		return
	}
	d.Collect = func(now time.Time) *event.Error { return h.collect(d.Machine, now) }
	commit, provided := d.Commit, d.Mocks != nil || !d.Machine.Program().UsesCallback()
	d.Commit = func(batch []event.Event) *event.Error {
		if err := commit(batch); err != nil || provided {
			return err
		}
		provided = true
		return h.provideCallbacks(d.Run)
	}
}

// collect shows the machine its new letters. It asks the store only when there is a reason to.
func (h *hold) collect(m *sched.Machine, now time.Time) *event.Error {
	box, first := h.mail, !h.mail.looked
	box.looked = true
	switch expiry := m.LastExpiry(now); {
	case h.create != nil: // the store has no such run yet
		return nil
	case expiry.After(box.closed):
		if err := tell(h.values, box.store, h.id, func(ctx context.Context) error { return mailboxes(box.store).CloseMail(ctx, h.id, expiry) }); err != nil {
			return err
		}
	case !first && box.heardOf.Load() <= int64(box.read):
		return nil
	}
	letters, err := box.fetch(h.values)
	m.Receive(letters)
	return err
}

// claim makes sure that the answer which the holder itself brings is the question's only one.
func (h *hold) claim(m *sched.Machine, answered *event.Event) *event.Error {
	h.openMail(m)
	for h.mail != nil {
		letters, err := h.mail.fetch(h.values)
		if err != nil {
			return err
		}
		m.Receive(letters)
		letter, err := m.CheckLetter(answered.Interrupt.ID, answered.Result, h.mail.now())
		if err != nil && err.Code == event.Timeout { // the run goes on, and records it as late
			return nil
		}
		if err != nil {
			return err
		}
		if posted, err := h.mail.post(h.values, letter); posted || err != nil {
			return err
		}
	}
	return nil
}

// unrecorded gives the [store.Commit.LettersRead] for the next commit. It takes a nil receiver.
func (b *heldMail) unrecorded() int {
	if b == nil || b.recorded == b.read {
		return 0
	}
	b.recorded = b.read // if that commit fails, there is no other
	return b.read
}

// announce tells a run that this engine holds how many letters its mailbox has.
func (l *leases) announce(id string, letters int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if h := l.held[id]; h != nil && h.mail != nil && int64(letters) > h.mail.heardOf.Load() {
		h.mail.heardOf.Store(int64(letters))
		if h.driver != nil {
			go h.driver.Nudge()
		}
	}
}

// lookForMail asks once for all the runs that are held, if any of them has questions.
func (l *leases) lookForMail() {
	asks := false
	l.mu.Lock()
	for _, h := range l.held {
		asks = asks || h.mail != nil
	}
	l.mu.Unlock()
	if !asks {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), renewEvery)
	defer cancel()
	unread, _ := mailboxes(l.store).Unread(ctx, l.owner) // the next renewal asks again
	for id, letters := range unread {
		l.announce(id, letters)
	}
}
