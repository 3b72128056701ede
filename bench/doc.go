// Package bench holds the benchmarks of the whole product. Run them with make bench,
// on a machine that is doing nothing else.
package bench
