use crate::{Point, Space};
use std::collections::HashSet;
use std::hash::BuildHasher;

/// How many random points are tried before a search for a free one moves on.
const ATTEMPTS: usize = 32;

/// Remembers which points are taken, and finds ones that are not.
#[derive(Debug)]
pub struct Ledger {
    space: Space,
    /// Hashes, since the points of a long search in a wide space would fill the memory.
    taken: HashSet<u64>,
    /// The last point of a walk in grid order, up to which everything is taken.
    walked: Option<Point>,
}

impl Ledger {
    /// A ledger in which nothing is taken.
    pub fn new(space: &Space) -> Self {
        Self { space: space.clone(), taken: HashSet::new(), walked: None }
    }

    /// Marks a point, and says whether it is valid and was still free.
    pub fn take(&mut self, point: &[i64]) -> bool {
        self.space.is_valid(point) && self.taken.insert(self.taken.hasher().hash_one(point))
    }

    /// Takes a free neighbour of a point if it finds one, and else any free point.
    pub fn take_near(&mut self, point: &[i64]) -> Option<Point> {
        let mut neighbours = self.space.neighbours(point, ATTEMPTS);
        while !neighbours.is_empty() {
            let neighbour = neighbours.swap_remove(crate::random::below(neighbours.len()));
            if self.take(&neighbour) {
                return Some(neighbour);
            }
        }
        self.take_random()
    }

    /// Takes a free point: at random or, once those are rare, in grid order. `None` means that
    /// the space is exhausted.
    pub fn take_random(&mut self) -> Option<Point> {
        for _ in 0..ATTEMPTS {
            match self.space.sample() {
                Some(point) if self.take(&point) => return Some(point),
                Some(_) => {}
                None => break,
            }
        }
        loop {
            let point = match &self.walked {
                Some(last) => self.space.next(last),
                None => self.space.first(),
            }?;
            self.walked = Some(point.clone());
            if self.take(&point) {
                return Some(point);
            }
        }
    }
}
