//! Metrics, curves and intervals, as pure functions of [`Predictions`](kinless_core::Predictions).
//!
//! Every figure is in percent, and one that is undefined is `None`. Scores are ranked as they are, equal scores
//! are accepted or rejected together, and the order of rows never matters.
//!
//! ```
//! use kinless_core::{Predictions, Truth, Verdict};
//! use kinless_eval::Metrics;
//!
//! let predictions = Predictions {
//!     families: ["Ramnit".into(), "Gatak".into()].into(),
//!     ids: ["a".into(), "b".into()].into(),
//!     truth: [Truth::Known(0), Truth::Unknown(1)].into(),
//!     predicted: [0, 0].into(),
//!     novelty: vec![0.1, 0.4],
//!     verdicts: vec![Verdict::Known, Verdict::Known],
//! };
//! let metrics = Metrics::of(&predictions);
//! assert_eq!((metrics.d_acc, metrics.auroc), (Some(50.0), Some(100.0)));
//! ```

mod closed_set;
mod contributions;
mod drift;
mod metrics;
mod outcome;
mod plausibility;
mod summary;
mod sweep;

pub use contributions::Contributions;
pub use drift::{Drift, during};
pub use metrics::Metrics;
pub use outcome::{Counts, Outcome};
pub use plausibility::{doubts, misreading};
pub use summary::{Estimate, Summary, wilson};
pub use sweep::{CurvePoint, Cut, Sweep, auroc};
