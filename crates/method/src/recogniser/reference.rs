//! What a model keeps of its training rows, to show a sample's nearest known ones and to explain a verdict.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::OnceLock;

use kinless_core::{Classifier, Clue, Error, Family, Inputs, Matrix, Nearest, Need, Outputs, Result, Seed, Verdict};
use kinless_detect::{Metric, Neighbours, thinned};
use kinless_encode::{Encoder, Encoding};
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use super::Neighbour;
use super::family_ranges::FamilyRanges;
use super::profiles::Profiles;
use super::rounded::Rounded;
use crate::Fitting;
use crate::fitting::{Held, Predictor};
use crate::samples::pick;

/// Of a larger training set, about this many rows are kept, so that models stay small and quick.
const MAX_ROWS: usize = 20_000;
/// This many of them are shared evenly among the families, and the others are drawn at random.
const BY_FAMILY: usize = 5_000;
/// The most held-out rows that are kept to be pooled with an inbox.
const MAX_POOLED: usize = 5_000;

/// Format 1 has the first four fields.
#[derive(Serialize, Deserialize)]
pub(super) struct Reference {
    /// Of the rows that are kept, as are all lists by row.
    ids: Vec<String>,
    labels: Vec<Family>,
    /// In the classifier's embedding, if it has one.
    rows: Option<Neighbours>,
    /// Text and whole files have no features to scale or to name.
    features: Option<(Encoder, Profiles)>,
    #[serde(default)]
    files: Vec<Option<String>>,
    #[serde(default)]
    scaled: Option<Rounded>,
    /// Of all training rows, if the features are numeric columns.
    #[serde(default)]
    ranges: Option<FamilyRanges>,
    /// Where the classifier searches for neighbours itself, the id, file and family of each training row.
    #[serde(default)]
    searched: Vec<(String, Option<String>, Family)>,
    #[serde(default)]
    pub(super) backdrop: Option<Backdrop>,
    /// `scaled`, ready to search. The first search makes it.
    #[serde(skip)]
    index: OnceLock<Neighbours>,
}

/// What an inbox is judged against.
#[derive(Serialize, Deserialize)]
pub(super) struct Backdrop {
    /// The kept rows that were drawn at random, and are not among the held-out ones.
    learned: Vec<usize>,
    /// The scaled features of known rows that were held out.
    pub(super) held: Rounded,
    /// Their novelty.
    pub(super) novelty: Vec<f64>,
}

/// Where some samples stand.
pub(super) struct Places {
    embedded: Option<Array2<f32>>,
    pub(super) scaled: Option<Array2<f32>>,
}

impl Places {
    /// In the space of [`Reference::points`].
    pub(super) fn points(&self) -> Option<ArrayView2<'_, f32>> {
        self.embedded.as_ref().or(self.scaled.as_ref()).map(|points| points.view())
    }
}

/// The classifier's embedding, or that of its first member with one.
pub fn embedding(outputs: &Outputs) -> Option<ArrayView2<'_, f32>> {
    outputs.embedding().ok().or_else(|| outputs.members.iter().find_map(embedding))
}

fn has_embedding(classifier: &dyn Classifier) -> bool {
    classifier.offers().contains(&Need::Embedding) || classifier.members().into_iter().any(has_embedding)
}

/// The first view that can be scaled into a matrix.
fn encodable(inputs: &Inputs) -> Option<Inputs> {
    inputs.views().iter().find(|view| Encoding::KINDS.contains(&view.values.kind())).cloned().map(Inputs::from)
}

impl Reference {
    const METRIC: Metric = Metric::Normalised;

    pub(super) fn fit(fitting: &Fitting, held: &Held) -> Result<Self> {
        let (known, predictor, train) = (&fitting.known, fitting.predictor(), fitting.training_rows());
        let (all, families) = (known.labelled(train), known.families.len());
        let drawn = at_random(train.len(), if train.len() > MAX_ROWS { MAX_ROWS - BY_FAMILY } else { MAX_ROWS });
        let kept = BTreeSet::from_iter(drawn.iter().copied().chain(thinned(&all.labels, families, BY_FAMILY, Seed(0))));
        let kept = pick(train, &Vec::from_iter(kept));
        let (inputs, labels) = (known.samples.inputs.select(&kept), pick(&known.labels, &kept));

        let encoded = encodable(&inputs).map(|view| {
            let (encoder, scaled) = Encoding::default().fit(&view)?;
            let profiles = Profiles::fit(scaled.view(), &labels, families, view.features(), &encoder);
            Ok::<_, Error>(((encoder, profiles), Rounded::new(scaled.view())))
        });
        let (features, scaled) = encoded.transpose()?.unzip();
        let backdrop = features.as_ref().filter(|_| held.pooled > 0).map(|(encoder, _)| {
            let (pooled, some) = (BTreeSet::from_iter(&held.rows[..held.pooled]), at_random(held.pooled, MAX_POOLED));
            let view = encodable(&known.samples.inputs.select(&pick(&held.rows, &some))).expect("it was encoded");
            let learned = drawn.iter().map(|&at| train[at]).filter(|row| !pooled.contains(row));
            Ok::<_, Error>(Backdrop {
                learned: learned.map(|row| kept.partition_point(|&it| it < row)).collect(),
                held: Rounded::new(encoder.encode(&view)?.view()),
                novelty: pick(&held.novelty, &some),
            })
        });
        let ranges = all.inputs.matrix().map(|matrix| FamilyRanges::fit(matrix, &all.labels, families));
        let file =
            |row: usize| Some(Path::new(known.samples.paths[row].as_ref()?).file_name()?.to_string_lossy().into());
        let searches = predictor.model.nearest(&predictor.classifier.view_of(&inputs.select(&[0]))?, 1)?.is_some();
        let searched = train.iter().filter(|_| searches);
        Ok(Self {
            ids: pick(&known.samples.ids, &kept),
            files: kept.iter().map(|&row| file(row)).collect(),
            searched: searched.map(|&row| (known.samples.ids[row].clone(), file(row), known.labels[row])).collect(),
            rows: embedded(predictor, &inputs)?,
            backdrop: backdrop.transpose()?,
            index: OnceLock::new(),
            labels,
            features,
            scaled,
            ranges,
        })
    }

    /// Every family has a row here.
    pub(super) fn families(&self) -> usize {
        self.labels.iter().max().map_or(0, |&last| last as usize + 1)
    }

    /// The kept rows in the embedding, or else in the scaled features.
    fn points(&self) -> Option<&Neighbours> {
        let index = |scaled: &Rounded| self.index.get_or_init(|| Neighbours::new(scaled.values().view(), Self::METRIC));
        self.rows.as_ref().or_else(|| self.scaled.as_ref().map(index))
    }

    /// The rows that an inbox is compared with, in the scaled features, with their families.
    pub(super) fn learned(&self) -> Option<(Matrix, Vec<Family>)> {
        let rows = self.backdrop.as_ref().map_or_else(|| Vec::from_iter(0..self.labels.len()), |it| it.learned.clone());
        Some((self.scaled.as_ref()?.select(&rows).values().into(), pick(&self.labels, &rows)))
    }

    /// Whether candidate families are found among [`Reference::points`], and not in the scaled features.
    /// A classifier that searches among `tokens` itself knows better than those what makes two samples alike.
    pub(super) fn groups_by_points(&self, tokens: bool) -> bool {
        self.rows.is_some() && (self.scaled.is_none() || tokens && !self.searched.is_empty())
    }

    /// The rows that candidate families are compared with, and their families.
    pub(super) fn grouped_among(&self, tokens: bool) -> Option<(Matrix, Vec<Family>)> {
        let Some(points) = self.rows.as_ref().filter(|_| self.groups_by_points(tokens)) else { return self.learned() };
        let shape = (self.labels.len(), points.row(0).len());
        Some((Array2::from_shape_fn(shape, |(row, column)| points.row(row)[column]).into(), self.labels.clone()))
    }

    pub(super) fn can_group(&self) -> bool {
        self.rows.is_some() || self.scaled.is_some()
    }

    /// The names of the scaled features, if they are n-grams or tokens.
    pub(super) fn encoded_names(&self) -> Option<Vec<String>> {
        self.features.as_ref()?.0.ngram_names()
    }

    pub(super) fn places(&self, inputs: &Inputs, outputs: &Outputs) -> Result<Places> {
        let scaled = self.features.as_ref().zip(encodable(inputs)).map(|((encoder, _), view)| encoder.encode(&view));
        let embedded = embedding(outputs).filter(|_| self.rows.is_some()).map(|it| it.to_owned());
        Ok(Places { embedded, scaled: scaled.transpose()?.map(Rounded::alike) })
    }

    /// Each sample's `k` nearest training rows. With neither an embedding nor features, no sample is near another.
    pub(super) fn nearest(
        &self,
        predictor: &Predictor,
        (inputs, outputs): (&Inputs, &Outputs),
        places: &Places,
        k: usize,
    ) -> Result<Vec<Nearest>> {
        let found = match (k, places.points()) {
            (0, _) => None,
            _ if !self.searched.is_empty() => match already_found(&*predictor.classifier, outputs, k) {
                Some(found) => Some(found),
                None => predictor.model.nearest(&predictor.classifier.view_of(inputs)?, k)?,
            },
            (_, None) => None,
            (_, Some(points)) => {
                let list =
                    |nearest: &[kinless_detect::Neighbour]| nearest.iter().map(|it| (it.row, it.distance)).collect();
                self.points().map(|known| known.map_nearest(points, k, list)).transpose()?
            }
        };
        Ok(found.unwrap_or_else(|| vec![Vec::new(); inputs.len()]))
    }

    /// One of those that [`Reference::nearest`] found.
    pub(super) fn neighbour(&self, (row, distance): (usize, f64), families: &[String]) -> Neighbour {
        let kept = || (self.ids[row].clone(), self.files.get(row).cloned().flatten(), self.labels[row]);
        let (id, file, family) = self.searched.get(row).cloned().unwrap_or_else(kept);
        Neighbour { id, file, family: families[family as usize].clone(), distance }
    }

    /// What sets `row` apart from `family`; see [`Profiles::differences`].
    pub(super) fn differences(&self, places: &Places, row: usize, family: Family) -> Vec<(String, f32)> {
        let both = self.features.as_ref().zip(places.scaled.as_ref());
        both.map(|((_, profiles), scaled)| profiles.differences(scaled.row(row), family)).unwrap_or_default()
    }

    /// The numeric columns that speak for a row's verdict.
    pub(super) fn column_clues(
        &self,
        inputs: &Inputs,
        row: usize,
        (family, verdict): (Family, Verdict),
        most: usize,
    ) -> Vec<Clue> {
        let matrix = inputs.matrix();
        let cite = if verdict == Verdict::Known { FamilyRanges::inside } else { FamilyRanges::outside };
        let both = self.ranges.as_ref().zip(matrix);
        both.map(|(ranges, it)| cite(ranges, it.row(row), &it.features.columns, family as usize, most))
            .unwrap_or_default()
    }
}

/// Each row's `k` nearest training rows, if the classifier or its first member came across them for its distances.
/// An optional member that is present is asked before that one, so then there are none.
fn already_found(classifier: &dyn Classifier, outputs: &Outputs, k: usize) -> Option<Vec<Nearest>> {
    if outputs.members.iter().enumerate().any(|(at, member)| classifier.is_optional(at) && !member.is_absent()) {
        return None;
    }
    let Some(distances) = &outputs.distances else {
        return already_found(*classifier.members().first()?, outputs.members.first()?, k);
    };
    distances.iter().map(|it| it.closest.get(..k).map(Vec::from)).collect()
}

/// Up to `most` of the numbers below `count`.
fn at_random(count: usize, most: usize) -> Vec<usize> {
    rand::seq::index::sample(&mut Seed(0).rng(), count, most.min(count)).into_vec()
}

/// `inputs` in the classifier's embedding, if it has one.
fn embedded(predictor: &Predictor, inputs: &Inputs) -> Result<Option<Neighbours>> {
    if !has_embedding(&*predictor.classifier) {
        return Ok(None);
    }
    let (predictor, mut blocks) = (Predictor { needs: Vec::new(), ..predictor.clone() }, Vec::new());
    for rows in predictor.blocks(inputs.len()) {
        blocks.extend(embedding(&predictor.outputs(&inputs.select(&rows))?).map(|it| it.to_owned()));
    }
    let all = ndarray::concatenate(ndarray::Axis(0), &blocks.iter().map(|it| it.view()).collect::<Vec<_>>());
    Ok(all.ok().map(|all| Neighbours::new(all.view(), Reference::METRIC)))
}
