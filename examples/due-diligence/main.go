// Command due-diligence runs a company report's graph against flaky vendors,
// which it serves itself on loopback, and tells what happens.
//
//	go run ./examples/due-diligence
//	go run ./examples/due-diligence -serve   # only the vendors, for `graphc run`
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"
)

func main() {
	out := flag.String("out", "out", "the `folder` for the plan, the diagram and the store")
	serve := flag.Bool("serve", false, "only serve the vendors, until Ctrl-C")
	port := flag.Int("port", 0, "the vendors' `port` on 127.0.0.1 (default: a free one)")
	down := flag.String("down", "", "with -serve: more `vendors` that are down (sources, or the models large and cheap), with commas between them")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	world := flakyVendors()
	err := withServer(world, *port, func(api string) error {
		if *serve {
			return serveOnly(ctx, os.Stdout, world, api, *down)
		}
		return (&story{out: os.Stdout, world: world, api: api, dir: *out}).tell(ctx)
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, "due-diligence:", err)
		os.Exit(1)
	}
}

// withServer serves the vendors for as long as use runs.
func withServer(world *vendors, port int, use func(api string) error) error {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return err
	}
	server := &http.Server{Handler: world, ReadHeaderTimeout: 10 * time.Second}
	defer server.Close()
	go func() { _ = server.Serve(listener) }() // it returns when the server is closed
	return use("http://" + listener.Addr().String())
}

func serveOnly(ctx context.Context, out io.Writer, world *vendors, api, down string) error {
	for name := range strings.FieldsSeq(strings.ReplaceAll(down, ",", " ")) {
		if _, isSource := records()[name]; !isSource && name != largeModel && name != cheapModel {
			return fmt.Errorf("-down: no vendor is called %q", name)
		}
		world.set(name, unavailable)
	}
	fmt.Fprintf(out, "The vendors are at %s until Ctrl-C. In another terminal, try:\n\n", api)
	fmt.Fprintf(out, "  go run ./cmd/graphc run examples/due-diligence/%s -i company=Acme -i api=%s\n", graphFile, api)
	<-ctx.Done()
	return nil
}
