package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
)

// A mood is how a vendor answers.
type mood int

const (
	healthy     mood = iota
	unavailable      // a 503
	empty            // a 200 with nothing in it
	silent           // no answer, until the caller gives up
	dead             // the connection is dropped
)

// vendors is the outside world of the graph: its sources, its two models,
// and the services that take reports and alerts.
type vendors struct {
	mu sync.Mutex
	// moods has each vendor's next answers, one for each call. The last repeats.
	moods   map[string][]mood
	calls   map[string]int
	reports []string
	alerts  []string
}

// flakyVendors gives the vendors on an ordinary bad night.
func flakyVendors() *vendors {
	v := &vendors{moods: map[string][]mood{}, calls: map[string]int{}}
	v.set("registry", unavailable, unavailable, healthy)
	v.set("news", silent, healthy)
	v.set("enrich", empty)
	v.set("litigation", dead)
	return v
}

// set says how a vendor answers from now on. set(name, healthy) heals it.
func (v *vendors) set(name string, moods ...mood) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.moods[name] = moods
}

// A tally is what the vendors have received.
type tally struct {
	calls           map[string]int
	reports, alerts []string
}

// takeTally gives what has arrived since it was last called.
func (v *vendors) takeTally() tally {
	v.mu.Lock()
	defer v.mu.Unlock()
	t := tally{v.calls, v.reports, v.alerts}
	v.calls, v.reports, v.alerts = map[string]int{}, nil, nil
	return t
}

// call counts a call, and gives the mood in which it is answered.
func (v *vendors) call(name string) mood {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.calls[name]++
	moods := v.moods[name]
	if len(moods) == 0 {
		return healthy
	}
	if len(moods) > 1 {
		v.moods[name] = moods[1:]
	}
	return moods[0]
}

func (v *vendors) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Go's client silently repeats a GET whose reused connection was dropped,
	// which would make one attempt count as two calls.
	w.Header().Set("Connection", "close")
	name, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if r.URL.Path == chatPath { // each model is a vendor of its own
		if name, body, err = readChat(body); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
	}
	switch v.call(name) {
	case unavailable:
		http.Error(w, "try again later", http.StatusServiceUnavailable)
	case empty:
		w.WriteHeader(http.StatusOK)
	case silent:
		<-r.Context().Done()
	case dead:
		panic(http.ErrAbortHandler) // how a handler drops its connection
	case healthy:
		v.answer(w, name, body)
	}
}

func (v *vendors) answer(w http.ResponseWriter, name string, body []byte) {
	answer, known := records()[name]
	switch name {
	case largeModel, cheapModel:
		var err error
		if answer, err = complete(name, body); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
	case "reports":
		answer = v.keep(&v.reports, body)
	case "alerts":
		answer = v.keep(&v.alerts, body)
	default:
		if !known {
			http.Error(w, "no such vendor", http.StatusNotFound)
			return
		}
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintln(w, answer)
}

func (v *vendors) keep(inbox *[]string, body []byte) (receipt string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	*inbox = append(*inbox, string(body))
	return `{"received": true}`
}

// records has what each source knows. It is the same for every company.
func records() map[string]string {
	return map[string]string{
		"registry":      `{"number": "0451207", "status": "active"}`,
		"sanctions":     `{"matches": []}`,
		"enrich":        `{"staff": 42, "sector": "tools"}`,
		"enrich_backup": `{"staff": 40}`,
		"filings":       `{"overdue": false}`,
		"litigation":    `{"open_cases": 1}`,
		"news":          `{"articles": 7}`,
		"patents":       `{"granted": 3}`,
		"ownership":     `{"parent": null}`,
		"reviews":       `{"rating": 4.3}`,
	}
}
