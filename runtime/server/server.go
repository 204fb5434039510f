// Package server serves graphs over HTTP, with a viewer for their runs.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/internal/recent"
)

// Config says what to serve. Only Engine is required.
type Config struct {
	// Engine must have a store, and is of no use for runs once [Serve] has returned.
	Engine *runtime.Engine
	Graphs []*plan.Plan
	// Sources brings graphs that may change, to serve beside Graphs. [Serve] waits for
	// the first value, and each later one replaces the one before. A file with errors
	// keeps its last good plan, and runs under way keep theirs. If the channel has no
	// buffer, a request that follows a send sees what was sent.
	Sources <-chan []Source
	// Token allows everything, and ReadToken only looking. With neither, the
	// listener must be on loopback.
	Token, ReadToken string
	// AllowExec lets runs start programs. It needs Token.
	AllowExec bool
	// Production keeps the cause of a 500 or 503 in the log, and out of the response.
	// It does the same for the paths of Sources and the text of their diagnostics.
	Production bool
	// MaxRuns bounds the runs in flight, and MaxRate the requests in a second.
	// Each is 1,000 by default.
	MaxRuns, MaxRate int
	// Grace is how long a shutdown waits for actions under way: 5 s by default.
	Grace time.Duration
	Log   *slog.Logger
}

const (
	defaultLimit = 1000
	maxBody      = 4 << 20
	maxStreams   = 1000
	// patience is how long a client has to send a request, or to take what is written.
	patience = 30 * time.Second
)

type server struct {
	Config
	graphs   atomic.Pointer[catalog]  // read it through served
	settled  chan struct{}            // can be received from while no sources are being put in
	plans    recent.Cache[*plan.Plan] // of stored runs, by hash
	closing  <-chan struct{}
	requests *rate.Limiter
	// Each of these holds a token for each use.
	runs, streams, drawings         chan struct{}
	working                         sync.WaitGroup
	listeners                       listeners
	chronicles                      chronicles
	callers                         callers
	meters                          *meters
	storeDown                       atomic.Bool
	writeRefused                    atomic.Pointer[time.Time] // when the store last cut a run short
	storeComplaints, roomComplaints rate.Sometimes
}

// Serve answers requests until ctx ends, and takes over the runs of servers that
// have died. It then hands its own runs over, for the next server to go on with.
// It closes the listener.
func Serve(ctx context.Context, listener net.Listener, config Config) error {
	defer listener.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s, err := newServer(config, listener.Addr(), ctx.Done())
	if err != nil {
		return err
	}
	s.warnOfPublicURL()
	s.awaitSources(ctx)
	s.Log.Info("listening", "url", "http://"+listener.Addr().String(), "graphs", len(*s.graphs.Load()))
	front := &http.Server{
		Handler: s.handler(), ReadHeaderTimeout: patience, IdleTimeout: 4 * patience, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	s.working.Go(func() { s.followSources(ctx) })
	s.working.Go(func() { s.tend(ctx) })
	s.working.Go(func() { s.wake(ctx) })
	failed := make(chan error, 1)
	go func() { failed <- front.Serve(listener) }()
	select {
	case err = <-failed:
		cancel()
	case <-ctx.Done():
	}

	s.Log.Info("shutting down", "runs", len(s.runs))
	grace, cutOff := context.WithTimeout(context.WithoutCancel(ctx), s.Grace)
	defer cutOff()
	s.Engine.HandOver(grace)
	// A client that waits for a run is answered once the run has been cut off.
	answered, giveUp := context.WithTimeout(context.WithoutCancel(ctx), s.Grace+3*time.Second)
	defer giveUp()
	if front.Shutdown(answered) != nil {
		_ = front.Close() // it can only fail at closing the listener again
	}
	s.working.Wait()
	return err
}

func newServer(config Config, address net.Addr, closing <-chan struct{}) (*server, error) {
	tcp, _ := address.(*net.TCPAddr)
	switch {
	case config.Engine == nil:
		return nil, errors.New("a server needs an engine")
	case config.MaxRuns < 0 || config.MaxRate < 0 || config.Grace < 0:
		return nil, errors.New("a limit cannot be negative")
	case config.AllowExec && config.Token == "":
		return nil, errors.New("starting programs needs a token too: set GRAPHC_TOKEN")
	case config.Token != "" && config.Token == config.ReadToken:
		return nil, errors.New("the read-only token must differ from the other")
	case config.Token == "" && config.ReadToken == "" && (tcp == nil || !tcp.IP.IsLoopback()):
		return nil, fmt.Errorf("anyone who reaches %s could start runs: set GRAPHC_TOKEN, or listen on 127.0.0.1", address)
	}
	config.MaxRuns, config.MaxRate = cmp.Or(config.MaxRuns, defaultLimit), cmp.Or(config.MaxRate, defaultLimit)
	config.Grace, config.Log = cmp.Or(config.Grace, 5*time.Second), cmp.Or(config.Log, slog.Default())
	s := &server{
		Config: config, settled: make(chan struct{}), closing: closing,
		storeComplaints: rate.Sometimes{Interval: time.Minute},
		roomComplaints:  rate.Sometimes{Interval: time.Minute},
		requests:        rate.NewLimiter(rate.Limit(config.MaxRate), config.MaxRate),
		runs:            make(chan struct{}, config.MaxRuns), streams: make(chan struct{}, maxStreams), drawings: make(chan struct{}, 2),
	}
	s.meters = newMeters()
	graphs, err := catalogOf(config.Graphs)
	if err != nil {
		return nil, err
	}
	s.graphs.Store(&graphs)
	return s, nil
}

// take claims one of a limited number of places, if one is free.
func take(places chan struct{}) bool {
	select {
	case places <- struct{}{}:
		return true
	default:
		return false
	}
}
