//go:build unix

package store_test

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

type pageRequest struct {
	Do      string            `json:"do"`
	Version int64             `json:"version"`
	Changes map[string]string `json:"changes,omitempty"`
}

// site stands in for local.js, and for the localStorage behind it.
type site struct {
	turn    sync.Mutex
	version int64
	entries map[string]string

	reloads bool // it sends all the entries each time, as after another tab's write
	alone   bool
	full    bool
	written int // characters
}

func newSite() *site { return &site{entries: map[string]string{}} }

func (p *site) ask(text string) (string, error) {
	var request pageRequest
	if err := json.Unmarshal([]byte(text), &request); err != nil {
		return "", err
	}
	if request.Do != "unlock" {
		p.turn.Lock()
	}
	if request.Do != "lock" {
		defer p.turn.Unlock()
	}
	if len(request.Changes) > 0 && p.full {
		return `{"error": "localStorage is full"}`, nil
	}
	for key, value := range request.Changes {
		p.entries[key] = value
		p.written += len(key) + len(value)
		p.version++
	}
	maps.DeleteFunc(p.entries, func(_, value string) bool { return value == "" })
	reply := map[string]any{"version": p.version, "alone": p.alone}
	if p.reloads || request.Version != p.version {
		reply["entries"] = p.entries
	}
	return string(must(json.Marshal(reply))), nil
}

func (p *site) open(t *testing.T) subject {
	return subject{t, store.NewLocal(p.ask), func() { time.Sleep(store.Lease) }}
}

func TestLocal(t *testing.T) {
	for variant, reloads := range map[string]bool{"kept": false, "reloaded": true} {
		for name, test := range suite {
			t.Run(variant+"/"+name, func(t *testing.T) {
				p := newSite()
				p.reloads = reloads
				synctest.Test(t, func(t *testing.T) { test(p.open(t)) })
			})
		}
	}
}

// fillSample makes a key of every kind.
func (s subject) fillSample() {
	ctx, run := s.Context(), newRun("g/ü")
	run.Inputs, run.Thread = map[string]any{"city": "Köln"}, &store.ThreadStart{ID: "a/b"}
	first, last := commit("r", "a", 0, 2, event.Running), commit("r", "a", 2, 5, event.Paused)
	first.Thread = &store.ThreadCommit{Change: change("whole", true)}
	last.Thread = &store.ThreadCommit{Version: 1, Change: change("more", false)}
	last.Failures, last.DeadLetters, last.Questions, last.Expires, last.LettersRead = 3, 2, 1, epoch.Add(time.Hour), 1
	mail := s.store.(store.Mailboxes)
	s.is(s.store.Create(ctx, run, first), nil)
	s.is(mail.Post(ctx, "r", 1, epoch, []byte("read")), nil)
	s.is(s.store.Append(ctx, last), nil)
	s.is(mail.Post(ctx, "r", 2, epoch, []byte("unread")), nil)
	s.is(mail.CloseMail(ctx, "r", epoch), nil)
	s.is(s.store.(store.Noter).SetNote(ctx, "r", store.Record{Seq: 5, Data: []byte("note")}), nil)
	must(mail.Address(ctx, "r", "address"))
	must(mail.SigningKey(ctx, []byte("key")))
}

// contents is all that can be read of the sample.
func (s subject) contents() []any {
	ctx, mail := s.Context(), s.store.(store.Mailboxes)
	return []any{
		s.found(store.Query{}), s.found(store.Query{Search: "KÖLN", Inputs: []string{"city=Köln"}}),
		must(s.store.Records(ctx, "r", 0)), must(s.store.Plan(ctx, "hash of g/ü")), must(s.store.(store.Noter).Note(ctx, "r")),
		must(mail.Mail(ctx, "r", 0)), must(mail.Unread(ctx, "")), must(mail.Addressee(ctx, "address")), must(mail.SigningKey(ctx, []byte("key of a later day"))),
		must(s.threads().ListThreads(ctx, store.ThreadFilter{})), must(s.threads().Changes(ctx, "g/ü", "a/b", 2)),
	}
}

func sampleSite(t *testing.T) *site {
	p := newSite()
	if err := json.Unmarshal(must(os.ReadFile("testdata/local-1.json")), &p.entries); err != nil {
		t.Fatal(err)
	}
	return p
}

// Never write the sample anew: put that of a new format beside it.
func TestTheLocalStoreOfTheFirstReleaseOpens(t *testing.T) {
	want := subject{T: t, store: store.NewMemory()}
	want.fillSample()
	want.equal(sampleSite(t).open(t).contents(), want.contents())
}

func TestADamagedOrNewerKeyIsAClearError(t *testing.T) {
	for key, value := range sampleSite(t).entries {
		for damaged, want := range map[string]error{value[:len(value)-1]: store.ErrCorrupted, "text": store.ErrCorrupted, "2" + value[1:]: store.ErrNewerFormat} {
			p := sampleSite(t)
			p.entries[key] = damaged
			s := p.open(t)
			_, err := s.store.Get(t.Context(), "r")
			if !errors.Is(err, want) || (errors.Is(err, store.ErrCorrupted) && !strings.Contains(err.Error(), key)) {
				t.Errorf("%s as %s gave %v", key, damaged, err)
			}
			_, err = s.store.Prune(t.Context(), time.Now())
			s.is(err, want)
			s.equal(p.written, 0)
		}
	}
}

func TestAWriteThatDoesNotFitIsForgotten(t *testing.T) {
	p := sampleSite(t)
	s := p.open(t)
	must(s.store.Acquire(t.Context(), "r", "a"))
	before, next := s.contents(), commit("r", "a", 5, 6, event.Completed)
	next.Thread = &store.ThreadCommit{Version: 2, Change: change("last", false)}
	p.full = true
	for _, err := range []error{s.store.Append(t.Context(), next), s.store.Create(t.Context(), newRun("g"), commit("new", "a", 0, 1, event.Running))} {
		s.equal(store.Code(err), event.Storage)
		s.equal(err.Error(), "localStorage is full")
	}
	s.equal(s.contents(), before)
	p.full = false
	s.is(s.store.Append(t.Context(), next), nil)
}

func TestALocalCommitCostsItsOwnSizeAndAPruneLeavesNothing(t *testing.T) {
	p := newSite()
	s := p.open(t)
	s.is(s.store.Create(t.Context(), newRun("g"), commit("r", "a", 0, 1, event.Running)), nil)
	for seq := range int64(500) {
		p.written = 0
		s.is(s.store.Append(t.Context(), commit("r", "a", seq+1, seq+2, event.Running)), nil)
		if p.written > 250 {
			t.Fatalf("commit %d wrote %d characters", seq, p.written)
		}
	}
	s.is(s.store.Append(t.Context(), commit("r", "a", 501, 502, event.Completed)), nil)
	s.equal(must(s.store.Prune(t.Context(), epoch.Add(time.Hour))), 1)
	s.equal(p.entries, map[string]string{})
}

func TestOnlyATabThatIsAloneEndsTheLeases(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newSite()
		s := p.open(t)
		s.is(s.store.Create(t.Context(), newRun("g"), commit("r", "a", 0, 1, event.Running)), nil)
		s.equal(must(p.open(t).store.Get(t.Context(), "r")).Status, event.Running)
		p.alone = true
		s.equal(must(p.open(t).store.Get(t.Context(), "r")).Status, event.Killed)
	})
}
