package server

// The routes that start a run or change one.

import (
	"cmp"
	"context"
	"net/http"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/admit"
)

func (s *server) start(w http.ResponseWriter, r *http.Request) error {
	p, err := s.graph(r)
	if err != nil {
		return err
	}
	if err := s.mayRun(p); err != nil {
		return err
	}
	b, err := readBody(w, r, "Start")
	if err != nil {
		return err
	}
	inputs, _ := b["inputs"].(object)
	options := runtime.Options{
		ID: cmp.Or(b.text("run_id"), admit.NewRunID()), Inputs: inputs, MaxSteps: b.maxSteps(), Concurrency: b.number("concurrency"),
		Label: admit.ServedLabel, MaySleep: true,
	}
	if options.Timeout, options.ToolTimeout, err = b.timeouts(); err != nil {
		return err
	}
	launch := func() (*job, error) {
		return s.launch(r.Context(), options.ID, p.Main().Name, func(ctx context.Context, onEvent func(event.Event)) (*runtime.Run, error) {
			options.OnEvent = onEvent
			return s.Engine.Run(ctx, p, options)
		})
	}
	if wantsStream(r) {
		return s.streamJob(w, r, options.ID, 0, launch)
	}
	j, err := launch()
	if err != nil {
		return err
	}
	return s.respond(w, r, j, b["wait"] == true)
}

func (s *server) resume(w http.ResponseWriter, r *http.Request) error {
	return s.goOn(w, r, "Resume", s.Engine.Resume)
}

func (s *server) repair(w http.ResponseWriter, r *http.Request) error {
	return s.goOn(w, r, "Repair", s.Engine.Repair)
}

// continuation is Resume or Repair.
type continuation func(context.Context, string, runtime.ResumeOptions) (*runtime.Run, error)

func (s *server) goOn(w http.ResponseWriter, r *http.Request, schemaName string, how continuation) error {
	b, err := readBody(w, r, schemaName)
	if err != nil {
		return err
	}
	options := runtime.ResumeOptions{MaxSteps: b.maxSteps(), Concurrency: b.number("concurrency")}
	if options.Timeout, options.ToolTimeout, err = b.timeouts(); err != nil {
		return err
	}
	if answer, given := b["answer"]; given {
		options.Answer = &runtime.Answer{Interrupt: b.text("interrupt"), Value: answer}
	} else if b.text("interrupt") != "" {
		return invalid("`interrupt` says which question an `answer` is for, and there is no `answer`")
	}
	launch := func() (*job, error) {
		j, err := s.relaunch(r.Context(), r.PathValue("id"), how, options)
		if isFull(err) && isOnlyAnswer(options) {
			return s.leaveAnswer(r.Context(), r.PathValue("id"), *options.Answer, b["wait"] == true || wantsStream(r))
		}
		return j, err
	}
	if wantsStream(r) {
		row, err := s.Engine.Row(r.Context(), r.PathValue("id"))
		if err != nil {
			return err
		}
		return s.streamJob(w, r, row.ID, row.Seq, launch)
	}
	j, err := launch()
	if err != nil {
		return err
	}
	return s.respond(w, r, j, b["wait"] == true)
}

func (s *server) relaunch(ctx context.Context, id string, how continuation, options runtime.ResumeOptions) (*job, error) {
	p, err := s.planOf(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := s.mayRun(p); err != nil {
		return nil, err
	}
	return s.launch(ctx, id, p.Main().Name, func(ctx context.Context, onEvent func(event.Event)) (*runtime.Run, error) {
		options.Label, options.MaySleep, options.OnEvent = admit.ServedLabel, true, onEvent
		return how(ctx, id, options)
	})
}

func (s *server) stop(w http.ResponseWriter, r *http.Request) error {
	if _, err := readBody(w, r, "Stop"); err != nil {
		return err
	}
	p, err := s.planOf(r.Context(), r.PathValue("id"))
	if err == nil && p.HasFinally() { // this server may be the one to run it
		err = s.mayRun(p)
	}
	if err != nil {
		return err
	}
	run, err := s.Engine.Stop(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, run)
}

func (s *server) fork(w http.ResponseWriter, r *http.Request) error {
	b, err := readBody(w, r, "Fork")
	if err != nil {
		return err
	}
	run, err := s.Engine.Fork(r.Context(), r.PathValue("id"), int64(b.number("at")), cmp.Or(b.text("id"), b.text("run_id")))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, run)
}
