//! Tables as people save them: separators, numbers, dates and cells that a spreadsheet must not run.

mod cell;
pub mod dates;
mod header;
pub mod lines;
mod names;
pub mod numbers;
mod sheet;

pub use cell::{class_name, escape_cell, is_missing, push_cell, quote, read_cell, unescape_cell};
pub use names::{composed, spell};
pub use sheet::Sheet;
