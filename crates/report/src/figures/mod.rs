//! What each figure shows.

pub mod confusion;
pub mod diagnostics;
pub mod drift;
pub mod overview;
pub mod scores;
pub mod threshold;

use crate::plot::Point;

/// Two of these stand side by side on the page, and one fills a column of a paper.
const HALF: Point = (520.0, 330.0);
/// The width of the page.
const WIDE: f64 = 1060.0;
