package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/runtime/store/postgres"
	"github.com/graphc/graphc/runtime/store/sqlite"
)

const (
	sleepers = 100000
	idleFor  = 20 * time.Second
	// These runs sleep among the others, and wake: one every napEvery.
	naps, napFor, napEvery = 200, 6 * time.Second, 10 * time.Millisecond
)

const napGraph = `name: nap
inputs: {for: string}
start: nap
nodes:
  nap: {wait: "${{ inputs.for }}", next: end}
`

// idleCost is what sleeping runs cost their server.
type idleCost struct {
	Asleep       int
	Memory       float64 // the server's peak since it started, in bytes
	Core         float64 // its share of one
	Wrote        bool
	Late, Latest time.Duration // the median and the worst
}

// sleeping prints the table of sleeping runs, and reports whether its goals are met.
func (b *bench) sleeping() (bool, error) {
	allMet, header := true, "\n| Work | Memory | Share of a core | Writes | Wakes late by | At worst | Met |\n|---|---|---|---|---|---|---|\n"
	for _, name := range []string{"SQLite", "PostgreSQL"} {
		work := fmt.Sprintf("%s sleeping runs on %s", grouped(sleepers), name)
		if !b.wants(work) {
			continue
		}
		program, err := b.graphc()
		if err != nil {
			return false, err
		}
		var cost idleCost
		on := func(where string) contender {
			return func(dir string) (sample, error) {
				cost = measureSleepers(program, dir, where)
				return sample{}, nil
			}
		}
		take := on("runs.db")
		if name == "PostgreSQL" {
			take = b.inDatabase(on)
		}
		if _, err := b.medians(1, take); err != nil {
			return false, fmt.Errorf("%s: %w", work, err)
		}
		if cost.Asleep != sleepers {
			return false, fmt.Errorf("%s: %d were asleep", work, cost.Asleep)
		}
		met := cost.Memory < 100*megabyte && cost.Core < 0.02 && !cost.Wrote && cost.Latest < time.Second
		writes := "none"
		if cost.Wrote {
			writes = "some"
		}
		fmt.Printf("%s| %s | %s | %.1f%% | %s | %d ms | %d ms | %s |\n", header, work, showBytes(cost.Memory), 100*cost.Core, writes,
			cost.Late.Milliseconds(), cost.Latest.Milliseconds(), yesOrNo(met))
		allMet, header = allMet && met, ""
	}
	return allMet, nil
}

// measureSleepers starts every run through the API of one real server. It reads /proc, so it needs Linux.
func measureSleepers(program, dir, where string) (cost idleCost) {
	mustNot(os.WriteFile(filepath.Join(dir, "nap.graph.yaml"), []byte(napGraph), 0o644))
	command := exec.Command(program, "serve", ".", "--addr", "127.0.0.1:0", "--store", where, "--max-rate", "1000000")
	command.Dir = dir
	log := must(command.StderrPipe())
	mustNot(command.Start())
	defer func() { _, _ = command.Process.Kill(), command.Wait() }()
	s := served{pid: command.Process.Pid, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}}
	for lines := bufio.NewScanner(log); s.URL == ""; {
		if !lines.Scan() || json.Unmarshal(lines.Bytes(), &s) != nil {
			panic("the server did not start: " + lines.Text())
		}
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()

	share(sleepers, func() int { s.start(`{"inputs": {"for": "24h"}}`); return 0 })
	time.Sleep(3 * time.Second) // for the last of them to fall asleep
	written, used := lastWrite(dir, where), s.processorTime()
	time.Sleep(idleFor)
	cost.Core = (s.processorTime() - used).Seconds() / idleFor.Seconds()
	cost.Wrote = lastWrite(dir, where) != written
	db := openStore(dir, where)
	defer db.Close()
	engine := runtime.New(runtime.Config{Store: db})
	late := s.lateness(engine)
	cost.Late, cost.Latest, cost.Memory = late[len(late)/2], late[len(late)-1], s.peakMemory()
	for _, row := range must(engine.List(ctx, store.Filter{Statuses: []event.Status{event.Running}})) {
		if !row.Wakes.IsZero() {
			cost.Asleep++
		}
	}
	return cost
}

// lastWrite gives a mark that changes with each write to the store.
func lastWrite(dir, where string) (mark int64) {
	if !strings.Contains(where, "://") {
		return must(os.Stat(filepath.Join(dir, where+"-wal"))).ModTime().UnixNano()
	}
	conn := must(pgx.Connect(ctx, where))
	defer conn.Close(ctx)
	// A row's xmin is the transaction that last wrote it.
	mustNot(conn.QueryRow(ctx, "SELECT sum(xmin::text::bigint) FROM graphc_runs").Scan(&mark))
	return mark
}

func openStore(dir, name string) store.Store {
	if strings.Contains(name, "://") {
		return must(postgres.Open(ctx, name))
	}
	return must(sqlite.Open(ctx, filepath.Join(dir, name)))
}

// served is a running server.
type served struct {
	URL    string
	pid    int
	client *http.Client
}

func (s *served) start(body string) {
	for {
		response, err := s.client.Post(s.URL+"/v1/graphs/nap/runs", "application/json", strings.NewReader(body))
		mustNot(err)
		answer := must(io.ReadAll(response.Body))
		mustNot(response.Body.Close())
		switch {
		case response.StatusCode == http.StatusTooManyRequests:
			time.Sleep(10 * time.Millisecond)
		case response.StatusCode >= 300:
			panic(string(answer))
		default:
			return
		}
	}
}

// lateness gives, in order, how long after its time each short sleeper's timer fired.
func (s *served) lateness(engine *runtime.Engine) (late []time.Duration) {
	for n := range naps {
		s.start(fmt.Sprintf(`{"run_id": "nap%d", "inputs": {"for": %q}}`, n, napFor))
		time.Sleep(napEvery)
	}
	time.Sleep(napFor + 5*time.Second)
	for n := range naps {
		events := must(engine.History(ctx, fmt.Sprint("nap", n), 0))
		waits := slices.IndexFunc(events, func(e event.Event) bool { return !e.Until.IsZero() })
		fired := slices.IndexFunc(events, func(e event.Event) bool { return e.Type == event.TimerFired })
		if waits < 0 || fired < 0 {
			panic("a run did not wake within five seconds of its time")
		}
		late = append(late, events[fired].At.Sub(events[waits].Until))
	}
	slices.Sort(late)
	return late
}

func (s *served) processorTime() time.Duration {
	const userField, systemField, tick = 13, 14, 10 * time.Millisecond
	fields := strings.Fields(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", s.pid)))))
	return time.Duration(must(strconv.Atoi(fields[userField]))+must(strconv.Atoi(fields[systemField]))) * tick
}

func (s *served) peakMemory() float64 {
	kilobytes := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", s.pid))))[1]
	return 1024 * float64(must(strconv.Atoi(string(kilobytes))))
}
