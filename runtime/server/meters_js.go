package server

import (
	"net/http"
	"time"

	"github.com/graphc/graphc/runtime/event"
)

// meters count nothing in a browser. Prometheus cannot reach a page, and its library is large.
type meters struct{}

func newMeters() *meters { return new(meters) }

func (*meters) expect(string)                             {}
func (*meters) gaveUp(int)                                {}
func (*meters) takeover()                                 {}
func (*meters) request(string, int)                       {}
func (*meters) began()                                    {}
func (*meters) fellAsleep()                               {}
func (*meters) ended(string, event.Status, time.Duration) {}
func (*meters) event(string, *event.Event)                {}

func (*server) getMetrics(w http.ResponseWriter, r *http.Request) error {
	http.NotFound(w, r)
	return nil
}
