package action

import (
	"net/http"

	"go.opentelemetry.io/otel/propagation"
)

// Propagate has every HTTP request carry its attempt's trace. Call it before the first attempt.
func (x *Executor) Propagate(propagator propagation.TextMapPropagator) {
	plain := *x.client()
	plain.Transport = &withTrace{plain.Transport, propagator}
	x.client = func() *http.Client { return &plain }
}

type withTrace struct {
	next       http.RoundTripper
	propagator propagation.TextMapPropagator
}

func (w *withTrace) RoundTrip(request *http.Request) (*http.Response, error) {
	carried := http.Header{}
	w.propagator.Inject(request.Context(), propagation.HeaderCarrier(carried))
	request = request.Clone(request.Context())
	for name, values := range carried {
		if request.Header[name] == nil { // a node's own header wins
			request.Header[name] = values
		}
	}
	return w.next.RoundTrip(request)
}
