package store

import (
	"errors"

	"github.com/graphc/graphc/runtime/event"
)

// Code gives the code that a run would report for a store's error, such as one from opening it.
func Code(err error) event.Code {
	switch {
	case errors.Is(err, ErrNotFound):
		return event.RunNotFound
	case errors.Is(err, ErrExists):
		return event.RunExists
	case errors.Is(err, ErrStale), errors.Is(err, ErrThreadStale):
		return event.StaleState
	case errors.Is(err, ErrTransient):
		return event.StorageTransient
	case errors.Is(err, ErrNewerFormat):
		return event.SchemaVersion
	case errors.Is(err, ErrCorrupted):
		return event.CheckpointCorrupted
	}
	return event.Storage
}
