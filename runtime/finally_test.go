package runtime_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/graphc/graphc/runtime"
)

// locked takes a lock, fetches, and has work. Its `finally` pages unless all went well, and releases.
func locked(undoes, work string) string {
	return `
limits: {deadline: 10m}
start: take
finally: [{when: run.status == "completed", to: release}, {else: page}]
nodes:
  take: {` + ask("take", "") + `, next: fetch}
  fetch: {` + ask("fetch", "") + `, next: work}
  work: {` + work + `, next: end}
  page: {` + ask("page", `status: "${{ run.status }}", code: "${{ run.error?.code }}"`) + `, next: release}
  release: {` + ask("release", "") + `, ` + undoes + ` next: end}`
}

func (w *world) stop(want string) {
	w.Helper()
	run, _ := w.engine().Stop(w.Context(), "r")
	w.check(run, want)
}

func TestFinallyRunsAnewAtEachEnd(t *testing.T) {
	inWorld(t, func(w *world) {
		w.setDown("work")
		w.run(compile(t, locked("", ask("work", ""))), `{"status": "failed", "error": {"node": "work"}, "dead_letters": []}`)
		w.called("fetch page release take work")
		w.setDown("work hangs")
		w.resume(nil, `{"status": "failed", "error": {"code": "deadline"}}`)
		w.called("page release work")
		w.setDown()
		w.resume(nil, `{"status": "completed"}`)
		w.called("release work")
		w.distinctKeys("release", 3)
		w.distinctKeys("work", 1)
	})
}

func TestAResumeDoesAnewWhatWasUndone(t *testing.T) {
	inWorld(t, func(w *world) {
		w.setDown("work")
		w.run(compile(t, locked("undoes: [take],", ask("work", ""))), `{"status": "failed"}`)
		w.called("fetch page release take work")
		w.setDown()
		w.resume(nil, `{"status": "completed", "failures": []}`)
		w.called("release take work")
		w.distinctKeys("take", 2)
		w.distinctKeys("work", 1)
	})
}

func TestARepairPagesNobodyAgainAndTakesTheLockOnlyForWork(t *testing.T) {
	inWorld(t, func(w *world) {
		w.setDown("work")
		w.run(compile(t, locked("undoes: [take],", ask("work", "")+", fallback: dead_letter")), `{"status": "degraded"}`)
		w.called("fetch page release take work")
		w.repair(`{"status": "degraded"}`)
		w.called("release take work")
		w.setDown("release")
		w.repair(`{"status": "degraded", "dead_letters": [{"node": "release"}]}`)
		w.called("release take work")
		w.setDown()
		w.repair(`{"status": "completed"}`)
		w.called("release")
	})
}

func TestAFailureInFinallyIsADeadLetterAndItsBranchGoesOn(t *testing.T) {
	inWorld(t, func(w *world) {
		w.setDown("work", "page")
		w.run(compile(t, locked("", ask("work", ""))), `{"status": "failed", "error": {"node": "work"}, "dead_letters": [{"node": "page"}]}`)
		w.called("fetch page release take work")
	})
}

func TestOneStopRunsFinallyAndAnotherCancelsIt(t *testing.T) {
	for name, sameProcess := range map[string]bool{"in the process": true, "from another": false} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.setDown("work hangs", "page hangs")
				owner, stopper := w.engine(), w.engine()
				if sameProcess {
					stopper = owner
				}
				done := w.background(owner, compile(t, locked("", ask("work", ""))))
				patience, cancel := context.WithTimeout(w.Context(), time.Minute)
				defer cancel()
				run, _ := stopper.Stop(patience, "r")
				w.check(run, `{"error": {"code": "stale_state"}}`)
				w.called("fetch page take work")
				run, _ = stopper.Stop(w.Context(), "r")
				w.check(run, `{"status": "stopped", "dead_letters": [{"source": "finally"}]}`)
				w.check(<-done, `{"status": "stopped"}`)
				w.called("")
			})
		})
	}
}

func TestStoppingAPausedRunRunsFinally(t *testing.T) {
	inWorld(t, func(w *world) {
		w.run(compile(t, locked("undoes: [take],", "interrupt: {message: Well}")), `{"status": "paused"}`)
		w.called("fetch take")
		w.stop(`{"status": "stopped", "interrupts": []}`)
		w.called("page release")
		w.resume(nil, `{"status": "paused"}`)
		w.called("take")
		w.resume(&runtime.Answer{Value: true}, `{"status": "completed"}`)
		w.called("release")
	})
}

func TestAfterAKillInFinallyOnlyThatIsFinished(t *testing.T) {
	for name, finish := range map[string]func(*world, string){
		"resume": func(w *world, want string) { w.resume(nil, want) },
		"stop":   (*world).stop,
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.setDown("work", "release hangs")
				engine := w.engine()
				done := w.background(engine, compile(t, locked("undoes: [take],", ask("work", ""))))
				over, cancel := context.WithCancel(w.Context())
				cancel()
				engine.HandOver(over)
				w.check(<-done, `{"status": "killed"}`)
				w.called("fetch page release take work")
				w.setDown()
				finish(w, `{"status": "failed", "error": {"node": "work"}, "dead_letters": []}`)
				w.called("release")
				w.distinctKeys("release", 1)
			})
		})
	}
}

func TestAForkRunsNoFinallyUntilItEnds(t *testing.T) {
	inWorld(t, func(w *world) {
		w.run(compile(t, locked("", "interrupt: {message: Well}")), `{"status": "paused"}`)
		w.called("fetch take")
		fork, _ := w.engine().Fork(w.Context(), "r", 12, "")
		synctest.Wait()
		w.check(fork, `{"status": "stopped"}`)
		w.called("")
		fork, _ = w.engine().Resume(w.Context(), fork.ID, runtime.ResumeOptions{Answer: &runtime.Answer{Value: true}})
		w.check(fork, `{"status": "completed"}`)
		w.called("release")
	})
}
