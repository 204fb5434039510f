//go:build unix

package e2e

import (
	"crypto/rand"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/schema/jsonvalue"
)

var fullThreads = flag.Bool("full-threads", false, "race for 25 turns a client, and take a thread through 1,000 turns")

const chatting = `
name: chat
inputs: {say: string}
thread: {id: one, keys: [said, turns]}
state:
  said: {type: array, items: string, reducer: append}
  turns: integer
start: ask
nodes:
  ask: {http: {url: API/model}, set: {said: ["${{ inputs.say }}"], turns: "${{ len(state.said) + 1 }}"}, next: end}
`

// say takes a turn through a server. It gives 0 if that did not answer.
func say(url, text string) (status int, body []byte) {
	request := jsonvalue.Text(map[string]any{"inputs": map[string]any{"say": text}, "wait": true})
	response, err := http.Post(url+"/v1/graphs/chat/runs", "application/json", strings.NewReader(request))
	if err != nil {
		return 0, nil
	}
	defer response.Body.Close()
	body, _ = io.ReadAll(response.Body)
	return response.StatusCode, body
}

// succeeds runs a command, and returns what it printed.
func (s *site) succeeds(args ...string) []byte {
	s.Helper()
	p := s.command(args...)
	if err := p.Run(); err != nil {
		s.Fatalf("%v: %v\n%s", args, err, &p.stderr)
	}
	return p.stdout.Bytes()
}

func (s *site) thread(graph, id string) (thread runtime.Thread) {
	s.Helper()
	if err := json.Unmarshal(s.succeeds("threads", "show", graph, id, "--format", "json"), &thread); err != nil {
		s.Fatal(err)
	}
	return thread
}

func (s *site) chatHas(want []any) {
	s.Helper()
	values := s.thread("chat", "one").Values
	if said := values["said"].([]any); !slices.Equal(said, want) || values["turns"] != float64(len(want)) {
		s.Fatalf("the thread has %d texts after %v turns, and not the %d that were said", len(said), values["turns"], len(want))
	}
}

func TestTwentyClientsRaceOnOneThread(t *testing.T) {
	onBothStores(t, func(s *site) {
		const clients = 20
		turns := 2
		if *fullThreads {
			turns = 25
		}
		s.write("chat.graph.yaml", chatting)
		_, first := s.serve("--max-rate", "100000")
		_, second := s.serve("--max-rate", "100000")
		said := make([]any, clients*turns) // in the order that the runs gave
		var refused atomic.Int32
		var racing sync.WaitGroup
		for client := range clients {
			racing.Go(func() {
				for turn := 0; turn < turns && !s.Failed(); {
					text := fmt.Sprint("client ", client, " turn ", turn)
					var body []byte
					if client < 2 {
						p := s.command("run", "chat.graph.yaml", "-i", "say="+text)
						_ = p.Run() // the run has its status
						body = p.stdout.Bytes()
					} else {
						_, body = say([]string{first, second}[client%2], text)
					}
					var run runtime.Run
					switch err := json.Unmarshal(body, &run); {
					case err == nil && howEnded(run) == "completed":
						said[int(run.Outputs["turns"].(float64))-1] = text
						turn++
					case err == nil && howEnded(run) == "stale_state" && strings.HasPrefix(run.Error.Message, "run `"):
						refused.Add(1)
						time.Sleep(20 * time.Millisecond)
					default:
						s.Errorf("%s got %s", text, body)
					}
				}
			})
		}
		racing.Wait()
		s.chatHas(said)
		if s.Logf("%d turns, %d refusals", len(said), refused.Load()); refused.Load() == 0 {
			s.Error("there was no race")
		}
	})
}

// storeSize counts SQLite's files, or PostgreSQL's tables with their indexes, without a vacuum.
func (s *site) storeSize() (size int64) {
	if s.postgres == nil {
		for _, file := range must(os.ReadDir(filepath.Dir(s.store))) {
			size += must(file.Info()).Size()
		}
		return size
	}
	db := must(sql.Open("pgx", s.store))
	defer db.Close()
	if err := db.QueryRow(`SELECT sum(pg_total_relation_size(tablename::text))::bigint FROM pg_tables WHERE tablename LIKE 'graphc%'`).Scan(&size); err != nil {
		s.Fatal(err)
	}
	return size
}

func TestALongThreadStaysSmall(t *testing.T) {
	onBothStores(t, func(s *site) {
		const perTurn = 5000                // bytes
		turns, spare := 100, int64(550_000) // for the empty tables and indexes
		if *fullThreads {
			turns, spare = 1000, 0
			if s.postgres != nil {
				spare = 650_000 // it fills its pages less, and no vacuum has run yet
			}
		}
		s.write("chat.graph.yaml", chatting)
		server, url := s.serve()
		var said []any
		var turnTimes, readTimes []time.Duration
		var middle runtime.Run
		for turn := range turns {
			noise := make([]byte, 768)
			_, _ = rand.Read(noise) // it never fails
			text, began := base64.StdEncoding.EncodeToString(noise), time.Now()
			status, body := say(url, text)
			said, turnTimes = append(said, text), append(turnTimes, time.Since(began))
			if status != http.StatusOK || turn == turns/2 && json.Unmarshal(body, &middle) != nil {
				s.Fatalf("turn %d got %d %.300s", turn, status, body)
			}
			if turn >= turns-21 {
				began = time.Now()
				response := must(http.Get(url + "/v1/graphs/chat/threads/one")) //nolint:bodyclose // it is closed below
				_, _ = must(io.Copy(io.Discard, response.Body)), response.Body.Close()
				readTimes = append(readTimes, time.Since(began))
			}
		}
		median := func(times []time.Duration) time.Duration { return slices.Sorted(slices.Values(times))[len(times)/2] }
		s.Logf("an early turn takes %v, a late one %v, and reading the thread %v", median(turnTimes[:21]), median(turnTimes[turns-21:]), median(readTimes))
		_, _ = server.Process.Signal(syscall.SIGTERM), server.Wait()

		isSmall := func(when string) {
			size := s.storeSize()
			if s.Logf("%s the store has %d bytes", when, size); size >= int64(turns)*perTurn+spare {
				s.Error("that is too much")
			}
			s.chatHas(said)
		}
		isSmall(fmt.Sprint("after ", turns, " turns"))
		if shown := s.start("show", middle.ID, "--format", "json").ends("completed"); !jsonvalue.Equal(shown.Outputs, middle.Outputs) {
			s.Errorf("the run of turn %v has other outputs by now", middle.Outputs["turns"])
		}
		s.succeeds("prune", "--older-than", "0s")
		isSmall("after a prune")
		s.start("run", "chat.graph.yaml", "-i", "say=more").ends("completed")
		s.chatHas(append(said, "more"))
	})
}

func TestAKilledRunHoldsItsThread(t *testing.T) {
	onBothStores(t, func(s *site) {
		s.write("chat.graph.yaml", chatting)
		s.start("run", "chat.graph.yaml", "-i", "say=a").ends("completed")
		s.whenCalled(func(_ http.ResponseWriter, r *http.Request) bool { <-r.Context().Done(); return true })
		victim := s.start("run", "chat.graph.yaml", "-i", "say=b", "--id", "victim")
		s.await("its call", func() bool { return len(s.called("/model")) == 2 })
		_, _ = victim.Process.Kill(), victim.Wait()
		s.lapse()
		s.whenCalled(nil)
		if run := s.start("run", "chat.graph.yaml", "-i", "say=c").ends("stale_state"); run.Error.Context["latest_run"] != "victim" {
			s.Errorf("the refusal is %+v", run.Error)
		}
		s.start("resume", "victim").ends("completed")
		s.chatHas([]any{"a", "b"})
	})
}
