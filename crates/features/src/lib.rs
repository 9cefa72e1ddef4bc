//! Bytes to numbers: PE records, EMBER vectors, evidence, digests, byte plots, opcodes and control-flow graphs.
//!
//! ```text
//! PE file ---- extract ----------+
//!                                +--> Record --> 2,381 values --> fold622 --> 622 values
//! JSON line -- parse_json_record +
//! ```
//!
//! Every function here takes bytes and returns values: none opens a file, and none runs or alters a sample.
//!
//! ```
//! use kinless_features::{Flag, VectorKind, extract, fold622};
//!
//! let sample = extract(b"not a Windows program");
//! assert_eq!(sample.flags, [Flag::NotPe]);
//! assert_eq!(fold622(&sample.record.vector()).len(), VectorKind::Pe622.len());
//! ```

pub mod big2015;
mod digests;
mod entropy;
mod error;
mod evidence;
mod extract;
mod flag;
mod graph;
mod image;
mod json;
mod layout;
mod opcodes;
mod pe;
pub mod record;
mod scan;
#[cfg(feature = "synthetic")]
pub mod synthetic;
mod vector;

pub use digests::Digests;
pub use error::{Error, Result};
pub use evidence::{EvidenceKind, evidence, record_evidence};
pub use extract::{Extracted, MAX_FILE_BYTES, extract, has_pe_headers};
pub use flag::{Flag, Part};
pub use graph::{Block, Class, control_flow, listing_control_flow};
pub use image::{byte_plot, png_plot, resize_grey, square_side};
pub use json::{JsonFormat, JsonRecord, Metadata, parse_json_evidence, parse_json_record};
pub use layout::{VectorKind, fold622};
pub use opcodes::opcodes;
pub use record::Record;
