//! The SDK for tunerd strategies: implement [`Strategy`], name it in [`export!`], and build a
//! `cdylib` for `wasm32-unknown-unknown`. A panic ends the search with its message.

mod axis;
mod ledger;
pub mod options;
pub mod random;
#[doc(hidden)]
pub mod runtime;
mod space;
mod sys;

pub use axis::{Axis, AxisKind};
pub use ledger::Ledger;
pub use space::Space;

/// A configuration. A list or range has one slot, the index of its value. A permutation of n
/// has n slots, which hold each of `0..n` once.
pub type Point = Vec<i64>;

/// One search. Its calls never overlap.
pub trait Strategy {
    /// Begins the search. Read every option here: one that is set but not read is an error.
    fn start(space: Space) -> Self;

    /// Proposes a valid point, while earlier ones may still be pending. `None` waits for the
    /// next outcome or, with none pending, ends the search.
    fn ask(&mut self) -> Option<Point>;

    /// Takes outcomes in any order, also of points that the strategy did not propose.
    fn tell(&mut self, outcome: Outcome);
}

/// How a trial ended.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Status {
    /// The loss: the objective, negated if that is maximized. It may be zero or negative.
    Ok(f64),
    /// The point was started without being proposed, and its real outcome follows.
    Pending,
    /// Over a limit, or a requirement of the objective was missed.
    OverLimit,
    BuildFailed,
    RunFailed,
    Timeout,
    WrongResult,
    /// A failure that is newer than this SDK.
    OtherFailure,
}

/// A trial's result and cost.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub point: Point,
    pub status: Status,
    pub build_seconds: f64,
    pub measure_seconds: f64,
}

/// A trial of a related job, such as the same kernel on another device.
#[derive(Clone, Debug)]
pub struct Hint {
    pub point: Point,
    /// Numbers its job, from 0. Only losses of one source compare.
    pub source: usize,
    /// `None` if it failed.
    pub loss: Option<f64>,
}

/// The trials of related jobs.
pub fn hints() -> impl ExactSizeIterator<Item = Hint> {
    (0..sys::hint_count()).map(|hint| {
        let mut point = vec![0; sys::width()];
        unsafe { sys::hint_point(hint, point.as_mut_ptr()) };
        Hint {
            point,
            source: sys::hint_source(hint),
            loss: Some(sys::hint_loss(hint)).filter(|loss| !loss.is_nan()),
        }
    })
}

/// The budget, unless only time or the space bounds it.
pub fn max_trials() -> Option<u64> {
    Some(sys::max_trials()).filter(|&trials| trials > 0)
}

/// The most trials that will be pending at once.
pub fn parallel() -> usize {
    sys::parallel()
}

/// Ends the search with an error.
pub fn fail(message: &str) -> ! {
    unsafe { sys::fail(message.as_ptr(), message.len()) }
}

/// Writes a line to tunerd's log, with the arguments of `format!`. `println!` writes
/// nowhere on this target.
#[macro_export]
macro_rules! log {
    ($($argument:tt)*) => {
        $crate::runtime::log(&::std::format!($($argument)*))
    };
}

/// Makes a type that implements [`Strategy`] this module's strategy.
#[macro_export]
macro_rules! export {
    ($strategy:ty) => {
        #[unsafe(no_mangle)]
        extern "C" fn tunerd_start() {
            $crate::runtime::start::<$strategy>();
        }
    };
}
