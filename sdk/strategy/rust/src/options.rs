//! The user's `[search.options]`. Read them in [`Strategy::start`](crate::Strategy::start).

use crate::sys;
use std::ops::RangeInclusive;

/// Reads a number, or a boolean as 0 or 1, and rejects one that is not `allowed`.
pub fn number(name: &str, default: f64, allowed: RangeInclusive<f64>) -> f64 {
    let value = unsafe { sys::option_number(name.as_ptr(), name.len(), default) };
    if !allowed.contains(&value) {
        let (low, high) = allowed.into_inner();
        reject(name, &format!("must be from {low} to {high}, not {value}"));
    }
    value
}

/// Reads a whole number, and rejects one that is not `allowed`.
pub fn count(name: &str, default: usize, allowed: RangeInclusive<usize>) -> usize {
    let (low, high) = allowed.into_inner();
    let value = number(name, default as f64, low as f64..=high as f64);
    if value.fract() != 0.0 {
        reject(name, &format!("must be a whole number, not {value}"));
    }
    value as usize
}

/// Reads a string, or any other value as JSON.
pub fn text(name: &str) -> Option<String> {
    sys::text(|out, capacity| unsafe { sys::option_text(name.as_ptr(), name.len(), out, capacity) })
}

/// Ends the search as bad input at this option.
pub fn reject(name: &str, cause: &str) -> ! {
    unsafe { sys::reject_option(name.as_ptr(), name.len(), cause.as_ptr(), cause.len()) }
}
