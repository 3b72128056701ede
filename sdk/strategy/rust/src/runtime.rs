//! The ABI's exports, and what the macros call.

use crate::{Outcome, Point, Space, Status, Strategy, sys};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::RefCell;

/// The part of [`Strategy`] that a trait object can have.
trait Search {
    fn ask(&mut self) -> Option<Point>;
    fn tell(&mut self, outcome: Outcome);
}

impl<S: Strategy> Search for S {
    fn ask(&mut self) -> Option<Point> {
        Strategy::ask(self)
    }

    fn tell(&mut self, outcome: Outcome) {
        Strategy::tell(self, outcome);
    }
}

thread_local! {
    static SEARCH: RefCell<Option<Box<dyn Search>>> = const { RefCell::new(None) };
}

fn with_search<T>(call: impl FnOnce(&mut dyn Search) -> T) -> T {
    SEARCH.with_borrow_mut(|search| call(search.as_deref_mut().expect("the search has started")))
}

/// The usual allocator, but that one traps without a word when memory runs out.
struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { System.alloc(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        granted(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}

fn granted(block: *mut u8) -> *mut u8 {
    if block.is_null() { crate::fail("out of memory") } else { block }
}

pub fn start<S: Strategy + 'static>() {
    std::panic::set_hook(Box::new(|panic| crate::fail(&panic.to_string().replace('\n', " "))));
    SEARCH.set(Some(Box::new(S::start(Space::read()))));
}

pub fn log(line: &str) {
    unsafe { sys::log(line.as_ptr(), line.len()) }
}

#[unsafe(no_mangle)]
extern "C" fn tunerd_abi_v1() {}

#[unsafe(no_mangle)]
extern "C" fn tunerd_ask(n: usize) {
    for point in (0..n).map_while(|_| with_search(|search| search.ask())) {
        unsafe { sys::propose(sys::slots(&point)) };
    }
}

#[unsafe(no_mangle)]
extern "C" fn tunerd_tell(status: i32, loss: f64, build_seconds: f64, measure_seconds: f64) {
    let mut point = vec![0; sys::width()];
    unsafe { sys::told_point(point.as_mut_ptr()) };
    let status = match status {
        0 => Status::Ok(loss),
        1 => Status::Pending,
        2 => Status::OverLimit,
        3 => Status::BuildFailed,
        4 => Status::RunFailed,
        5 => Status::Timeout,
        6 => Status::WrongResult,
        _ => Status::OtherFailure,
    };
    with_search(|search| search.tell(Outcome { point, status, build_seconds, measure_seconds }));
}
