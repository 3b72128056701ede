// Package release holds the tests of tunerd as it is shipped: its archives and installs,
// and the caches that earlier versions wrote.
package release
