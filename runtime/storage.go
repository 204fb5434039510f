package runtime

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/store"
)

// storeBackOff has the pauses between the three tries at a store that cannot be
// reached. Together they outlast a database's restart, and stay within a lease.
var storeBackOff = [...]time.Duration{500 * time.Millisecond, 3 * time.Second}

// storeTimeout turns a connection that hangs into one that is lost.
const storeTimeout = time.Minute

// ask calls the store about a run, trying again while it cannot be reached.
func ask[T any](ctx context.Context, s store.Store, id string, call func(context.Context) (T, error)) (answer T, problem *event.Error) {
	if s == nil {
		return answer, &event.Error{Code: event.RunNotFound, Message: "there is no store, so no run was kept"}
	}
	for try := 0; ; try++ {
		bounded, cancel := context.WithTimeout(ctx, storeTimeout)
		answer, err := call(bounded)
		if err != nil && bounded.Err() != nil && ctx.Err() == nil {
			err = fmt.Errorf("%w: no answer within %s", store.ErrTransient, storeTimeout)
		}
		cancel()
		if !errors.Is(err, store.ErrTransient) || try == len(storeBackOff) || !sleep(ctx, storeBackOff[try]) {
			return answer, storeError(id, err)
		}
	}
}

// tell is ask for a call that has no answer.
func tell(ctx context.Context, s store.Store, id string, call func(context.Context) error) *event.Error {
	_, err := ask(ctx, s, id, func(ctx context.Context) (struct{}, error) { return struct{}{}, call(ctx) })
	return err
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}

func storeError(id string, err error) *event.Error {
	if err == nil {
		return nil
	}
	problem := &event.Error{Code: store.Code(err), Message: err.Error(), Err: err}
	switch problem.Code {
	case event.RunNotFound:
		problem.Message = fmt.Sprintf("the store has no run `%s`", id)
	case event.RunExists:
		problem.Message = admit.Exists(id).Message
	case event.StaleState:
		problem.Message = admit.Stale(id).Message
	}
	return problem
}
