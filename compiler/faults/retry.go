package faults

import (
	"math"
	"slices"
	"strconv"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
)

// circuitOpen is the one failure that takes no time.
const circuitOpen = "circuit_open"

// attempts is 1 unless `retry.errors` names a way in which the node can fail.
func attempts(n *plan.Node) int {
	if !retriesAny(n, func(string) bool { return true }) {
		return 1
	}
	return n.Retry.MaxAttempts
}

// slowAttempts counts the attempts that can take their whole timeout. That does
// not need `timeout` in `retry.errors`, since a 503 can come at the last moment.
func slowAttempts(n *plan.Node) int {
	if !retriesAny(n, func(entry string) bool { return entry != circuitOpen }) {
		return 1
	}
	return n.Retry.MaxAttempts
}

// obeysRetryAfter says whether a failure that is retried can ask for a longer pause.
func obeysRetryAfter(n *plan.Node) bool {
	return retriesAny(n, func(entry string) bool {
		return is(n, plan.Call) && entry != circuitOpen || hasFailure(n, "http") && isHTTPStatus(entry)
	})
}

// retriesAny asks about each entry of `retry.errors` that the node can fail with.
func retriesAny(n *plan.Node, holds func(entry string) bool) bool {
	return n.Retry != nil && n.Action != nil &&
		slices.ContainsFunc(n.Retry.Errors, func(entry string) bool { return canFailWith(n, entry) && holds(entry) })
}

// canFailWith reads the table of actions, but for the failures that depend on the node's other keys.
func canFailWith(n *plan.Node, entry string) bool {
	spec := dsl.SpecOf(string(n.Action.Kind))
	switch {
	case spec.Waits() || spec.AlwaysFails(): // never tried again
		return false
	case entry == circuitOpen:
		return hasFailure(n, entry) && n.Breaker != nil
	case entry == "timeout":
		return n.Timeout > 0 || is(n, plan.Call) // a function chooses its own code
	case entry == "bad_result":
		return hasFailure(n, entry) || hasCheck(n)
	case is(n, plan.LLM): // `exit` and `failed` come from its tools, and a model is not asked again for them
		return entry != "exit" && entry != "failed" && (hasFailure(n, entry) || isHTTPStatus(entry))
	}
	_, notExitCode := strconv.ParseUint(entry, 10, 8) // a number also matches an exit code
	return hasFailure(n, entry) || hasFailure(n, "http") && isHTTPStatus(entry) || hasFailure(n, "exit") && notExitCode == nil
}

func hasFailure(n *plan.Node, code string) bool {
	return slices.Contains(dsl.SpecOf(string(n.Action.Kind)).Failures(), code)
}

// isHTTPStatus holds for "http", a status such as "429", and a class such as "5xx".
func isHTTPStatus(entry string) bool {
	return entry == "http" || entry != "" && '1' <= entry[0] && entry[0] <= '5'
}

// backOff sums the pauses between all attempts: a geometric series up to
// max_delay, and max_delay from there on. Jitter only shortens a pause.
func backOff(r *plan.Retry) Seconds {
	pauses, longest := float64(r.MaxAttempts-1), float64(seconds(r.MaxDelay))
	first := min(float64(seconds(r.Delay)), longest)
	if r.Factor <= 1 || first == 0 {
		return Seconds(pauses * first)
	}
	growing := min(pauses, math.Ceil(math.Log(longest/first)/math.Log(r.Factor)))
	return Seconds(first*(math.Pow(r.Factor, growing)-1)/(r.Factor-1) + (pauses-growing)*longest)
}
