package main

import (
	"fmt"
	"strconv"
	"strings"
)

const megabyte = 1e6

// row is one piece of work, and the goal for it.
type row struct {
	work   string
	want   int // the result that everyone must get
	rounds int // times the flag's; 0 for a single round, where nothing is timed
	graphc contender
	peers  []peer
	figure figure
	goal   string
	// met is given graphc's sample and the first peer's.
	met func(own, peer sample) bool
}

// peer has a contender for each of its modes, and counts with its best.
type peer struct {
	name  string
	modes []contender
}

type figure struct {
	of   func(sample) float64
	show func(float64) string
}

var (
	elapsed   = figure{func(s sample) float64 { return s.Millis }, showMillis}
	storeSize = figure{func(s sample) float64 { return s.Bytes }, showBytes}
	memory    = figure{func(s sample) float64 { return s.peak }, showBytes}
	runRate   = figure{elapsed.of, func(millis float64) string { return grouped(1000/millis) + " runs/s" }}
)

func within(times float64) func(own, peer sample) bool {
	return func(own, peer sample) bool { return own.Millis <= times*peer.Millis }
}

func (b *bench) rows() []row {
	validate := func(size int) []peer { return []peer{{"actionlint", []contender{b.lintChain(size)}}} }
	inMemory := func(work, shape string, size, want int, f figure, einoModes ...string) row {
		eino := peer{name: "eino"}
		for _, mode := range einoModes {
			eino.modes = append(eino.modes, inWorker("eino-"+shape, size, mode))
		}
		return row{work, want, 3, inWorker(shape, size), []peer{eino, {"LangGraph JS", []contender{b.inLangGraph(shape, size)}}}, f, "eino's time", within(1)}
	}
	langGraph := func(name, work string, size int) peer { return peer{name, []contender{b.inLangGraph(work, size)}} }
	underMemory := func(limit float64) func(own, _ sample) bool {
		return func(own, _ sample) bool { return own.peak < limit*megabyte }
	}
	onPostgres := func(work, shape string, size, want int, goal string, times float64) row {
		return row{work, want, 3, b.onPostgres(shape, size), []peer{
			{"DBOS", []contender{b.onPostgres("dbos-"+shape, size)}}, {"a bare insert for each step", []contender{b.onPostgres("bare-"+shape, size)}},
		}, elapsed, goal, within(times)}
	}
	return []row{
		{"`validate`, 10 nodes", 0, 40, b.validateChain(10), validate(10), elapsed, "under 15 ms",
			func(own, _ sample) bool { return own.Millis < 15 }},
		{"`validate`, 1,000 nodes", 0, 6, b.validateChain(1000), validate(1000), elapsed, "its time", within(1)},
		{"`validate`, 10,000 nodes", 0, 3, b.validateChain(10000), validate(10000), elapsed, "its time", within(1)},
		{"`validate`, 10,000 nodes: memory", 0, 1, b.validateChain(10000), validate(10000), memory, "under 130 MB", underMemory(130)},
		inMemory("In memory: a loop of 10,000", "loop", 10000, 10000, elapsed, pregel),
		inMemory("In memory: a chain of 1,000", "chain", 1000, 1000, elapsed, pregel, dag),
		inMemory("In memory: a fan-out of 1,000", "fan-out", 1000, 1000, elapsed, pregel, dag),
		inMemory("In memory: a 3-node run, repeated", "chain", 3, 3, runRate, pregel, dag),
		{"On SQLite: a loop of 10,000, each commit synced", 10000, 1, inWorker("stored-loop", 10000), []peer{
			langGraph("LangGraph JS, not synced", "stored-loop", 10000), langGraph("synced", "synced-loop", 10000),
		}, elapsed, "half its time", within(0.5)},
		onPostgres("On PostgreSQL: 1,000 steps in a row", "steps", 1000, 1000, "half DBOS's time", 0.5),
		onPostgres("On PostgreSQL: 50 clients, 2,000 three-step runs", "clients", 2000, 2000*shortSteps, "0.4 of DBOS's time", 0.4),
		{"Store size after 1,000 appends of 1 KB", 1000, 0, inWorker("appends", 1000), []peer{
			langGraph("LangGraph JS, delta channel", "delta-appends", 1000), langGraph("by default", "appends", 1000),
		}, storeSize, "under 3 MB", func(own, _ sample) bool { return own.Bytes < 3*megabyte }},
		{"200 uneven waits with a 2 s critical path, on SQLite", 200, 1, inWorker("waits", 200), nil, elapsed, "within 10%",
			func(own, _ sample) bool { return own.Millis <= 1.1*criticalPath.Seconds()*1000 }},
		{"1,000 runs at once waiting on HTTP, on SQLite: memory", 1000, 1, atOnce(1000), nil, memory, "under 300 MB, none lost", underMemory(300)},
	}
}

func (b *bench) wants(work string) bool {
	return b.wanted.MatchString(work) && (b.postgres != "" || !strings.Contains(work, "PostgreSQL"))
}

// compare prints the table of peers, and reports whether every goal is met.
func (b *bench) compare() (bool, error) {
	fmt.Println("\n| Work | graphc | Peers | Ratio to the first peer | Goal | Met |\n|---|---|---|---|---|---|")
	allMet := true
	for _, r := range b.rows() {
		if !b.wants(r.work) {
			continue
		}
		contenders := []contender{r.graphc}
		for _, p := range r.peers {
			contenders = append(contenders, p.modes...)
		}
		samples, err := b.medians(max(r.rounds*b.rounds, 1), contenders...)
		if err != nil {
			return false, fmt.Errorf("%s: %w", r.work, err)
		}
		for i, s := range samples {
			if s.Result != r.want {
				return false, fmt.Errorf("%s: contender %d gave %d, not %d", r.work, i, s.Result, r.want)
			}
		}
		allMet = r.print(samples[0], samples[1:]) && allMet
	}
	return allMet, nil
}

func (r *row) print(own sample, others []sample) (met bool) {
	var first sample
	var shown []string
	ratio := ""
	for i, p := range r.peers {
		best := others[0]
		for _, s := range others[:len(p.modes)] {
			if r.figure.of(s) < r.figure.of(best) {
				best = s
			}
		}
		if i == 0 {
			first, ratio = best, fmt.Sprintf("%.2f", r.figure.of(own)/r.figure.of(best))
		}
		shown, others = append(shown, p.name+": "+r.figure.show(r.figure.of(best))), others[len(p.modes):]
	}
	met = r.met(own, first)
	fmt.Printf("| %s | %s | %s | %s | %s | %s |\n", r.work, r.figure.show(r.figure.of(own)), strings.Join(shown, "; "), ratio, r.goal, yesOrNo(met))
	return met
}

// scale prints what ten times the work costs, and reports whether that is linear.
func (b *bench) scale() (bool, error) {
	// A larger heap fits caches worse, so linear work takes more than ten
	// times as long. Quadratic work would take a hundred.
	const tolerated = 20
	worker := func(name string) func(int) contender { return func(size int) contender { return inWorker(name, size) } }
	fmt.Println("\n| Work | Size | Time | Memory | At ten times the size | Memory | Growth in time | In memory | Linear |\n|---|---|---|---|---|---|---|---|---|")
	allLinear := true
	for _, r := range []struct {
		work string
		size int
		at   func(size int) contender
	}{
		{"`validate`", 10000, b.validateChain},
		{"A loop", 10000, worker("loop")},
		{"A chain", 1000, worker("chain")},
		{"A fan-out", 1000, worker("fan-out")},
		{"A wider fan-out", 10000, worker("fan-out")},
		{"A `foreach`", 10000, worker("foreach")},
		{"A loop on SQLite", 10000, worker("stored-loop")},
		{"Appends of 1 KB on SQLite", 1000, worker("appends")},
		{"Uneven waits", 200, worker("waits")},
		{"Runs at once", 1000, atOnce},
		{"Resuming after that many steps", 10000, resuming},
		{"Listing the newest 50 of that many runs", 10000, worker("list")},
	} {
		if !b.wanted.MatchString("scale " + r.work) {
			continue
		}
		s, err := b.medians(b.rounds, r.at(r.size), r.at(10*r.size))
		if err != nil {
			return false, fmt.Errorf("%s: %w", r.work, err)
		}
		slower, larger := s[1].Millis/s[0].Millis, s[1].peak/s[0].peak
		linear := slower <= tolerated && larger <= tolerated
		allLinear = allLinear && linear
		fmt.Printf("| %s | %s | %s | %s | %s | %s | %.1f× | %.1f× | %s |\n", r.work, grouped(float64(r.size)),
			showMillis(s[0].Millis), showBytes(s[0].peak), showMillis(s[1].Millis), showBytes(s[1].peak), slower, larger, yesOrNo(linear))
	}
	return allLinear, nil
}

func yesOrNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "**no**"
}

func showMillis(millis float64) string { return rounded(millis) + " ms" }
func showBytes(bytes float64) string   { return rounded(bytes/megabyte) + " MB" }

func rounded(number float64) string {
	if number < 20 {
		return strconv.FormatFloat(number, 'f', 1, 64)
	}
	return grouped(number)
}

// grouped writes a whole number with commas.
func grouped(number float64) string {
	digits := strconv.FormatFloat(number, 'f', 0, 64)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}
