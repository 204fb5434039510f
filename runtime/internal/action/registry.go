package action

import (
	"crypto/sha256"
	"sync"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// registrySize is how many entries a registry keeps, unless more are in use at once.
const registrySize = 1000

// settingsKey stands for what some settings rendered to, and keeps none of their secrets.
type settingsKey [sha256.Size]byte

func keyOf(settings ...any) settingsKey { return sha256.Sum256([]byte(jsonvalue.Text(settings))) }

// registry holds what the runs of a process share when their settings are equal.
type registry[T any] struct {
	mu      sync.Mutex
	entries map[settingsKey]*registered[T]
	uses    uint64
}

type registered[T any] struct {
	value   *T
	users   int
	lastUse uint64
}

// use returns an entry, which is not dropped until done is called.
func (r *registry[T]) use(key settingsKey, create func() *T) (value *T, done func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.entries[key]
	if e == nil {
		if r.entries == nil {
			r.entries = map[settingsKey]*registered[T]{}
		}
		r.makeRoom()
		e = &registered[T]{value: create()}
		r.entries[key] = e
	}
	e.users++
	return e.value, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.uses++
		e.users, e.lastUse = e.users-1, r.uses
	}
}

// makeRoom drops the entries that have been idle longest.
func (r *registry[T]) makeRoom() {
	for len(r.entries) >= registrySize {
		var oldest *registered[T]
		var oldestKey settingsKey
		for key, e := range r.entries {
			if e.users == 0 && (oldest == nil || e.lastUse < oldest.lastUse) {
				oldest, oldestKey = e, key
			}
		}
		if oldest == nil {
			return
		}
		delete(r.entries, oldestKey)
	}
}
