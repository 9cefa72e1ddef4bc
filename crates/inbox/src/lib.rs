//! Judges a batch of samples as a whole, and finds candidate families among the rejected ones.
//!
//! A new family arrives as several similar samples, in a place where the training rows have none. [`judge`] finds
//! such places in the *pool*: the inbox and the calibration rows, with nothing to tell them apart. The calibration
//! rows' scores therefore give valid p-values, and [`verdicts`] can keep a [`Promise`] about them.
//! [`candidates`] sorts what was rejected into groups.
//!
//! Rows may be scaled or not, so long as all are treated alike. The order of the rows changes no score.

mod candidates;
mod contrast;
mod graph;
mod pool;
mod promise;
mod rows;
mod together;

pub use candidates::{Candidate, Looks, SharedColumn, candidates};
pub use promise::{Promise, p_values, verdicts};
pub use rows::{Learned, Scored};
pub use together::{SMALLEST_INBOX, Together, Way, judge};
