package store

// The keys of the local store. Each value is the number of its format, a colon, and JSON.
// Later releases must read format 1, of which testdata/local-1.json has a sample.
//
//	start/RUN                  what never changes of a run
//	row/RUN                    what does, and how many records and letters it has
//	record/RUN/N               from 1
//	letter/RUN/N               from 1
//	note/RUN
//	plan/HASH
//	thread/GRAPH/ID
//	change/GRAPH/ID/VERSION
//	signing-key
//
// So a commit writes its records and two small rows, however long the run is.

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store/internal/index"
)

const (
	localFormat   = 1
	signingKeyKey = "signing-key"
)

type localStart struct {
	ID         string     `json:"id"`
	Graph      string     `json:"graph"`
	Dir        []byte     `json:"dir,omitempty"` // it need not be UTF-8
	PlanHash   string     `json:"plan"`
	Created    time.Time  `json:"created"`
	ThreadID   string     `json:"thread,omitempty"`
	ThreadBase int64      `json:"thread_base,omitempty"`
	Entry      localEntry `json:"entry"`
}

// localEntry is an [index.Entry].
type localEntry struct {
	ID      []byte `json:"id"`
	Texts   []byte `json:"texts"`
	Digests []byte `json:"digests"`
	Shown   []byte `json:"shown"`
}

type localRow struct {
	Status        event.Status `json:"status"`
	Updated       time.Time    `json:"updated"`
	Records       int          `json:"records"`
	Failures      int          `json:"failures,omitempty"`
	DeadLetters   int          `json:"dead_letters,omitempty"`
	Questions     int          `json:"questions,omitempty"`
	Expires       time.Time    `json:"expires,omitzero"`
	Wakes         time.Time    `json:"wakes,omitzero"`
	Takeovers     int          `json:"takeovers,omitempty"`
	Owner         string       `json:"owner,omitempty"`
	LeaseUntil    time.Time    `json:"lease_until,omitzero"`
	StopRequested bool         `json:"stop,omitempty"`
	Letters       int          `json:"letters,omitempty"`
	LettersRead   int          `json:"letters_read,omitempty"`
	MailClosed    time.Time    `json:"mail_closed,omitzero"`
	Address       string       `json:"address,omitempty"`
}

type localRecord struct {
	Seq  int64  `json:"seq"`
	Data []byte `json:"data"`
}

type localThread struct {
	Graph     string    `json:"graph"`
	ID        string    `json:"id"`
	Version   int64     `json:"version"`
	Changes   int       `json:"changes"` // how many are kept, up to Version
	Updated   time.Time `json:"updated"`
	Exists    bool      `json:"exists"`
	LatestRun string    `json:"latest_run,omitempty"`
}

type localChange struct {
	Base int64  `json:"base"`
	Data []byte `json:"data"`
}

// keyOf escapes the parts, so that no name can run into the next.
func keyOf(kind string, parts ...any) string {
	key := []string{kind}
	for _, part := range parts {
		key = append(key, url.PathEscape(fmt.Sprint(part)))
	}
	return strings.Join(key, "/")
}

// batch gathers what differs between the memory and the stored entries.
type batch struct {
	stored  map[string]string
	changes map[string]string // "" deletes a key
}

func (b *batch) lacks(key string) bool { return b.stored[key] == "" }

func (b *batch) put(key string, value any) {
	data, _ := json.Marshal(value) // only a time beyond the year 9999 does not encode, and see [storable]
	if text := strconv.Itoa(localFormat) + ":" + string(data); text != b.stored[key] {
		b.changes[key] = text
	}
}

// storable brings a time within the years that JSON can hold.
func storable(t time.Time) time.Time {
	if last := time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC); t.After(last) {
		return last
	}
	return t.UTC()
}

func (b *batch) addNewRun(m *memory, r *memoryRun) {
	if key := keyOf("plan", r.PlanHash); b.lacks(key) && b.changes[key] == "" {
		b.put(key, m.plans[r.PlanHash])
	}
	b.put(keyOf("start", r.ID), localStart{
		ID: r.ID, Graph: r.Graph, Dir: []byte(r.Dir), PlanHash: r.PlanHash, Created: storable(r.Created), ThreadID: r.ThreadID, ThreadBase: r.threadBase,
		Entry: localEntry(r.entry),
	})
	b.addRun(r)
}

// addRun, addNote and addThread do nothing with nil.
func (b *batch) addRun(r *memoryRun) {
	if r == nil {
		return
	}
	box := &r.mailbox
	b.put(keyOf("row", r.ID), localRow{
		Status: r.Status, Updated: storable(r.Updated), Records: len(r.records), Failures: r.Failures, DeadLetters: r.DeadLetters,
		Expires: storable(r.Expires), Wakes: storable(r.Wakes), Takeovers: r.Takeovers, Questions: r.Questions,
		Owner: r.Owner, LeaseUntil: storable(r.LeaseUntil), StopRequested: r.StopRequested,
		Letters: len(box.Letters), LettersRead: box.read, MailClosed: storable(box.Closed), Address: box.address,
	})
	for n := len(r.records); n > 0 && b.lacks(keyOf("record", r.ID, n)); n-- {
		b.put(keyOf("record", r.ID, n), localRecord(r.records[n-1]))
	}
	for n := len(box.Letters); n > 0 && b.lacks(keyOf("letter", r.ID, n)); n-- {
		b.put(keyOf("letter", r.ID, n), box.Letters[n-1])
	}
	b.addThread(r.thread)
}

func (b *batch) addNote(r *memoryRun) {
	if r != nil && (r.note != nil || !b.lacks(keyOf("note", r.ID))) {
		b.put(keyOf("note", r.ID), r.note)
	}
}

func (b *batch) addThread(t *memoryThread) {
	if t == nil {
		return
	}
	b.put(keyOf("thread", t.Graph, t.ID), localThread{
		Graph: t.Graph, ID: t.ID, Version: t.Version, Changes: len(t.changes), Updated: storable(t.Updated), Exists: t.Exists, LatestRun: t.row().LatestRun,
	})
	for version := t.Version; ; version-- {
		key := keyOf("change", t.Graph, t.ID, version)
		change, kept := t.changes[version]
		if !kept || !b.lacks(key) || b.changes[key] != "" {
			return
		}
		b.put(key, localChange{change.base, change.data})
	}
}

// keepOnly is for after a prune. It deletes every key that the memory no longer needs.
func (b *batch) keepOnly(m *memory) {
	all := batch{changes: map[string]string{}}
	for _, r := range m.runs {
		all.addNewRun(m, r)
		all.addNote(r)
	}
	for _, t := range m.threads {
		all.addThread(t)
	}
	for key, stored := range b.stored {
		if needed := all.changes[key]; needed != stored && key != signingKeyKey {
			b.changes[key] = needed
		}
	}
}

// entryReader keeps the first error.
type entryReader struct {
	entries map[string]string
	err     error
}

func (e *entryReader) damaged(key, problem string) {
	if e.err == nil {
		e.err = fmt.Errorf("%w: the key %q of localStorage %s: delete the stored runs to start afresh", ErrCorrupted, key, problem)
	}
}

func (e *entryReader) get(key string, into any) {
	text, found := e.entries[key]
	data, known := strings.CutPrefix(text, strconv.Itoa(localFormat)+":")
	if !found {
		e.damaged(key, "is missing")
	} else if !known || json.Unmarshal([]byte(data), into) != nil {
		e.damaged(key, "cannot be read")
	}
}

func (e *entryReader) getIfThere(key string, into any) {
	if _, found := e.entries[key]; found {
		e.get(key, into)
	}
}

func readEntries(entries map[string]string) (*memory, error) {
	for _, text := range entries {
		prefix, _, cut := strings.Cut(text, ":")
		if format, _ := strconv.Atoi(prefix); cut && format > localFormat {
			return nil, fmt.Errorf("%w: localStorage has format %d, and this release reads up to %d: reload the page", ErrNewerFormat, format, localFormat)
		}
	}
	m, e := NewMemory().(*memory), &entryReader{entries: entries}
	for key := range entries {
		if id, isRow := strings.CutPrefix(key, "row/"); isRow {
			e.readRun(m, id)
		}
	}
	for key := range entries {
		if strings.HasPrefix(key, "thread/") {
			e.readThread(m, key)
		}
	}
	for _, r := range m.runs {
		if r.thread = m.threads[threadName{r.Graph, r.ThreadID}]; r.thread == nil && r.ThreadID != "" {
			e.damaged(keyOf("thread", r.Graph, r.ThreadID), "is missing")
		}
	}
	e.getIfThere(signingKeyKey, &m.signingKey)
	if e.err != nil {
		return nil, e.err
	}
	return m, nil
}

func (e *entryReader) readRun(m *memory, escapedID string) {
	var start localStart
	var row localRow
	e.get("start/"+escapedID, &start)
	e.get("row/"+escapedID, &row)
	if row.Records < 1 {
		e.damaged("row/"+escapedID, "counts no record")
	}
	r := &memoryRun{threadBase: start.ThreadBase, entry: index.Entry(start.Entry), Run: Run{
		ID: start.ID, Graph: start.Graph, Dir: string(start.Dir), PlanHash: start.PlanHash, Created: start.Created, ThreadID: start.ThreadID,
		Status: row.Status, Updated: row.Updated, Failures: row.Failures, DeadLetters: row.DeadLetters, Expires: row.Expires,
		Questions: row.Questions, Wakes: row.Wakes, Takeovers: row.Takeovers, Owner: row.Owner, LeaseUntil: row.LeaseUntil, StopRequested: row.StopRequested,
	}}
	r.mailbox = memoryMailbox{Mail: Mail{Closed: row.MailClosed}, read: row.LettersRead, address: row.Address}
	for n := 1; n <= row.Records && e.err == nil; n++ {
		var record localRecord
		e.get(keyOf("record", r.ID, n), &record)
		r.records, r.Seq = append(r.records, Record(record)), record.Seq
	}
	for n := 1; n <= row.Letters && e.err == nil; n++ {
		var letter []byte
		e.get(keyOf("letter", r.ID, n), &letter)
		r.mailbox.Letters = append(r.mailbox.Letters, letter)
	}
	e.getIfThere(keyOf("note", r.ID), &r.note)
	if m.plans[r.PlanHash] == nil {
		var plan []byte
		e.get(keyOf("plan", r.PlanHash), &plan)
		m.plans[r.PlanHash] = plan
	}
	m.runs[r.ID] = r
}

func (e *entryReader) readThread(m *memory, key string) {
	var row localThread
	e.get(key, &row)
	t := m.thread(row.Graph, row.ID)
	t.Version, t.Updated, t.Exists, t.latest = row.Version, row.Updated, row.Exists, m.runs[row.LatestRun]
	for version := t.Version; len(t.changes) < row.Changes && e.err == nil; version-- {
		var change localChange
		e.get(keyOf("change", t.Graph, t.ID, version), &change)
		t.changes[version] = memoryChange{change.Data, change.Base}
	}
	m.threads[threadName{t.Graph, t.ID}] = t
}
