// Package valueproof has only tests. They hold what the compiler says of values
// to what the scheduler and the evaluator do, on random graphs that are fully typed.
//
// The graphs follow the manual, and share no code with the analysis. To try more
// of them, or to look at one:
//
//	go test ./runtime/internal/valueproof -v -graphs 50000
//	go test ./runtime/internal/valueproof -v -graphs 1 -seed 1234
package valueproof
