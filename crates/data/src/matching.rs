//! How a table's columns are matched to an extractor's, or to a model's.

use std::collections::HashMap;
use std::sync::Arc;

use kinless_core::FeatureSet;
use kinless_features::VectorKind;

use crate::target::Target;
use crate::text::quote;

/// How the feature columns of a table become those of the matrix.
#[derive(Debug, Default)]
pub struct Matching {
    /// The matrix's columns.
    pub features: Arc<FeatureSet>,
    /// Which of the table's feature columns are read, in what order.
    pub order: Vec<usize>,
    /// Whether those are EMBER v2 vectors to be folded into the 622 values.
    pub fold: bool,
}

impl Matching {
    /// Matches the `offered` columns to those of a saved `model`, or else to the features that the user `asked` for.
    pub fn new(offered: &[&str], asked: Option<Target>, model: Option<&FeatureSet>) -> Result<Self, String> {
        if offered.is_empty() {
            return Err("has no feature columns".into());
        }
        let places = Places::new(offered);
        let in_order = || (0..offered.len()).collect();
        let known =
            Target::of_width(offered.len()).find_map(|it| Some((it, places.of_all(&it.features().columns).ok()?)));
        // BODMAS and EMBER's own arrays do not name their columns, so it takes the user's word.
        let ember = Target::Vector(VectorKind::Ember);
        let unnamed = offered.len() == VectorKind::Ember.len() && are_numbered(offered);
        let known =
            known.or_else(|| (unnamed && matches!(asked, Some(Target::Vector(_)))).then(|| (ember, in_order())));
        match (known, model) {
            (Some((held, order)), _) if held == ember && asked == Some(Target::Vector(VectorKind::Pe622)) => {
                Ok(Self { features: Target::Vector(VectorKind::Pe622).features(), order, fold: true })
            }
            (Some((held, order)), None) if asked.is_none_or(|asked| held.serves(asked)) => {
                Ok(Self { features: held.features(), order, fold: false })
            }
            // The caller compares these with the model's, version and all.
            (Some((held, order)), Some(model)) if model.version.is_some() => {
                Ok(Self { features: held.features(), order, fold: false })
            }
            (_, Some(model)) => {
                Ok(Self { features: Arc::new(model.clone()), order: places.of_all(&model.columns)?, fold: false })
            }
            (None, None) if asked.is_none() => {
                let columns = offered.iter().map(|&name| name.into()).collect();
                Ok(Self {
                    features: Arc::new(FeatureSet { columns, ..FeatureSet::default() }),
                    order: in_order(),
                    fold: false,
                })
            }
            _ => Err(format!(
                "its {} feature columns are neither those that `features` asks for nor EMBER v2 vectors; \
                 leave `features` out to use them as they are",
                offered.len()
            )),
        }
    }
}

/// Whether `names` only count their columns, as `f0`, pandas' `0` and R's `V1` do.
fn are_numbered(names: &[&str]) -> bool {
    let stem = names[0].trim_end_matches(|it: char| it.is_ascii_digit());
    let number = |name: &&str| name.strip_prefix(stem)?.parse::<usize>().ok();
    [0, 1].into_iter().any(|first| names.iter().map(number).eq((first..first + names.len()).map(Some)))
}

/// What a table with these feature columns holds: an extractor's features if they are just those, in its order.
pub fn feature_set(columns: Vec<String>) -> Arc<FeatureSet> {
    let known = Target::of_width(columns.len()).map(Target::features).find(|it| it.columns == columns);
    known.unwrap_or_else(|| Arc::new(FeatureSet { columns, ..FeatureSet::default() }))
}

impl Target {
    fn serves(self, asked: Self) -> bool {
        self == asked || (self, asked) == (Self::Vector(VectorKind::Pe622V3), Self::Vector(VectorKind::Pe622))
    }
}

/// Columns by name: as spelt if possible, else in any case.
struct Places<'a> {
    exact: HashMap<&'a str, usize>,
    loose: HashMap<String, usize>,
}

impl<'a> Places<'a> {
    fn new(names: &[&'a str]) -> Self {
        Self {
            exact: names.iter().copied().zip(0..).collect(),
            loose: names.iter().map(|it| it.to_lowercase()).zip(0..).collect(),
        }
    }

    fn of_all(&self, wanted: &[String]) -> Result<Vec<usize>, String> {
        let mut taken = vec![false; self.exact.len()];
        let mut place = |name: &String| {
            let place = *self.exact.get(name.as_str()).or_else(|| self.loose.get(&name.to_lowercase()))?;
            (!std::mem::replace(&mut taken[place], true)).then_some(place)
        };
        let places: Vec<Option<usize>> = wanted.iter().map(&mut place).collect();
        let Some(first) = places.iter().position(Option::is_none) else {
            return Ok(places.into_iter().flatten().collect());
        };
        let lacking = places.iter().filter(|place| place.is_none()).count();
        let (all, example) = (wanted.len(), quote(&wanted[first]));
        Err(format!(
            "has other features than the model: it lacks {lacking} of the model's {all} columns, such as {example}"
        ))
    }
}
