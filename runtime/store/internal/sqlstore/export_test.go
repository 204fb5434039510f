package sqlstore

import (
	"slices"
	"testing"
)

// AddMigration plays a later release, until undo is called or the test ends.
func AddMigration(t *testing.T, statements ...string) (undo func()) {
	released := migrations
	migrations = append(slices.Clone(released), statements)
	undo = func() { migrations = released }
	t.Cleanup(undo)
	return undo
}
