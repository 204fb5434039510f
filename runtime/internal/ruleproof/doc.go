// Package ruleproof has only tests. They hold the proofs of a rule's `after`, `then` and
// `only_if` to the real scheduler, on small random graphs.
//
// Each graph is run in every way that it can go: with all inputs and results from small
// domains, with each action failing, with its attempts ending in each order, and with a stop or
// a timer at each moment. No rule that one of those runs breaks may pass, and of the rules that
// none breaks, under 1% may be refused. A graph with too many runs is sampled, and counts only for the first.
// To try more graphs, or to look at one:
//
//	go test ./runtime/internal/ruleproof -v -graphs 5000 -runs 1000
//	go test ./runtime/internal/ruleproof -v -graphs 1 -seed 1234
package ruleproof
