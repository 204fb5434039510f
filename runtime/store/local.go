package store

// The local store is the memory store, with each change also written to localStorage.
// Before each call it asks the page whether another tab has written, and if so reads
// all the keys again. A write holds a lock of the whole site from that question on.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"
)

// NewLocal returns a store in a browser's localStorage, which the tabs of a site may share.
// Ask must pass each request to the function that `openStorage` gives, in local.js beside this
// file, and return its reply. So the store can be used in a worker. There is one call at a time.
func NewLocal(ask func(request string) (reply string, err error)) Store {
	return &local{askPage: ask, version: unknownVersion}
}

const unknownVersion = -1

type local struct {
	askPage func(request string) (string, error)

	mu      sync.Mutex
	version int64             // of the entries
	entries map[string]string // as localStorage has them
	memory  *memory           // what the entries say; nil if they must be read again
	damage  error             // why they cannot be read
}

// pageRequest and pageReply are described in local.js.
type pageRequest struct {
	Do      string            `json:"do"`
	Version int64             `json:"version"`
	Changes map[string]string `json:"changes,omitempty"`
}

type pageReply struct {
	Version   int64             `json:"version"`
	Entries   map[string]string `json:"entries"`
	Alone     bool              `json:"alone"`
	Error     string            `json:"error"`
	Transient bool              `json:"transient"`
}

func (l *local) ask(do string, changes map[string]string) (reply pageReply, _ error) {
	request, _ := json.Marshal(pageRequest{do, l.version, changes}) // strings always encode
	text, err := l.askPage(string(request))
	if err == nil {
		err = json.Unmarshal([]byte(text), &reply)
	}
	switch {
	case err != nil:
		return reply, fmt.Errorf("%w: the page does not answer: %w", ErrTransient, err)
	case reply.Transient:
		return reply, fmt.Errorf("%w: %s", ErrTransient, reply.Error)
	case reply.Error != "":
		return reply, errors.New(reply.Error)
	}
	return reply, nil
}

// catchUp makes the memory what the page has just said.
func (l *local) catchUp(reply pageReply) error {
	if reply.Entries != nil {
		l.version, l.entries, l.memory, l.damage = reply.Version, reply.Entries, nil, nil
	}
	if l.memory == nil && l.damage == nil {
		l.memory, l.damage = readEntries(l.entries)
	}
	if l.damage == nil && reply.Alone {
		// Whoever holds a lease is gone, so a run that a reload cut off need not wait.
		for _, r := range l.memory.runs {
			if r.leased() {
				r.LeaseUntil = time.Now()
			}
		}
	}
	return l.damage
}

// look makes a call that changes nothing.
func look[T any](l *local, call func(*memory) (T, error)) (none T, _ error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	reply, err := l.ask("read", nil)
	if err == nil {
		err = l.catchUp(reply)
	}
	if err != nil {
		return none, err
	}
	return call(l.memory)
}

// write makes a call, and stores what it adds to the batch: all of it or nothing.
func (l *local) write(call func(*memory, *batch) error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	reply, err := l.ask("lock", nil)
	if err != nil {
		return err
	}
	b := &batch{changes: map[string]string{}}
	if err = l.catchUp(reply); err == nil {
		b.stored = l.entries
		err = call(l.memory, b)
	}
	if err != nil {
		_, _ = l.ask("unlock", nil) // the first error is the one to tell
		return err
	}
	if reply, err = l.ask("unlock", b.changes); err != nil {
		l.memory = nil // it is ahead of the entries
		return err
	}
	l.version = reply.Version
	for key, value := range b.changes {
		if value == "" {
			delete(l.entries, key)
		} else {
			l.entries[key] = value
		}
	}
	return nil
}

// writeRun is for a call that changes at most one run and its thread.
func (l *local) writeRun(id string, call func(*memory) error) error {
	return l.write(func(m *memory, b *batch) error {
		err := call(m)
		b.addRun(m.runs[id])
		return err
	})
}

func (l *local) Create(ctx context.Context, run NewRun, first Commit) error {
	return l.write(func(m *memory, b *batch) error {
		if err := m.Create(ctx, run, first); err != nil {
			l.memory = nil // it may have kept the plan
			return err
		}
		b.addNewRun(m, m.runs[first.RunID])
		return nil
	})
}

func (l *local) Append(ctx context.Context, commit Commit) error {
	return l.writeRun(commit.RunID, func(m *memory) error { return m.Append(ctx, commit) })
}

func (l *local) Acquire(ctx context.Context, id, owner string) (before Run, err error) {
	err = l.writeRun(id, func(m *memory) (err error) {
		before, err = m.Acquire(ctx, id, owner)
		return err
	})
	return before, err
}

func (l *local) Renew(ctx context.Context, owner string, ids []string) (stop map[string]bool, err error) {
	err = l.write(func(m *memory, b *batch) (err error) {
		stop, err = m.Renew(ctx, owner, ids)
		for id := range stop {
			b.addRun(m.runs[id])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return stop, nil
}

func (l *local) Release(ctx context.Context, id, owner string) error {
	return l.writeRun(id, func(m *memory) error { return m.Release(ctx, id, owner) })
}

func (l *local) RequestStop(ctx context.Context, id string) error {
	return l.writeRun(id, func(m *memory) error { return m.RequestStop(ctx, id) })
}

func (l *local) ClearStop(ctx context.Context, id, owner string) error {
	return l.writeRun(id, func(m *memory) error { return m.ClearStop(ctx, id, owner) })
}

func (l *local) Sleep(ctx context.Context, id, owner string, until time.Time) error {
	return l.writeRun(id, func(m *memory) error { return m.Sleep(ctx, id, owner, until) })
}

func (l *local) SetTakeovers(ctx context.Context, id, owner string, count int) error {
	return l.writeRun(id, func(m *memory) error { return m.SetTakeovers(ctx, id, owner, count) })
}

func (l *local) Backdate(ctx context.Context, id string, seq int64, updated time.Time) error {
	return l.writeRun(id, func(m *memory) error { return m.Backdate(ctx, id, seq, updated) })
}

func (l *local) Post(ctx context.Context, id string, number int, at time.Time, letter []byte) error {
	return l.writeRun(id, func(m *memory) error { return m.Post(ctx, id, number, at, letter) })
}

func (l *local) CloseMail(ctx context.Context, id string, until time.Time) error {
	return l.writeRun(id, func(m *memory) error { return m.CloseMail(ctx, id, until) })
}

func (l *local) Address(ctx context.Context, id, fresh string) (address string, err error) {
	err = l.writeRun(id, func(m *memory) (err error) {
		address, err = m.Address(ctx, id, fresh)
		return err
	})
	return address, err
}

func (l *local) SetNote(ctx context.Context, id string, note Record) error {
	return l.write(func(m *memory, b *batch) error {
		err := m.SetNote(ctx, id, note)
		b.addNote(m.runs[id])
		return err
	})
}

func (l *local) SigningKey(ctx context.Context, fresh []byte) (key []byte, err error) {
	err = l.write(func(m *memory, b *batch) (err error) {
		key, err = m.SigningKey(ctx, fresh)
		b.put(signingKeyKey, key)
		return err
	})
	return key, err
}

func (l *local) EditThread(ctx context.Context, edit ThreadEdit) error {
	return l.write(func(m *memory, b *batch) error {
		err := m.EditThread(ctx, edit)
		b.addThread(m.threads[threadName{edit.Graph, edit.ID}])
		return err
	})
}

func (l *local) Prune(ctx context.Context, before time.Time) (count int, err error) {
	err = l.write(func(m *memory, b *batch) (err error) {
		count, err = m.Prune(ctx, before)
		b.keepOnly(m)
		return err
	})
	return count, err
}

func (l *local) Get(ctx context.Context, id string) (Run, error) {
	return look(l, func(m *memory) (Run, error) { return m.Get(ctx, id) })
}

func (l *local) List(ctx context.Context, filter Filter) ([]Run, error) {
	return look(l, func(m *memory) ([]Run, error) { return m.List(ctx, filter) })
}

func (l *local) Find(ctx context.Context, query Query) ([]Found, error) {
	return look(l, func(m *memory) ([]Found, error) { return m.Find(ctx, query) })
}

func (l *local) Plan(ctx context.Context, hash string) ([]byte, error) {
	return look(l, func(m *memory) ([]byte, error) { return m.Plan(ctx, hash) })
}

func (l *local) Records(ctx context.Context, id string, after int64) ([]Record, error) {
	return look(l, func(m *memory) ([]Record, error) { return m.Records(ctx, id, after) })
}

func (l *local) Page(ctx context.Context, id string, after int64, size int) ([]Record, error) {
	return look(l, func(m *memory) ([]Record, error) { return m.Page(ctx, id, after, size) })
}

func (l *local) Survey(ctx context.Context, since time.Time, visit func(Group)) error {
	m, err := look(l, func(m *memory) (*memory, error) { return m, nil })
	if err != nil {
		return err
	}
	return m.Survey(ctx, since, visit) // outside the lock, since visit may call the store
}

func (l *local) Note(ctx context.Context, id string) ([]byte, error) {
	return look(l, func(m *memory) ([]byte, error) { return m.Note(ctx, id) })
}

func (l *local) Due(ctx context.Context, limit int) ([]Run, error) {
	return look(l, func(m *memory) ([]Run, error) { return m.Due(ctx, limit) })
}

func (l *local) Mail(ctx context.Context, id string, after int) (Mail, error) {
	return look(l, func(m *memory) (Mail, error) { return m.Mail(ctx, id, after) })
}

func (l *local) Unread(ctx context.Context, owner string) (map[string]int, error) {
	return look(l, func(m *memory) (map[string]int, error) { return m.Unread(ctx, owner) })
}

func (l *local) Addressee(ctx context.Context, address string) (string, error) {
	return look(l, func(m *memory) (string, error) { return m.Addressee(ctx, address) })
}

func (l *local) Thread(ctx context.Context, graph, id string) (Thread, error) {
	return look(l, func(m *memory) (Thread, error) { return m.Thread(ctx, graph, id) })
}

func (l *local) ListThreads(ctx context.Context, filter ThreadFilter) ([]Thread, error) {
	return look(l, func(m *memory) ([]Thread, error) { return m.ListThreads(ctx, filter) })
}

func (l *local) Changes(ctx context.Context, graph, id string, version int64) ([][]byte, error) {
	return look(l, func(m *memory) ([][]byte, error) { return m.Changes(ctx, graph, id, version) })
}

func (l *local) Close() error { return nil }
