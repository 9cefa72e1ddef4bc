//! What reading shows about the columns of a dataset's tables.

use std::collections::BTreeSet;

use foldhash::HashMap;
use kinless_core::{Intake, SetAside};

use crate::text::quote;

/// From here on, a 32-bit float no longer holds every whole number.
const COARSE: f64 = (1_u32 << 24) as f64;
/// From here on, a 64-bit float does not either.
const INEXACT: f64 = (1_u64 << 53) as f64;
/// Values this close to each other, for their size, are some 256 steps of a 32-bit float apart or fewer.
const CLOSE: f64 = 1.0 / 65_536.0;

/// The columns of all tables so far.
#[derive(Default)]
pub struct Survey {
    /// Every column's name.
    pub names: Vec<String>,
    /// The columns in which values that differ in the file became equal.
    pub merged: BTreeSet<String>,
    set_aside: Vec<SetAside>,
    listed: BTreeSet<String>,
    notes: BTreeSet<String>,
    /// By column, what the file held for each of the floats that are watched.
    written: HashMap<String, HashMap<u32, u64>>,
}

/// The values of a batch that are at risk of becoming equal to others when they are stored as 32-bit floats.
#[derive(Default)]
pub struct Rounded {
    /// The batch's first row.
    first: Vec<f64>,
    /// A column's place among the features, the float, and what stands for the value in the file.
    watched: Vec<(usize, f32, u64)>,
}

impl Rounded {
    /// Takes each value of each row in turn. `digits` hashes it as it is written.
    #[inline]
    pub fn watch(&mut self, place: usize, value: f64, digits: impl FnOnce() -> u64) {
        if place == self.first.len() {
            self.first.push(value);
        }
        let (first, size) = (self.first[place], value.abs());
        let mut pair = |other: f64| self.watched.extend([value, other].map(|it| (place, it as f32, it.to_bits())));
        if size >= COARSE {
            self.watched.push((place, value as f32, if size < INEXACT { value.to_bits() } else { digits() }));
        } else if value != first && (value - first).abs() < size * CLOSE {
            pair(first);
        } else if value != 0.0 && value as f32 == 0.0 {
            pair(0_f64.copysign(value));
        }
    }
}

impl Survey {
    /// Lists a column as no feature, once.
    pub fn set_aside(&mut self, column: &str, reason: impl Into<String>, by_content: bool) {
        if self.listed.insert(column.into()) {
            self.set_aside.push(SetAside { column: column.into(), reason: reason.into(), by_content });
        }
    }

    /// Adds a remark, once.
    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.insert(note.into());
    }

    /// Looks for values that became equal. `columns` names the features.
    pub fn compare(&mut self, Rounded { mut watched, .. }: Rounded, columns: &[String]) {
        watched.sort_unstable_by_key(|&(place, ..)| place);
        for cells in watched.chunk_by(|a, b| a.0 == b.0) {
            let name = &columns[cells[0].0];
            if self.merged.contains(name) {
                continue;
            }
            let written = self.written.entry(name.clone()).or_default();
            if cells.iter().any(|&(_, float, exact)| *written.entry(float.to_bits()).or_insert(exact) != exact) {
                self.written.remove(name);
                self.merged.insert(name.clone());
            }
        }
    }

    /// Tells the user.
    pub fn report(self, intake: &mut Intake) {
        intake.set_aside = self.set_aside;
        intake.notes.extend(self.notes);
        let mut names: Vec<String> = self.merged.iter().take(8).map(|name| quote(name)).collect();
        names.extend((self.merged.len() > 8).then(|| format!("{} more", self.merged.len() - 8)));
        intake.notes.extend((!names.is_empty()).then(|| {
            format!(
                "values that differ in the file became equal in {}, since a feature keeps about 7 digits. Rows that \
                 differ only there count as copies; if those digits matter, subtract a base value from the column",
                names.join(", ")
            )
        }));
    }
}
