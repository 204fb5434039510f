package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"
)

// workloads are what a worker can measure. Each panics on an error, which ends
// only that worker. The argument is a mode, or an address.
var workloads = map[string]func(size int, argument string) sample{
	"loop":         func(size int, _ string) sample { return inMemory(loopGraph(size)) },
	"chain":        func(size int, _ string) sample { return inMemory(chainGraph(size)) },
	"fan-out":      func(size int, _ string) sample { return inMemory(fanOutGraph(size)) },
	"foreach":      func(size int, _ string) sample { return inMemory(foreachGraph(size)) },
	"stored-loop":  func(size int, _ string) sample { return stored(loopGraph(size)) },
	"appends":      func(size int, _ string) sample { return stored(appendsGraph(size)) },
	"waits":        func(size int, _ string) sample { return stored(waitsGraph(size)) },
	"at-once":      runAtOnce,
	"pause":        pauseAfterLoop,
	"resume":       resumePaused,
	"list":         listRuns,
	"steps":        stepper(graphcSteps).inARow,
	"dbos-steps":   stepper(dbosSteps).inARow,
	"bare-steps":   stepper(bareSteps).inARow,
	"clients":      stepper(graphcSteps).manyClients,
	"dbos-clients": stepper(dbosSteps).manyClients,
	"bare-clients": stepper(bareSteps).manyClients,
	"eino-loop":    einoLoop,
	"eino-chain":   einoChain,
	"eino-fan-out": einoFanOut,
}

func takeSample(args []string) error {
	if len(args) < 2 || workloads[args[0]] == nil {
		return errors.New("a worker takes the name of a workload and its size")
	}
	size, err := strconv.Atoi(args[1])
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(workloads[args[0]](size, append(args, "")[2]))
}

// steadily gives the mean time of a run, once warm, over half a second. The mean
// has the garbage collector's share in it, which a median would leave out.
func steadily(run func() int) sample {
	result := run()
	began, runs := time.Now(), 0
	for ; runs < 2 || time.Since(began) < 500*time.Millisecond; runs++ {
		if again := run(); again != result {
			panic(fmt.Sprintf("the same run gave %d and then %d", result, again))
		}
	}
	return sample{Millis: millisSince(began) / float64(runs), Result: result}
}

func must[T any](value T, err error) T {
	mustNot(err)
	return value
}

func mustNot(err error) {
	if err != nil {
		panic(err)
	}
}
