// Package recent is a cache of a few values that are costly to make.
package recent

import (
	"slices"
	"sync"
)

const size = 32

// Cache keeps the values that were used last. The zero value is ready, and it is safe for concurrent use.
type Cache[V any] struct {
	mu      sync.Mutex
	entries []entry[V] // the latest last
}

type entry[V any] struct {
	key   string
	value V
}

// Get returns the value under a key, if the cache has it.
func (c *Cache[V]) Get(key string) (value V, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	at := slices.IndexFunc(c.entries, func(e entry[V]) bool { return e.key == key })
	if at < 0 {
		return value, false
	}
	used := c.entries[at]
	c.entries = append(slices.Delete(c.entries, at, at+1), used)
	return used.value, true
}

// Put adds or replaces a value.
func (c *Cache[V]) Put(key string, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = slices.DeleteFunc(c.entries, func(e entry[V]) bool { return e.key == key })
	if len(c.entries) == size {
		c.entries = slices.Delete(c.entries, 0, 1)
	}
	c.entries = append(c.entries, entry[V]{key, value})
}
