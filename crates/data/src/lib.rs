//! Dataset readers, filters and splits.
//!
//! Every [`Reader`] turns files into batches of rows. [`load`] gathers the batches into a
//! [`Dataset`](kinless_core::Dataset), and [`draws`] gives its rows their roles.

mod atomic;
mod collect;
mod columns;
mod filter;
mod labels;
mod load;
mod ordered;
mod predictions;
mod readers;
mod rows;
mod settings;
mod source;
mod split;
mod summary;
mod text;
mod walk;

pub use atomic::write_atomically;
pub use load::{LoadOptions, Progress, load};
pub use predictions::{read_predictions, write_predictions};
pub use readers::{READERS, Reader};
pub use settings::{Benign, DataSettings, Decimal, Features, Missing};
pub use split::{Copies, Families, SplitSettings, Splits, draws, write_splits};
pub use summary::{summarise, summarise_draw};
pub use text::{escape_cell, unescape_cell};
