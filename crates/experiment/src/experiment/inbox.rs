//! The inboxes that methods with `together = true` judge.

use kinless_core::record::InboxMix;
use kinless_core::{Result, ensure};
use kinless_method::Way;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The `[inbox]` table. The first inbox of a draw is always all of its test and unknown rows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct InboxSettings {
    /// For each of these shares, one more inbox in which that share of the rows is unknown.
    unknown_share: Vec<f64>,
    /// For each of these numbers, one more inbox with at most that many samples of each unknown family.
    per_family: Vec<usize>,
    /// Judge each inbox by plain AdaDetect too, as a baseline.
    adadetect: bool,
}

impl InboxSettings {
    pub(crate) fn is_default(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn check(&self) -> Result<()> {
        fn distinct<T: PartialEq>(values: &[T]) -> bool {
            values.len() <= 20 && (0..values.len()).all(|index| !values[..index].contains(&values[index]))
        }
        let shares = self.unknown_share.iter().all(|&share| share > 0.0 && share < 1.0);
        let rule = "up to 20 different shares between 0 and 1, such as [0.1, 0.5]";
        ensure(shares && distinct(&self.unknown_share), "unknown_share", rule)?;
        let rule = "up to 20 different numbers from 1 up, such as [1, 10]";
        ensure(!self.per_family.contains(&0) && distinct(&self.per_family), "per_family", rule)
    }

    /// Every inbox, with each way to judge it.
    pub(crate) fn all(&self) -> Vec<(InboxMix, Way)> {
        let shares = self.unknown_share.iter().map(|&it| InboxMix { unknown_share: Some(it), per_family: None });
        let sizes = self.per_family.iter().map(|&it| InboxMix { unknown_share: None, per_family: Some(it) });
        let ways = [Way::Full].into_iter().chain(self.adadetect.then_some(Way::AdaDetect));
        let mixes = [InboxMix::WHOLE].into_iter().chain(shares).chain(sizes);
        mixes.flat_map(|mix| ways.clone().map(move |way| (mix, way))).collect()
    }
}
