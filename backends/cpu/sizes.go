package cpu

import "github.com/klauspost/cpuid/v2"

// These follow from the processor's model. They are not among a device's limits, which
// are part of every cache key.

// VectorBytes returns the size of this machine's widest vector registers.
func VectorBytes() int64 {
	switch {
	case cpuid.CPU.Supports(cpuid.AVX512F):
		return 64
	case cpuid.CPU.Supports(cpuid.AVX2):
		return 32
	}
	return 16
}

// CacheBytes returns the size of this machine's last cache, or 0 if it is unknown.
func CacheBytes() int64 { return int64(max(cpuid.CPU.Cache.L3, cpuid.CPU.Cache.L2, 0)) }
