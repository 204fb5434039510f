package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Both chains have a condition on each link that reads a typed input. The
// checker must exit with 0: its result is the number of mistakes.

func (b *bench) validateChain(size int) contender {
	source := "name: chain\ninputs:\n  level: integer\nstart: n0\nnodes:\n" + repeat(size, func(i int) string {
		return fmt.Sprintf("  n%d:\n    if: inputs.level > %[1]d\n    exec:\n      command: [echo, \"%[1]d\"]\n    next: %s\n", i, after(i, size))
	})
	return check(b.graphc, "chain.graph.yaml", source, "validate", "--strict")
}

func (b *bench) lintChain(size int) contender {
	source := "name: chain\non:\n  workflow_dispatch:\n    inputs:\n      level:\n        type: number\njobs:\n" + repeat(size, func(i int) string {
		needs := ""
		if i > 0 {
			needs = fmt.Sprintf("    needs: n%d\n", i-1)
		}
		return fmt.Sprintf("  n%d:\n%s    if: inputs.level > %[1]d\n    runs-on: ubuntu-latest\n    steps:\n      - run: echo %[1]d\n", i, needs)
	})
	return check(b.actionlint, "chain.yaml", source, "-shellcheck=", "-pyflakes=")
}

func check(install func() (string, error), file, source string, args ...string) contender {
	return func(dir string) (sample, error) {
		program, err := install()
		if err != nil {
			return sample{}, err
		}
		if err := os.WriteFile(filepath.Join(dir, file), []byte(source), 0o644); err != nil {
			return sample{}, err
		}
		s, _, err := process(dir, program, append(args, file)...)
		return s, err
	}
}

func repeat(count int, text func(i int) string) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(text(i))
	}
	return all.String()
}

// after names the node that follows the i-th of a chain.
func after(i, size int) string {
	if i == size-1 {
		return "end"
	}
	return fmt.Sprint("n", i+1)
}
