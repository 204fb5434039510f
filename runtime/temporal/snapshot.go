package temporal

import (
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/workflow"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/journal"
	"github.com/graphc/graphc/runtime/store"
)

// snapshot is a run as one execution has it. It holds one page of the journal,
// which for most runs is all of it. An execution that closes leaves the others
// in parcels, and any other gives them through a query.
type snapshot struct {
	Graph string `json:"graph,omitempty"`
	Dir   string `json:"dir,omitempty"`
	Plan  []byte `json:"plan,omitempty"`

	span
	Size     int    `json:"size,omitempty"` // of the span as a record
	Unpacked int    `json:"unpacked,omitempty"`
	Page     []byte `json:"page,omitempty"`
}

// span says what to fetch: some events, and a place in their record.
type span struct {
	Parcels   string `json:"parcels,omitempty"`   // their name, if there are any
	Execution string `json:"execution,omitempty"` // empty for the latest
	After     int64  `json:"after,omitempty"`
	Through   int64  `json:"through,omitempty"` // 0 for all that there are
	Offset    int    `json:"offset,omitempty"`
}

// packed is a span of a journal as a record.
type packed struct {
	after int64
	store.Record
}

// page gives a page of a span of the journal, and with the very first what else the run is made of.
func (x *execution) page(want span) (snapshot, *event.Error) {
	if want.Execution = x.self; want.Through <= 0 || want.Through > int64(len(x.journal)) {
		want.Through = int64(len(x.journal))
	}
	s := snapshot{span: want}
	if want.After >= 0 && want.After < want.Through {
		if x.packed.after != want.After || x.packed.Seq != want.Through {
			record, err := journal.Encode(x.journal[want.After:want.Through])
			if err != nil {
				return s, err
			}
			x.packed = packed{want.After, record}
		}
		s = pageOf(x.packed.Data, want)
		s.Unpacked = journal.UnpackedSize(x.packed.Record)
	}
	if want.After == 0 && want.Offset == 0 {
		s.Graph, s.Dir, s.Plan = x.origin.Graph, x.origin.Dir, x.origin.Plan
	}
	return s, nil
}

func pageOf(record []byte, at span) snapshot {
	rest := record[min(max(at.Offset, 0), len(record)):]
	return snapshot{span: at, Size: len(record), Page: rest[:min(len(rest), pageSize)]}
}

// lastSnapshot falls back on the run as it was found, if the journal cannot be kept.
func (x *execution) lastSnapshot(ctx workflow.Context) (s snapshot, problem *event.Error) {
	allowSlow(ctx, func() {
		if s, problem = x.page(span{}); s.Size > pageSize {
			s.Parcels = parcelName(x.id, x.packed.Data)
		}
	})
	if problem != nil {
		return x.origin, problem
	}
	if s.Parcels != "" {
		ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{ScheduleToCloseTimeout: time.Hour})
		if err := workflow.ExecuteLocalActivity(ctx, sendPages, s.Parcels, x.packed.Data).Get(ctx, nil); err != nil {
			return x.origin, &event.Error{Code: event.Storage, Message: clip("the run's journal could not be kept: " + err.Error())}
		}
	}
	return s, nil
}

// gather returns the whole record, of which the snapshot has the first page.
func (s *snapshot) gather(fetch func(span) (converter.RawValue, *event.Error)) (store.Record, *event.Error) {
	record := store.Record{Seq: s.Through, Data: slices.Clip(s.Page)}
	for want := s.span; len(record.Data) < s.Size; {
		want.Offset = len(record.Data)
		content, err := fetch(want)
		if err != nil {
			return record, err
		}
		next, err := decode[snapshot](content)
		if err != nil {
			return record, err
		}
		if next.Size != s.Size || len(next.Page) == 0 {
			return record, &event.Error{Code: event.StorageTransient, Message: "workers of different releases disagree on the run's journal: try again once they are alike"}
		}
		record.Data = append(record.Data, next.Page...)
	}
	return record, nil
}

func unpack(id string, record store.Record) ([]event.Event, *event.Error) {
	if len(record.Data) == 0 {
		return nil, nil
	}
	return journal.Decode(id, []store.Record{record})
}

// checkSize says why another execution could not take the run up.
func (s *snapshot) checkSize(id string) *event.Error {
	what, size, limit := "its compressed journal", s.Size, maxJournal
	if size <= limit {
		what, size, limit = "its journal", s.Unpacked, maxUnpackedJournal
	}
	if size <= limit {
		return nil
	}
	return &event.Error{Code: event.Serialization, Message: fmt.Sprintf("run `%s` cannot go on: %s", id, tooLarge(what, size, limit))}
}

// taskTimeout leaves time to restore the run. It is also how long a dead
// worker may hold a workflow task, so only a large journal raises it.
func (s *snapshot) taskTimeout() time.Duration {
	const perSecond = 3 << 20
	return time.Duration(max(10, s.Unpacked/perSecond)) * time.Second
}
