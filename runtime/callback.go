package runtime

import (
	"context"
	"net/url"
	"sync"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/action"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/internal/callback"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// CallbackStatus says what a callback's URL can do.
type CallbackStatus string

// An answer is taken while the callback is early or open.
const (
	CallbackEarly    CallbackStatus = "early" // its question is still to come
	CallbackOpen     CallbackStatus = "open"
	CallbackAccepted CallbackStatus = "accepted"         // the answer that was just given is the one
	CallbackAnswered CallbackStatus = "already_answered" // another was first
	CallbackGone     CallbackStatus = "gone"             // nothing will take an answer
)

// Callback is what stands behind a URL that `callback()` has given.
type Callback struct {
	RunID  string
	Status CallbackStatus
	// Returns is the schema of the answer, or nil.
	Returns map[string]any
	// Form says that the question is for a person. Question is then set while it is open.
	Form     bool
	Question *event.Interrupt
}

// Callback looks at the URL that ends in a token, and changes nothing. A wrong
// token gives [event.RunNotFound], without a query to the store.
func (e *Engine) Callback(ctx context.Context, token string) (*Callback, error) {
	return orNoError(e.callBack(ctx, token, nil))
}

// AnswerCallback puts an answer in the run's mailbox, if the callback is early or
// open. It gives [event.InvalidInput] for one that does not fit. Whoever holds the
// run takes the answer. If the run is paused, call [Engine.Resume] next.
func (e *Engine) AnswerCallback(ctx context.Context, token string, answer any) (*Callback, error) {
	given, isAimed := answer.(callback.AnswerTo)
	if !isAimed {
		given.Value = answer
	}
	var err error
	if given.Value, err = jsonvalue.From(given.Value); err != nil {
		return nil, admit.InvalidInput("the answer is not a JSON value: %v", err)
	}
	return orNoError(e.callBack(ctx, token, &given))
}

func (e *Engine) callBack(ctx context.Context, token string, answer *callback.AnswerTo) (*Callback, *event.Error) {
	unknown := &event.Error{Code: event.RunNotFound, Message: "there is no such callback"}
	if !hasMailboxes(e.store) || !callback.WellFormed(token) {
		return nil, unknown
	}
	key, err := e.leases.signer.load(ctx, e.store)
	if err != nil {
		return nil, err
	}
	address, ticket, signed := key.Open(token)
	if !signed {
		return nil, unknown
	}
	var found *Callback
	id, err := ask(ctx, e.store, "", func(ctx context.Context) (string, error) { return mailboxes(e.store).Addressee(ctx, address) })
	if err == nil {
		err = e.atDesk(ctx, id, func(d *desk, at time.Time) (*sched.Letter, *event.Error) {
			found = describeCallback(id, d.machine.Callback(ticket, at))
			if found.Status != CallbackEarly && found.Status != CallbackOpen {
				return nil, nil
			}
			stranded, err := e.isStranded(ctx, d.row)
			if stranded {
				found.Status, found.Question = CallbackGone, nil
			}
			if stranded || err != nil || answer == nil {
				return nil, err
			}
			if answer.Question != "" && (found.Question == nil || found.Question.ID != answer.Question) {
				return nil, nil
			}
			found.Status = CallbackAccepted
			return d.machine.CheckCallback(ticket, e.withoutSecrets(answer.Value, address, d.machine.Program()), at)
		})
	}
	switch {
	case err == nil:
		return found, nil
	case err.Code == event.RunNotFound: // it was pruned
		return &Callback{Status: CallbackGone}, nil
	}
	return nil, err
}

func describeCallback(runID string, c sched.Callback) *Callback {
	described := &Callback{RunID: runID, Status: CallbackEarly, Returns: c.Returns, Form: c.Form}
	switch {
	case c.Gone:
		described.Status = CallbackGone
	case c.Answered:
		described.Status = CallbackAnswered
	case c.Open != nil:
		described.Status = CallbackOpen
	}
	if c.Form {
		described.Question = c.Open
	}
	return described
}

// withoutSecrets masks what a vendor echoes: the run's URLs, and those of its secrets that this process has.
func (e *Engine) withoutSecrets(answer any, address string, program *sched.Program) any {
	var secrets action.Secrets
	secrets.Learn(address)
	for _, name := range program.Secrets {
		secrets.Learn(e.secret(name))
	}
	return secrets.MaskValue(answer)
}

// PublicURL returns [Config.PublicURL], or why `callback()` cannot use it.
func (e *Engine) PublicURL() (*url.URL, error) {
	return callback.ParsePublicURL(e.leases.signer.publicURL)
}

// checkCallbacks refuses a run whose callbacks could not come back.
func (e *Engine) checkCallbacks(program *sched.Program) *event.Error {
	if !program.Asks() || !program.UsesCallback() {
		return nil
	}
	if !hasMailboxes(e.store) {
		return &event.Error{Code: event.InvalidGraph, Message: "`callback()` needs a store that has mailboxes, such as SQLite or PostgreSQL"}
	}
	if _, err := e.PublicURL(); err != nil {
		return admit.InvalidInput("`%s` uses `callback()`, but %v", program.Name(), err)
	}
	return nil
}

// signer has what the URLs of all runs share.
type signer struct {
	publicURL string

	mu  sync.Mutex
	key callback.Key
}

func (s *signer) load(ctx context.Context, from store.Store) (key callback.Key, err *event.Error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.key != nil {
		return s.key, nil
	}
	key, err = ask(ctx, from, "", func(ctx context.Context) ([]byte, error) { return mailboxes(from).SigningKey(ctx, callback.NewKey()) })
	if err == nil {
		s.key = key
	}
	return key, err
}

// provideCallbacks lets the attempts of a stored run make its URLs, and hides those from then on.
func (h *hold) provideCallbacks(run *action.Run) *event.Error {
	s, signer := h.leases.store, &h.leases.signer
	key, err := signer.load(h.values, s)
	if err != nil {
		return err
	}
	address, err := ask(h.values, s, h.id, func(ctx context.Context) (string, error) {
		return mailboxes(s).Address(ctx, h.id, callback.NewAddress())
	})
	if err != nil {
		return err
	}
	run.Secrets.Learn(address)
	if public, err := callback.ParsePublicURL(signer.publicURL); err == nil { // a stop may do without
		base := public.String() + callback.Path
		run.CallbackURL = func(ticket string) string { return base + key.Token(address, ticket) }
	}
	return nil
}
