//go:build unix

package store_test

import (
	"fmt"
	"strings"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

type object = map[string]any

func (s subject) found(query store.Query) []store.Found {
	return must(s.store.(store.Finder).Find(s.Context(), query))
}

func (s subject) finds(query store.Query, want string) {
	s.Helper()
	var ids []string
	for _, run := range s.found(query) {
		ids = append(ids, run.ID)
	}
	if got := strings.Join(ids, " "); got != want {
		s.Errorf("%#v\nfinds %q, want %q", query, got, want)
	}
}

// startWith adds a run that is so many seconds newer than the epoch.
func (s subject) startWith(id string, second int64, inputs object) {
	run := newRun("g")
	run.Inputs = inputs
	for range 2 { // a write whose answer was lost is made again
		s.is(s.store.Create(s.Context(), run, commit(id, "a", 0, second, event.Running)), nil)
	}
}

func testSearch(s subject) {
	many := make([]any, 101)
	for i := range many {
		many[i] = fmt.Sprintf("<%d>", i+1)
	}
	long := strings.Repeat("é", 97) + "endmore"
	s.startWith("Order-7", 1, object{"company": "Acme GmbH", "number": 4711, "rush": true})
	s.startWith("order_8", 2, object{"company": "acme", "tags": []any{"red", object{"size": 2.5, "colour": "blue"}}})
	s.startWith("signs", 3, object{"text": "100% a_b\\ it's \"so\"\n  next a=b", "bytes": "nul\x00bad\xff\xfe!"})
	s.startWith("letters", 4, object{"a": "ÉCOLE Straße", "b": "ΟΔΟΣ Москва"})
	s.startWith("long", 5, object{"text": long, "many": many})
	s.startWith("none", 6, nil)
	for text, want := range map[string]string{
		"": "none long letters signs order_8 Order-7", "  ": "none long letters signs order_8 Order-7",
		"oRDer": "order_8 Order-7", "order-7": "Order-7", "order_": "order_8", "rder": "", "order-77": "",
		" ACME ": "order_8 Order-7", "me gm": "Order-7", "471": "Order-7", "４７１１": "Order-7", "true": "Order-7",
		"red": "order_8", "2.5": "order_8", "blue": "order_8", "company": "", "colour": "", "gmbh 4711": "", "gmbh\n4711": "",
		"%": "signs", "_": "signs", "1%b": "", "a_m": "", "\\": "signs", "it’s “so” next": "signs", "' OR 1=1 --": "",
		"\x00": "signs", "l\x00b": "signs", "\x00x": "", "bad\xff\xfe!": "signs",
		"école": "letters", "e\u0301cole": "letters", "STRASSE": "letters", "οδος": "letters", "мОСКВА": "letters",
		"éend": "long", "more": "", long: "long", "<100>": "long", "<101>": "",
	} {
		s.finds(store.Query{Search: text}, want)
	}
	s.startWith("20260101-093000-k3v9x1qa", 7, nil)
	s.finds(store.Query{Search: "K3V9"}, "20260101-093000-k3v9x1qa")
	s.finds(store.Query{Search: "0930"}, "")
	for inputs, want := range map[string]string{
		"company=acme": "order_8", "company=Acme": "", "company=Acme GmbH": "Order-7", "company=": "", "text=acme": "",
		"number=4711": "Order-7", "number=471": "", "rush=true&number=4711": "Order-7", "rush=true&company=acme": "",
		"tags=red&tags=2.5": "order_8", `tags=["red", {"size": 2.5, "colour": "blue"}]`: "order_8", `tags=["red"]`: "",
		"text=100% a_b\\ it's \"so\"\n  next a=b": "signs", "text=%": "", "bytes=nul\x00bad\xff\xfe!": "signs",
		"text=" + long: "long", "text=" + long + "!": "", "many=<100>": "long", "many=<101>": "",
	} {
		s.finds(store.Query{Inputs: strings.Split(inputs, "&")}, want)
	}
	s.finds(store.Query{Search: "acme", Inputs: []string{"rush=true"}}, "Order-7")
	s.finds(store.Query{Search: "acme", Filter: store.Filter{Graph: "h"}}, "")

	for id, want := range map[string]string{
		"none": `{}`, "order_8": `{"company":"acme","tags":["red",{"colour":"blue","size":2.5}]}`,
		"long": `{"many":"[\"<1>\",\"<2>\",\"<3>\",\"<4>\",\"<5>\",\"<6>\",\"<7>\",\"<8>\",\"<9>\",\"<10>…","text":"` + strings.Repeat("é", 60) + `…"}`,
	} {
		row := s.found(store.Query{Search: id})[0]
		s.equal(string(row.Inputs), want)
		s.equal(row.Run, must(s.store.Get(s.Context(), id)))
	}
}

func testSearchPages(s subject) {
	for i, id := range []string{"e", "b", "d", "c", "a", "f"} {
		s.startWith(id, []int64{3, 2, 2, 2, 1, 2}[i], object{"kind": "same", "own": id})
	}
	s.lapse()
	for _, query := range []store.Query{{}, {Search: "sam"}, {Inputs: []string{"kind=same"}}, {NeedsPerson: true}, {NeedsPerson: true, Search: "sam"}} {
		query.Limit = 2
		for _, page := range []string{"e f", "d c", "b a"} {
			s.finds(query, page)
			query.After = &s.found(query)[1].Run
		}
		s.finds(query, "")
	}
	// A pruned run leaves nothing that a new one with its id and time could take for its own.
	s.equal(must(s.store.Prune(s.Context(), epoch.Add(time.Hour))), 6)
	s.startWith("e", 3, object{"kind": "other"})
	s.finds(store.Query{Search: "same"}, "")
	s.finds(store.Query{Search: "other"}, "e")
}

func testFindByThread(s subject) {
	for i, names := range [][2]string{{"g", "Käse 100%"}, {"g", "other"}, {"h", "Käse 100%"}, {"g", "Käse 100%"}} {
		run := newRun(names[0])
		run.Thread = &store.ThreadStart{ID: names[1]}
		s.is(s.store.Create(s.Context(), run, commit(fmt.Sprint("r", i), "a", 0, int64(i+1), event.Completed)), nil)
	}
	s.startWith("apart", 9, nil)
	for id, want := range map[string]string{"Käse 100%": "r3 r2 r0", "käse 100%": "", "%": "", "\x00": "", "\xff": ""} {
		s.finds(store.Query{Thread: id}, want)
	}
	s.finds(store.Query{Thread: "Käse 100%", Filter: store.Filter{Graph: "g"}}, "r3 r0")
	s.finds(store.Query{Thread: "Käse 100%", Search: "R2"}, "r2")
	s.finds(store.Query{Search: "KÄSE 100%"}, "r3 r2 r0")
}

func testNeedsPerson(s subject) {
	ctx, second := s.Context(), int64(0)
	add := func(id string, status event.Status, questions, deadLetters int) {
		second++
		c := commit(id, "a", 0, second, status)
		c.Questions, c.DeadLetters = questions, deadLetters
		s.is(s.store.Create(ctx, newRun("g"), c), nil)
	}
	goOn := func(id string, status event.Status, questions int) {
		seq := must(s.store.Acquire(ctx, id, "a")).Seq
		c := commit(id, "a", seq, seq+1, status)
		c.Questions = questions
		s.is(s.store.Append(ctx, c), nil)
		s.equal(must(s.store.Get(ctx, id)).Questions, questions)
	}
	sleep := func(id string, length time.Duration) {
		s.is(s.store.(store.Tended).Sleep(ctx, id, "a", time.Now().Add(length)), nil)
	}
	add("killed", event.Running, 0, 0)
	add("killed-asking", event.Running, 1, 0)
	s.lapse()
	add("completed", event.Completed, 0, 0)
	add("degraded", event.Degraded, 0, 1)
	add("failed", event.Failed, 0, 0)
	add("paused", event.Paused, 2, 0)
	add("stopped", event.Stopped, 1, 0)
	add("stopped-with-gap", event.Stopped, 0, 1)
	add("running", event.Running, 0, 0)
	add("asking", event.Running, 1, 0)
	add("asleep", event.Running, 0, 0)
	add("asleep-asking", event.Running, 1, 0)
	add("overslept", event.Running, 0, 0)
	sleep("asleep", time.Hour)
	sleep("asleep-asking", time.Hour)
	sleep("overslept", -time.Hour)
	s.finds(store.Query{NeedsPerson: true}, "overslept asleep-asking asking stopped-with-gap paused failed degraded killed-asking killed")
	s.finds(store.Query{NeedsPerson: true, Filter: store.Filter{Statuses: []event.Status{event.Running}}}, "asleep-asking asking")
	s.finds(store.Query{NeedsPerson: true, Filter: store.Filter{Graph: "g", Limit: 2}}, "overslept asleep-asking")
	s.finds(store.Query{NeedsPerson: true, Filter: store.Filter{Graph: "h"}}, "")

	goOn("running", event.Running, 3)
	goOn("asking", event.Running, 0)
	goOn("paused", event.Completed, 0)
	goOn("degraded", event.Running, 0) // its repair has begun
	goOn("killed", event.Running, 0)
	s.finds(store.Query{NeedsPerson: true}, "overslept asleep-asking running stopped-with-gap failed killed-asking")
}
