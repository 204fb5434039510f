// Command peerbench runs graphc and its peers in turn on the same work, checks
// that their results agree, and prints medians and ratios as Markdown. It exits
// with 1 if a goal is missed.
//
// It needs Node.js and npm for LangGraph, and installs the peers into the user's
// cache folder. Every sample is taken in a process of its own.
//
//	go run -C cmd/peerbench .
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
)

func main() {
	rounds := flag.Int("rounds", 5, "how many samples each median is of")
	only := flag.String("only", "", "run only the rows whose work matches this regular expression")
	postgres := flag.String("postgres", "", "the `URL` of a PostgreSQL server on which to make and drop databases; without it, its rows are left out")
	worker := flag.Bool("worker", false, "take one sample (for the benchmark's own use)")
	flag.Parse()
	var err error
	if *worker {
		err = takeSample(flag.Args())
	} else {
		err = measure(*rounds, *only, *postgres)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "peerbench:", err)
		os.Exit(1)
	}
}

func measure(rounds int, only, postgres string) error {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	if rounds < 1 {
		return errors.New("-rounds must be at least 1")
	}
	b, err := newBench(rounds, wanted, postgres)
	if err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)
	printMachine(rounds)
	if postgres == "" {
		fmt.Println("The rows on PostgreSQL are left out: they need -postgres.")
	}
	met, err := b.compare()
	if err != nil {
		return err
	}
	cheap, err := b.sleeping()
	if err != nil {
		return err
	}
	linear, err := b.scale()
	if err == nil && (!met || !cheap || !linear) {
		err = errors.New("a goal was missed")
	}
	return err
}
