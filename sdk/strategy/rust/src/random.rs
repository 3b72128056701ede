//! Randomness that follows the search's seed.

/// 64 random bits.
pub fn bits() -> u64 {
    crate::sys::random()
}

/// A uniform number in `0.0..1.0`.
pub fn unit() -> f64 {
    (bits() >> 11) as f64 / (1u64 << 53) as f64
}

/// A uniform integer in `0..n`. Panics if `n` is 0.
pub fn below(n: usize) -> usize {
    (bits() % n as u64) as usize
}
