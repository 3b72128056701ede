use crate::{Axis, AxisKind, Point, sys};

/// The parameters and their constraints. All but [`rows`](Self::rows) and
/// [`row_index`](Self::row_index) also work in a space that is too large to list.
#[derive(Clone, Debug)]
pub struct Space {
    axes: Vec<Axis>,
}

impl Space {
    pub(crate) fn read() -> Self {
        Self { axes: (0..sys::axis_count()).map(Axis::read).collect() }
    }

    /// The parameters, in declared order.
    pub fn axes(&self) -> &[Axis] {
        &self.axes
    }

    /// The slots in a point.
    pub fn width(&self) -> usize {
        sys::width()
    }

    /// The number of valid points. Unless the space is listed it may be an estimate, or infinity.
    pub fn size(&self) -> f64 {
        sys::size()
    }

    /// Whether the slots are a point that meets the constraints.
    pub fn is_valid(&self, point: &[i64]) -> bool {
        point.len() == self.width() && unsafe { sys::valid(point.as_ptr()) } != 0
    }

    /// A uniform valid point, unless the constraints are too tight to find one.
    pub fn sample(&self) -> Option<Point> {
        sys::point(|out| unsafe { sys::sample(out) } != 0)
    }

    /// Valid points that differ in one parameter, or by a swap or move in a permutation. A random
    /// sample if there are more than `most` or 65,536.
    pub fn neighbours(&self, point: &[i64], most: usize) -> Vec<Point> {
        let most = most.min(65_536);
        sys::points(most, |out| unsafe { sys::neighbours(sys::slots(point), most, out) })
    }

    /// The first valid point in grid order.
    pub fn first(&self) -> Option<Point> {
        sys::point(|out| unsafe { sys::first(out) } != 0)
    }

    /// The valid point after this one in grid order.
    pub fn next(&self, point: &[i64]) -> Option<Point> {
        sys::point(|out| unsafe { sys::next(sys::slots(point), out) } != 0)
    }

    /// The number of valid points, if the space is listed.
    pub fn row_count(&self) -> Option<usize> {
        sys::row_count().try_into().ok()
    }

    /// Up to `count` points of a listed space, in grid order, from row `first`.
    pub fn rows(&self, first: usize, count: usize) -> Vec<Point> {
        sys::points(count, |out| unsafe { sys::rows(first, count, out) })
    }

    /// The row of a valid point in a listed space.
    pub fn row_index(&self, point: &[i64]) -> Option<usize> {
        unsafe { sys::row_index(sys::slots(point)) }.try_into().ok()
    }

    /// Places a valid point in the unit cube, with a coordinate for each slot. A log range is
    /// spaced by its logarithm, and a permutation's coordinates say how late each item comes.
    pub fn encode(&self, point: &[i64]) -> Vec<f64> {
        let mut position = vec![0.0; self.width()];
        for axis in &self.axes {
            let first = axis.slots.start;
            if axis.kind == AxisKind::Permutation {
                for (place, &item) in (0..).zip(&point[axis.slots.clone()]) {
                    position[first + item as usize] = axis.coordinate(place);
                }
            } else {
                position[first] = axis.coordinate(point[first]);
            }
        }
        position
    }

    /// The point nearest a position in or around the unit cube. It may break a constraint.
    pub fn decode(&self, position: &[f64]) -> Point {
        let mut point = Vec::with_capacity(self.width());
        for axis in &self.axes {
            let coordinates = &position[axis.slots.clone()];
            if axis.kind == AxisKind::Permutation {
                point.extend(0..axis.size);
                point[axis.slots.clone()]
                    .sort_by(|&a, &b| coordinates[a as usize].total_cmp(&coordinates[b as usize]));
            } else {
                point.push(axis.index(coordinates[0]));
            }
        }
        point
    }
}
