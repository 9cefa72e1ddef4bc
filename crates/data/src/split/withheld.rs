//! Which families each draw withholds as unknown or as outliers.

use std::collections::BTreeSet;

use kinless_core::settings::not_one_of;
use kinless_core::{Error, Result, Rng};
use rand::seq::SliceRandom;

use super::{Families, SplitSettings};

/// The families that one key withholds: those that it names, and so many more at random.
struct Quota {
    named: BTreeSet<usize>,
    random: usize,
}

impl Quota {
    fn new(key: &str, wanted: &Families, names: &[String], splittable: usize) -> Result<Self> {
        let find = |name: &String| {
            let refusal = || Error::settings(not_one_of("family", name, names.iter().map(String::as_str))).under(key);
            names.binary_search(&crate::text::composed(name).into_owned()).map_err(|_| refusal())
        };
        let (named, random) = match wanted {
            Families::Names(list) => (list.iter().map(find).collect::<Result<_>>()?, 0),
            Families::Count(count) => (BTreeSet::new(), *count),
            Families::Share(share) => {
                (BTreeSet::new(), ((share * splittable as f64).round() as usize).max(usize::from(*share > 0.0)))
            }
        };
        Ok(Self { named, random })
    }
}

/// The families of one draw.
pub struct Parts {
    pub known: Vec<usize>,
    pub unknown: Vec<usize>,
    pub outliers: Vec<usize>,
}

/// Deals families to successive draws.
pub struct Dealer {
    unknown: Quota,
    outliers: Quota,
    /// The families that chance decides on.
    pool: Vec<usize>,
    /// How often each family has been unknown.
    turns: Vec<usize>,
    /// The sets of unknown families so far.
    dealt: BTreeSet<Vec<usize>>,
}

impl Dealer {
    /// Checks the settings against the families, of which only the `splittable` ones can be known or drawn by chance.
    pub fn new(settings: &SplitSettings, names: &[String], splittable: &[usize]) -> Result<Self> {
        let unknown = Quota::new("unknown", &settings.unknown, names, splittable.len())?;
        let outliers = Quota::new("outliers", &settings.outliers, names, splittable.len())?;
        if let Some(&both) = unknown.named.intersection(&outliers.named).next() {
            return Err(
                Error::settings(format!("`{}` is among the unknown families too", names[both])).under("outliers")
            );
        }
        let free = |family: &usize| !unknown.named.contains(family) && !outliers.named.contains(family);
        let pool: Vec<usize> = splittable.iter().copied().filter(free).collect();
        let known = pool.len().saturating_sub(unknown.random).saturating_sub(outliers.random);
        if known < 2 {
            let key = if outliers.random + outliers.named.len() > 0 { "outliers" } else { "unknown" };
            let message = format!(
                "leaves {known} of the {} families that are large enough to split as known, but 2 are needed; \
                 withhold fewer (0 withholds none)",
                splittable.len()
            );
            return Err(Error::settings(message).under(key));
        }
        Ok(Self { unknown, outliers, pool, turns: vec![0; names.len()], dealt: BTreeSet::new() })
    }

    /// Whether the settings name `family`.
    pub fn names(&self, family: usize) -> bool {
        self.unknown.named.contains(&family) || self.outliers.named.contains(&family)
    }

    /// The next draw's families. Each gets its turn as unknown, and no set comes again while another is left.
    pub fn deal(&mut self, rng: &mut Rng) -> Parts {
        let count = self.unknown.random;
        let sets = (0..count).fold(1.0, |sets, taken| sets * (self.pool.len() - taken) as f64 / (taken + 1) as f64);
        if self.dealt.len() as f64 >= sets.round() {
            self.dealt.clear();
        }
        let mut order = self.pool.clone();
        for attempt in 0.. {
            order.shuffle(rng);
            if attempt < 20 {
                order.sort_by_key(|&family| self.turns[family]);
            }
            order[..count].sort_unstable();
            if self.dealt.insert(order[..count].to_vec()) {
                break;
            }
        }
        let (unknown, rest) = order.split_at_mut(count);
        unknown.iter().for_each(|&family| self.turns[family] += 1);
        rest.shuffle(rng);
        let (outliers, known) = rest.split_at(self.outliers.random);
        Parts {
            known: known.to_vec(),
            unknown: self.unknown.named.iter().chain(&*unknown).copied().collect(),
            outliers: self.outliers.named.iter().chain(outliers).copied().collect(),
        }
    }
}
