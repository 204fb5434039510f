// Command playground builds the playground: a static site with graphc as WebAssembly.
//
//	go run ./cmd/playground -serve 127.0.0.1:8000
package main

import (
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

func main() {
	out := flag.String("out", filepath.Join("dist", "playground"), "the `folder` to write to")
	address := flag.String("serve", "", "then serve the site at this `address`, to look at it")
	if flag.Parse(); flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(*out, *address); err != nil {
		fmt.Fprintln(os.Stderr, "playground:", err)
		os.Exit(1)
	}
}

func run(out, address string) error {
	s, err := newSite(out)
	if err != nil {
		return err
	}
	if s.checkPackages() != nil {
		fmt.Println("installing npm's packages")
		if err := s.installPackages(); err != nil {
			return err
		}
	}
	if err := s.build(); err != nil {
		return err
	}
	fmt.Println("the site is in", out)
	if address == "" {
		return nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	fmt.Printf("serving http://%s/\n", listener.Addr())
	return (&http.Server{Handler: http.FileServer(http.Dir(out)), ReadHeaderTimeout: time.Minute}).Serve(listener)
}
