package store

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/graphc/graphc/runtime/event"
)

// Mailboxes is what a store needs for answers that come while a run goes on, and
// for callbacks. Each run has a mailbox of opaque letters, numbered from 1. Any
// process may add to it, and Prune deletes it with its run.
type Mailboxes interface {
	// Mail returns a mailbox with the letters whose number is above after.
	Mail(ctx context.Context, id string, after int) (Mail, error)
	// Post adds a letter that was written at a time. It gives ErrStale unless the
	// number is the next one, and the time is after [Mail.Closed]. Finding the
	// same letter already there is success.
	Post(ctx context.Context, id string, number int, at time.Time, letter []byte) error
	// CloseMail raises [Mail.Closed] to a time.
	CloseMail(ctx context.Context, id string, until time.Time) error
	// Unread returns, by id, how many letters those runs have that have more than
	// their last [Commit.LettersRead]. It looks at the runs of an owner, or with ""
	// at those that are paused.
	Unread(ctx context.Context, owner string) (map[string]int, error)

	// Address returns the secret address of a run's mailbox. One that has none yet gets fresh.
	Address(ctx context.Context, id, fresh string) (string, error)
	// Addressee returns the id of the run with that address.
	Addressee(ctx context.Context, address string) (string, error)
	// SigningKey returns the store's one key. A store that has none yet gets fresh.
	SigningKey(ctx context.Context, fresh []byte) ([]byte, error)
}

// Mail is what a mailbox holds.
type Mail struct {
	Letters [][]byte
	// Closed is the time up to which no more letters are taken, or zero. Questions
	// may time out up to then without the risk that an answer is still to come.
	Closed time.Time
}

type memoryMailbox struct {
	Mail
	read    int
	address string
}

func (m *memory) Mail(_ context.Context, id string, after int) (mail Mail, err error) {
	err = m.with(id, func(r *memoryRun) error {
		letters := r.mailbox.Letters
		mail = Mail{Letters: slices.Clone(letters[min(after, len(letters)):]), Closed: r.mailbox.Closed}
		return nil
	})
	return mail, err
}

func (m *memory) Post(_ context.Context, id string, number int, at time.Time, letter []byte) error {
	return m.with(id, func(r *memoryRun) error {
		switch box := &r.mailbox; {
		case number == len(box.Letters)+1 && at.After(box.Closed):
			box.Letters = append(box.Letters, letter)
			r.rouse()
		case number > len(box.Letters) || !bytes.Equal(box.Letters[number-1], letter):
			return ErrStale
		}
		return nil
	})
}

func (m *memory) CloseMail(_ context.Context, id string, until time.Time) error {
	return m.with(id, func(r *memoryRun) error {
		if until.After(r.mailbox.Closed) {
			r.mailbox.Closed = until
		}
		return nil
	})
}

func (m *memory) Unread(_ context.Context, owner string) (map[string]int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	unread := map[string]int{}
	for id, r := range m.runs {
		wanted := r.Owner == owner
		if owner == "" {
			wanted = r.Status == event.Paused
		}
		if count := len(r.mailbox.Letters); wanted && count > r.mailbox.read {
			unread[id] = count
		}
	}
	return unread, nil
}

func (m *memory) Address(_ context.Context, id, fresh string) (address string, err error) {
	err = m.with(id, func(r *memoryRun) error {
		if r.mailbox.address == "" {
			r.mailbox.address = fresh
		}
		address = r.mailbox.address
		return nil
	})
	return address, err
}

func (m *memory) Addressee(_ context.Context, address string) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for id, r := range m.runs {
		if address != "" && r.mailbox.address == address {
			return id, nil
		}
	}
	return "", ErrNotFound
}

func (m *memory) SigningKey(_ context.Context, fresh []byte) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.signingKey == nil {
		m.signingKey = fresh
	}
	return m.signingKey, nil
}
