//! The ABI's imports. Each pointer to a point is to `width()` slots.

#[link(wasm_import_module = "tunerd")]
unsafe extern "C" {
    pub fn propose(point: *const i64);
    pub fn told_point(out: *mut i64);
    pub safe fn random() -> u64;
    pub safe fn max_trials() -> u64;
    pub safe fn parallel() -> usize;
    pub fn fail(text: *const u8, length: usize) -> !;

    pub safe fn width() -> usize;
    pub safe fn axis_count() -> usize;
    pub fn axis_name(axis: usize, out: *mut u8, capacity: usize) -> i32;
    pub safe fn axis_kind(axis: usize) -> i32;
    pub safe fn axis_slot(axis: usize) -> usize;
    pub safe fn axis_size(axis: usize) -> i64;
    pub safe fn value_number(axis: usize, index: i64) -> f64;
    pub fn value_text(axis: usize, index: i64, out: *mut u8, capacity: usize) -> i32;

    pub safe fn size() -> f64;
    pub fn valid(point: *const i64) -> i32;
    pub fn sample(out: *mut i64) -> i32;
    pub fn neighbours(point: *const i64, most: usize, out: *mut i64) -> usize;
    pub fn first(out: *mut i64) -> i32;
    pub fn next(point: *const i64, out: *mut i64) -> i32;
    pub safe fn row_count() -> i32;
    pub fn rows(first: usize, count: usize, out: *mut i64) -> usize;
    pub fn row_index(point: *const i64) -> i32;

    pub fn option_number(name: *const u8, length: usize, fallback: f64) -> f64;
    pub fn option_text(name: *const u8, length: usize, out: *mut u8, capacity: usize) -> i32;
    pub fn reject_option(
        name: *const u8,
        length: usize,
        cause: *const u8,
        cause_length: usize,
    ) -> !;

    pub safe fn hint_count() -> usize;
    pub fn hint_point(hint: usize, out: *mut i64);
    pub safe fn hint_source(hint: usize) -> usize;
    pub safe fn hint_loss(hint: usize) -> f64;

    pub fn log(text: *const u8, length: usize);
}

/// Calls an import that takes `out, capacity`: first for the length, then for the text.
pub fn text(read: impl Fn(*mut u8, usize) -> i32) -> Option<String> {
    let mut bytes = vec![0; read(std::ptr::null_mut(), 0).try_into().ok()?];
    read(bytes.as_mut_ptr(), bytes.len());
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// Lends a point's slots to an import, which says whether it filled them.
pub fn point(write: impl FnOnce(*mut i64) -> bool) -> Option<Vec<i64>> {
    let mut point = vec![0; width()];
    write(point.as_mut_ptr()).then_some(point)
}

/// Lends the slots of `most` points to an import, which says how many it filled.
pub fn points(most: usize, write: impl FnOnce(*mut i64) -> usize) -> Vec<Vec<i64>> {
    let width = width();
    let mut slots = vec![0; most.saturating_mul(width)];
    let count = write(slots.as_mut_ptr());
    (0..count).map(|i| slots[i * width..][..width].to_vec()).collect()
}

/// The address of a point that an import may read whole.
#[track_caller]
pub fn slots(point: &[i64]) -> *const i64 {
    assert_eq!(point.len(), width(), "the point has the wrong number of slots");
    point.as_ptr()
}
