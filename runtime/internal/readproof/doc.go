// Package readproof holds the compiler's proof of `never_reads` to real runs. It has only tests.
package readproof
