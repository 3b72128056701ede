// Package e2e tests the tunerd binary from outside, with real kernels and compilers.
package e2e
