//! Splits: a role for each row, in each draw.
//!
//! Each protocol is a file of its own that returns [`Splits`], and [`draws`] chooses among them.

mod cutoff;
mod drift;
mod file;
mod folds;
mod holdout;
mod settings;
mod units;
mod withheld;

pub use cutoff::Cutoff;
use drift::Timeline;
pub use file::write_splits;
use kinless_core::record::Window;
use kinless_core::{Dataset, Draw, Result, Seed};
pub use settings::{Copies, Drift, Families, SplitSettings};
use units::Units;

/// The draws of an experiment.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Splits {
    /// In order.
    pub draws: Vec<Draw>,
    /// What the user should be told, such as a family that was too small to split.
    pub notes: Vec<String>,
}

/// Makes or reads the draws. Each of `views` holds one hash per row, of the row as some method sees it.
///
/// The outcome depends on the ids, not on the order of the rows, and each draw is the same however many follow it.
pub fn draws(dataset: &Dataset, settings: &SplitSettings, seed: Seed, views: &[Vec<u128>]) -> Result<Splits> {
    settings.check()?;
    match (&settings.file, Timeline::new(dataset, settings)) {
        (Some(path), timeline) => {
            let splits = file::read(dataset, path, settings)?;
            timeline.map_or(Ok(()), |timeline| timeline.admit(dataset, &splits.draws)).map(|()| splits)
        }
        (None, Some(timeline)) => timeline.draws(dataset, settings, seed, views),
        (None, None) => {
            let units = Units::new(dataset, (0..dataset.ids.len()).collect(), settings.copies, views);
            holdout::draws(dataset, &units, settings, seed)
        }
    }
}

/// The periods in which a draw's rows are scored apart. There are none unless `settings` split by time.
pub fn windows(dataset: &Dataset, settings: &SplitSettings, draw: &Draw) -> Vec<Window> {
    Timeline::new(dataset, settings).map(|timeline| timeline.windows(draw)).unwrap_or_default()
}

/// The first few of `names`, for a message.
fn some_of<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    let more = names.len().saturating_sub(8);
    let shown = names.take(8).map(crate::text::quote).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{shown} and {more} more") } else { shown }
}
