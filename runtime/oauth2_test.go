package runtime_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

// tokenServer is a transport that answers logins itself, and notes where each has its secret.
type tokenServer struct {
	*metered
	answer func(w http.ResponseWriter, place string)
	places []string
}

func withTokenServer(t *testing.T, answer func(w http.ResponseWriter, place string), test func(*tokenServer)) {
	withMeter(t, func(m *metered) {
		s := &tokenServer{metered: m, answer: answer}
		m.engine = runtime.New(runtime.Config{Transport: s})
		test(s)
	})
}

func (s *tokenServer) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Path != "/token" {
		return s.metered.RoundTrip(r)
	}
	place, w := "header", httptest.NewRecorder()
	if r.PostFormValue("client_secret") != "" {
		place = "form"
	}
	s.count(func() { s.places = append(s.places, place) })
	s.answer(w, place)
	return w.Result(), nil
}

func (s *tokenServer) wantLogins(places string) {
	s.Helper()
	if got := strings.Join(s.places, " "); got != places {
		s.Errorf("the logins had the secret in [%s], want [%s]", got, places)
	}
}

func TestOnlyA400Or401MovesTheSecretIntoTheForm(t *testing.T) {
	for status, want := range map[int]string{
		400: "header form form", 401: "header form form",
		200: "header header", 403: "header header", 429: "header header", 503: "header header",
	} {
		answer := func(w http.ResponseWriter, place string) {
			if place == "form" {
				_, _ = io.WriteString(w, `{"access_token": "t0ken", "expires_in": 60}`)
			} else {
				http.Error(w, "no", status)
			}
		}
		withTokenServer(t, answer, func(s *tokenServer) {
			for range 2 {
				if _, err := s.run(s.Context(), loginAt("crm.test"), callsTheService, 1); (err == nil) != strings.Contains(want, "form") {
					s.Errorf("after a %d: %v", status, err)
				}
				time.Sleep(time.Hour)
			}
			s.wantLogins(want)
		})
	}
}

func TestADeniedLoginIsRememberedForAWhile(t *testing.T) {
	for status, want := range map[int]string{401: "header form", 403: "header", 429: "header header header", 503: "header header header"} {
		withTokenServer(t, func(w http.ResponseWriter, _ string) { w.WriteHeader(status) }, func(s *tokenServer) {
			for range 2 {
				s.places = nil
				for range 3 {
					_, err := s.run(s.Context(), loginAt("crm.test"), callsTheService, 1)
					wantError(s.T, err, event.HTTPStatus, http.StatusText(status))
				}
				s.wantLogins(want)
				time.Sleep(10 * time.Second)
			}
		})
	}
}

func TestADeniedLoginFailsTheWholeQueueAtOnce(t *testing.T) {
	withTokenServer(t, func(w http.ResponseWriter, _ string) { w.WriteHeader(http.StatusUnauthorized) }, func(s *tokenServer) {
		run, _ := s.run(s.Context(), "rate: 10/h, "+loginAt("crm.test"), callsTheService+", fallback: dead_letter", 100)
		if s.wantLogins("header form"); len(run.DeadLetters) != 100 || time.Since(s.began) != 0 {
			s.Errorf("%d dead letters after %s", len(run.DeadLetters), time.Since(s.began))
		}
	})
}

func TestTokensAsServersReallyGiveThem(t *testing.T) {
	for _, contentType := range []string{"application/json", "text/plain"} {
		for lifetime, want := range map[string]string{`3599.5`: "header header", `"3600"`: "header header", `1e30`: "header", `null`: "header"} {
			answer := func(w http.ResponseWriter, _ string) {
				w.Header().Set("Content-Type", contentType)
				_, _ = io.WriteString(w, `{"access_token": "t0ken", "expires_in": `+lifetime+`}`)
			}
			withTokenServer(t, answer, func(s *tokenServer) {
				for range 3 {
					s.runTwice(loginAt("crm.test"), callsTheService, 1)
					time.Sleep(40 * time.Minute)
				}
				s.wantLogins(want)
			})
		}
	}
}
