use crate::sys;
use std::ops::Range;

/// How a parameter was declared. A range's values rise with their index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AxisKind {
    List,
    Range,
    LogRange,
    Permutation,
}

/// A parameter.
#[derive(Clone, Debug)]
pub struct Axis {
    id: usize,
    pub name: String,
    pub kind: AxisKind,
    /// Its place in a point: one slot, or n for a permutation.
    pub slots: Range<usize>,
    /// How many values it has, or a permutation's n.
    pub size: i64,
}

impl Axis {
    pub(crate) fn read(id: usize) -> Self {
        let name = sys::text(|out, capacity| unsafe { sys::axis_name(id, out, capacity) });
        let (slot, size) = (sys::axis_slot(id), sys::axis_size(id));
        let (kind, width) = match sys::axis_kind(id) {
            1 => (AxisKind::Range, 1),
            2 => (AxisKind::LogRange, 1),
            3 => (AxisKind::Permutation, size as usize),
            _ => (AxisKind::List, 1),
        };
        Self { id, name: name.unwrap_or_default(), kind, slots: slot..slot + width, size }
    }

    /// A value of a list or range: 0 or 1 for a boolean, NaN if it is no number.
    pub fn number(&self, index: i64) -> f64 {
        sys::value_number(self.id, index)
    }

    /// A value of a list or range, as its macro has it.
    pub fn text(&self, index: i64) -> String {
        sys::text(|out, capacity| unsafe { sys::value_text(self.id, index, out, capacity) })
            .unwrap_or_default()
    }

    /// Where an index lies, from 0 to 1.
    pub(crate) fn coordinate(&self, index: i64) -> f64 {
        if self.kind != AxisKind::LogRange || self.size == 1 {
            return (index as f64 + 0.5) / self.size as f64;
        }
        let lowest = self.number(0);
        (self.number(index) / lowest).ln() / (self.number(self.size - 1) / lowest).ln()
    }

    /// The index nearest a coordinate.
    pub(crate) fn index(&self, coordinate: f64) -> i64 {
        let (mut low, mut high) = (0, self.size - 1);
        if self.kind != AxisKind::LogRange {
            return ((coordinate * self.size as f64) as i64).clamp(low, high);
        }
        let wanted = self.number(low) * (self.number(high) / self.number(low)).powf(coordinate);
        while high - low > 1 {
            let middle = low + (high - low) / 2;
            if self.number(middle) < wanted {
                low = middle;
            } else {
                high = middle;
            }
        }
        if wanted / self.number(low) < self.number(high) / wanted { low } else { high }
    }
}
