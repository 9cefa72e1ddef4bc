//! How large a dataset may be. It is held in memory: about 400 bytes a row, and 4 a value.

use std::path::Path;

use kinless_core::{Error, Result};

const MAX_ROWS: u64 = 5_000_000;
const MAX_VALUES: u64 = 1_500_000_000;
/// A byte plot of 1,024 by 1,024 pixels, and some more.
pub const MAX_COLUMNS: usize = 1_100_000;

/// Refuses the data at `path` if it has too many `rows`, or too many values at `width` a row.
pub fn check_size(path: &Path, rows: u64, width: usize) -> Result<()> {
    let why = if rows > MAX_ROWS {
        format!("has more rows than the limit of {} million", MAX_ROWS / 1_000_000)
    } else if rows.saturating_mul(width as u64) > MAX_VALUES {
        format!("has more values than the limit of {} million", MAX_VALUES / 1_000_000)
    } else {
        return Ok(());
    };
    Err(Error::file(path, why + "; train on a part of it. `kinless predict` reads a table of any length"))
}
