package runtime_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

func (o *office) prospect(id, want string) {
	o.Helper()
	prospect, err := o.other.Prospect(o.Context(), id)
	if err != nil {
		o.Fatal(err)
	}
	wantJSON(o.T, []any{len(prospect.Answered), prospect.LeftBehind}, want)
}

func (o *office) stop() {
	o.Helper()
	if _, err := o.other.Stop(o.Context(), "r"); err != nil {
		o.Fatal(err)
	}
}

func (o *office) overtake() {
	o.Helper()
	if _, err := o.other.SetThread(o.Context(), "test", "c", object{"got": 0}); err != nil {
		o.Fatal(err)
	}
}

const inThread = "thread: {id: c, keys: [got]}"

func TestAnAnswerInTheMailboxIsTold(t *testing.T) {
	for _, stopped := range []bool{false, true} {
		inOffice(t, func(o *office) {
			<-o.start(compile(o, oneJob+submits+"next: [done, more]}\n"+awaits+"next: end}\n  more: {interrupt: {message: More}, next: end}"))
			if stopped {
				o.stop()
			}
			o.prospect("r", `[0, false]`)
			o.post(<-o.tokens, 1, runtime.CallbackAccepted)
			o.prospect("r", `[1, false]`)
			if !stopped {
				summary, _ := o.other.Summary(o.Context(), time.Now())
				wantJSON(o.T, summary, `{"open": [{"asking": ["more"], "answered": ["done"]}]}`)
			}
			wantJSON(o.T, o.resume("r"), `{"status": "paused", "interrupts": [{"node": "more"}]}`)
			o.prospect("r", `[0, false]`)
		})
	}
}

func TestARunThatItsThreadHasLeftTakesNoCallback(t *testing.T) {
	inOffice(t, func(o *office) {
		<-o.start(compile(o, inThread+oneJob+submits+"next: done}\n"+awaits+"next: end}"))
		o.stop()
		o.prospect("r", `[0, false]`)
		if _, err := o.other.Fork(o.Context(), "r", 1, "copy"); err != nil {
			t.Fatal(err)
		}
		o.overtake()
		o.prospect("r", `[0, true]`)
		o.prospect("copy", `[0, false]`)
		o.post(<-o.tokens, 1, runtime.CallbackGone)
	})
}

func TestACallbackWaitsForTheRepairOfARunThatItsThreadHasLeft(t *testing.T) {
	inOffice(t, func(o *office) {
		o.down.Store(true)
		<-o.start(compile(o, inThread+oneJob+"  submit: {call: {func: submit, with: {url: \"${{ callback('done') }}\"}}, next: extra}\n"+awaits+`next: end}
  extra: {call: {func: check}, fallback: dead_letter, next: vital}
  vital: {call: {func: check}, next: done}`))
		o.overtake()
		o.prospect("r", `[0, true]`)
		o.post(<-o.tokens, 1, runtime.CallbackAccepted)
		o.down.Store(false)
		o.repair() // it closes the gap, and from then on the run may be resumed
		wantJSON(o.T, o.resume("r"), `{"status": "completed", "outputs": {"got": 1}}`)
	})
}

func TestAStopNeedsThePublicURLOnlyForItsFinally(t *testing.T) {
	for url, needs := range map[string]bool{"none": false, `"${{ callback('done') }}"`: true} {
		inOffice(t, func(o *office) {
			<-o.start(compile(o, "finally: last"+oneJob+submits+"next: done}\n"+awaits+"next: end}\n  last: {call: {func: submit, with: {url: "+url+"}}, next: end}"))
			<-o.tokens
			run, err := o.engine("").Stop(o.Context(), "r")
			if needs {
				wantError(o.T, err, event.InvalidInput, "GRAPHC_PUBLIC_URL")
				return
			}
			wantJSON(o.T, []any{run, len(o.tokens)}, `[{"status": "stopped", "dead_letters": []}, 1]`)
			_, err = o.engine("").Resume(o.Context(), "r", runtime.ResumeOptions{})
			wantError(o.T, err, event.InvalidInput, "GRAPHC_PUBLIC_URL")
		})
	}
}

func TestWhatARunningRunCannotTakeIsRefused(t *testing.T) {
	inOffice(t, func(o *office) {
		ended := o.start(compile(o, "state: {got: any}\nstart: [slow, nap]\nnodes:\n  slow: {wait: 1h, next: end}\n  nap: {wait: 1m, next: done}\n"+awaits+"next: end}"))
		synctest.Wait()
		answer := func(value, concurrency int) error {
			_, err := o.other.Resume(o.Context(), "r", runtime.ResumeOptions{Answer: &runtime.Answer{Value: value}, Concurrency: concurrency})
			return err
		}
		wantError(o.T, answer(1, 0), event.StaleState, "is running, and waits for no answer at the moment")
		time.Sleep(2 * time.Minute)
		wantError(o.T, answer(2, 4), event.StaleState, "its limits cannot change")
		if err := answer(3, 0); err != nil {
			t.Fatal(err)
		}
		wantJSON(o.T, <-ended, `{"outputs": {"got": 3}}`)
	})
}
