package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/temporal"
)

// BenchmarkRuns keeps 16 runs of the due-diligence example, 11 actions each,
// going against vendors that answer at once. Each worker is a process.
func BenchmarkRuns(b *testing.B) {
	result, err := compiler.CompileFile("../../examples/due-diligence/due-diligence.graph.yaml")
	check(b, err)
	p, err := result.Plan()
	check(b, err)
	vendors := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"choices": [{"message": {"role": "assistant", "content": "Fine."}}]}`)
	}))
	defer vendors.Close()
	options := runtime.Options{Inputs: map[string]any{"company": "Acme", "api": vendors.URL}}
	for _, workers := range []int{1, 2} {
		b.Run(fmt.Sprint("workers=", workers), func(b *testing.B) {
			server := startServer(b)
			for range workers {
				startWorker(b, server)
			}
			runs := temporal.NewClient(server.Client(), "")
			var group errgroup.Group
			group.SetLimit(16)
			b.ResetTimer()
			for range b.N {
				group.Go(func() error {
					if run, err := runs.Run(b.Context(), p, options); run.Status != event.Completed {
						return fmt.Errorf("a run is %s: %w", run.Status, err)
					}
					return nil
				})
			}
			check(b, group.Wait())
			b.StopTimer()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "runs/s")
		})
	}
}
