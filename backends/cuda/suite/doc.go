// Package suite tests the CUDA executor through its plugins, on both bindings. It
// runs on a test double of the driver, or on a real GPU if TUNERD_TEST_GPU=1.
//
// For a GPU it needs neither Go nor these sources. Build it with `go test -c`, and
// name the plugins in TUNERD_TEST_BINARY and TUNERD_TEST_CU_PLUGIN.
package suite
