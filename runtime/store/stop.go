package store

import "context"

// StopClearer is a store in which a run can be asked to stop more than once, as
// it takes to cancel a `finally`. The stores of this module are.
type StopClearer interface {
	// ClearStop clears the stop flag of a run that owner has.
	ClearStop(ctx context.Context, id, owner string) error
}

func (m *memory) ClearStop(_ context.Context, id, owner string) error {
	return m.with(id, func(r *memoryRun) error {
		r.StopRequested = r.StopRequested && r.Owner != owner
		return nil
	})
}
