package main

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	"github.com/jackc/pgx/v5"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/store/postgres"
)

const (
	clients    = 50
	shortSteps = 3
)

// inDatabase gives a contender an empty database of its own, on the server that -postgres names.
func (b *bench) inDatabase(on func(url string) contender) contender {
	return func(dir string) (sample, error) {
		address, err := url.Parse(b.postgres)
		if err != nil { // its message may quote the password
			return sample{}, errors.New("give -postgres the postgres:// URL of a server on which it may make databases")
		}
		admin, err := pgx.Connect(ctx, b.postgres)
		if err != nil {
			return sample{}, err
		}
		defer admin.Close(ctx)
		name := "peerbench_" + strings.ToLower(rand.Text())
		if _, err := admin.Exec(ctx, "CREATE DATABASE "+name); err != nil {
			return sample{}, err
		}
		address.Path = "/" + name
		s, err := on(address.String())(dir)
		_, dropErr := admin.Exec(ctx, "DROP DATABASE "+name+" WITH (FORCE)")
		return s, errors.Join(err, dropErr)
	}
}

func (b *bench) onPostgres(name string, size int) contender {
	return b.inDatabase(func(url string) contender { return inWorker(name, size, url) })
}

// A stepper connects to a database. What it returns makes one run of that many
// durable steps, each of which adds one to a number, and gives the number.
type stepper func(url string, steps int) (run func() int)

// inARow times one long run, after one that warms up.
func (connect stepper) inARow(steps int, url string) sample {
	run := connect(url, steps)
	run()
	return once(run)
}

// manyClients times that many short runs, after a tenth as many that warm up.
func (connect stepper) manyClients(runs int, url string) sample {
	run := connect(url, shortSteps)
	share(runs/10, run)
	return once(func() int { return share(runs, run) })
}

// share has the clients make runs, each its next when its last has ended. It sums their results.
func share(runs int, run func() int) int {
	var started, sum atomic.Int64
	var working sync.WaitGroup
	for range clients {
		working.Go(func() {
			for started.Add(1) <= int64(runs) {
				sum.Add(int64(run()))
			}
		})
	}
	working.Wait()
	return int(sum.Load())
}

func graphcSteps(url string, steps int) func() int {
	engine, p := runtime.New(runtime.Config{Funcs: funcs, Store: must(postgres.Open(ctx, url))}), compile(loopGraph(steps))
	return func() int { return resultOf(engine.Run(ctx, p, runtime.Options{})) }
}

func dbosSteps(url string, steps int) func() int {
	workflow := func(run dbos.Context, n int) (int, error) {
		for n < steps {
			n = must(dbos.RunAsStep(run, func(context.Context) (int, error) { return n + 1, nil }))
		}
		return n, nil
	}
	quiet := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	app := must(dbos.NewContext(ctx, dbos.Config{AppName: "peerbench", DatabaseURL: url, Logger: quiet}))
	dbos.RegisterWorkflow(app, workflow)
	mustNot(dbos.Launch(app))
	return func() int { return must(must(dbos.RunWorkflow(app, workflow, 0)).GetResult()) }
}

// bareSteps is the least that a durable step can cost: one prepared insert, which commits itself.
// Each client has a connection of its own.
func bareSteps(url string, steps int) func() int {
	idle := make(chan *pgx.Conn, clients)
	setUp := must(pgx.Connect(ctx, url))
	must(setUp.Exec(ctx, "CREATE TABLE steps (key bigint PRIMARY KEY, data bytea NOT NULL)"))
	idle <- setUp
	var key atomic.Int64
	record := make([]byte, 200)
	return func() (n int) {
		var conn *pgx.Conn
		select {
		case conn = <-idle:
		default:
			conn = must(pgx.Connect(ctx, url))
		}
		for range steps {
			n += int(must(conn.Exec(ctx, "INSERT INTO steps VALUES ($1, $2)", key.Add(1), record)).RowsAffected())
		}
		idle <- conn
		return n
	}
}
