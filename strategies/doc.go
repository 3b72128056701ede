// Package strategies holds the built-in search strategies in the packages below it,
// and here the tests that all of them must pass.
package strategies
