//go:build unix

package e2e

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/store/sqlite"
)

const neverHealing = `
name: hopeless
start: a
nodes: {a: {expect: "len(run.id) == 0", fallback: dead_letter, next: end}}
outputs: {gaps: "${{ state.dead_letters }}"}
`

func TestARunThatNeverHealsIsLeftForLaterAndPruned(t *testing.T) {
	s, now := newSite(t), time.Now()
	p := must(compiler.CompileSource("hopeless.graph.yaml", []byte(neverHealing)).Plan())
	synctest.Test(t, func(t *testing.T) { // its clock stands in for the last day
		kept := must(sqlite.Open(t.Context(), s.store))
		defer kept.Close()
		engine := runtime.New(runtime.Config{Store: kept})
		time.Sleep(time.Until(now.Add(-24 * time.Hour)))
		must(engine.Run(t.Context(), p, runtime.Options{ID: "r"}))
		for range 3 {
			time.Sleep(7 * time.Hour)
			must(engine.Repair(t.Context(), "r", runtime.ResumeOptions{}))
		}
		time.Sleep(time.Minute) // for the engine to stop renewing
	})
	for _, try := range []struct {
		command string
		left    bool
	}{{"repair --all", true}, {"repair r", false}, {"repair --all --force", false}, {"repair --all", true}} {
		before := len(s.history("r"))
		repair := s.start(strings.Fields(try.command)...)
		repair.ends("degraded")
		said, walked := strings.Contains(repair.stderr.String(), "`r` is left until"), len(s.history("r")) > before
		if said != try.left || walked == try.left || repair.ProcessState.ExitCode() != 3 {
			t.Errorf("%s: %v, walked the plan: %v\n%s", try.command, repair.ProcessState, walked, &repair.stderr)
		}
	}
	for _, prune := range []struct{ age, want string }{{"25h", "deleted 0 runs"}, {"23h", "deleted 1 run"}} {
		if p := s.start("prune", "--older-than", prune.age); p.Wait() != nil || !strings.Contains(p.stdout.String(), prune.want) {
			t.Errorf("a prune at %s: %s%s", prune.age, &p.stdout, &p.stderr)
		}
	}
}
