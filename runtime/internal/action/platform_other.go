//go:build !js

package action

import (
	"net/http"

	"github.com/graphc/graphc/compiler/plan"
)

const secretsMissing = "a secret is not set in the environment: "

func defaultTransport() http.RoundTripper {
	standard, ok := http.DefaultTransport.(*http.Transport)
	if !ok {
		return http.DefaultTransport
	}
	// The default of two idle connections would make a fan-out reconnect.
	standard = standard.Clone()
	standard.MaxIdleConns, standard.MaxIdleConnsPerHost = 1024, 256
	return standard
}

// unsupported is empty everywhere but in a browser.
func unsupported(*plan.Plan) []string { return nil }
