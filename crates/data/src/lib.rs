//! Dataset readers, filters and splits.
//!
//! Every [`Reader`] turns files into batches of rows. [`load`] gathers the batches into a
//! [`Dataset`](kinless_core::Dataset), and [`draws`] gives its rows their roles.
//! [`extract`] writes the batches to a table instead, and [`stream`] hands them to a saved model.

mod cache;
mod collect;
mod columns;
mod extract;
mod filter;
mod giveaways;
mod ids;
mod labels;
mod layout;
mod limits;
mod load;
mod matching;
mod naming;
mod ordered;
mod predictions;
mod readers;
mod rows;
mod scores;
mod settings;
mod split;
mod stream;
mod summary;
mod survey;
mod target;
mod text;
mod unpack;
mod walk;

pub use extract::{ExtractOptions, Extraction, extract};
pub use ids::key as id_key;
pub use load::{LoadOptions, Progress, load, load_views};
pub use matching::feature_set;
pub use predictions::{read_predictions, write_predictions};
pub use readers::{READERS, Reader};
pub use rows::Failure;
pub use scores::{Score, read_scores};
pub use settings::{Benign, DataSettings, Decimal, Missing};
pub use split::{Copies, Cutoff, Drift, Families, SplitSettings, Splits, draws, windows, write_splits};
pub use stream::{Batch, Reading, read_files, stream};
pub use summary::{list_columns, summarise, summarise_draw};
pub use target::Features;
pub use text::{escape_cell, unescape_cell};
