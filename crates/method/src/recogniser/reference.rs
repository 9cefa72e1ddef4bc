//! What a model keeps of its training rows, to show a sample's nearest known ones and to explain a verdict.

use std::path::Path;
use std::sync::OnceLock;

use kinless_core::{Classifier, Clue, Error, Family, Inputs, Nearest, Need, Outputs, Result, Seed, Values, Verdict};
use kinless_detect::{Metric, Neighbours, thinned};
use kinless_encode::{Encoder, Encoding};
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use super::Neighbour;
use super::family_ranges::FamilyRanges;
use super::profiles::Profiles;
use super::rounded::Rounded;
use crate::Fitting;
use crate::fitting::Predictor;
use crate::samples::pick;

/// A larger training set is thinned to about this many rows, evenly per family, to keep models small and quick.
const MAX_ROWS: usize = 20_000;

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
    /// `scaled`, ready to search. The first search makes it.
    #[serde(skip)]
    index: OnceLock<Neighbours>,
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
    pub(super) const METRIC: Metric = Metric::Normalised;

    pub(super) fn fit(fitting: &Fitting) -> Result<Self> {
        let (known, predictor, train) = (&fitting.known, fitting.predictor(), fitting.training_rows());
        let (all, families) = (known.labelled(train), known.families.len());
        let kept = pick(train, &thinned(&all.labels, families, MAX_ROWS, Seed(0)));
        let (inputs, labels) = (known.samples.inputs.select(&kept), pick(&known.labels, &kept));

        let encoded = encodable(&inputs).map(|view| {
            let (encoder, scaled) = Encoding::default().fit(&view)?;
            let profiles = Profiles::fit(scaled.view(), &labels, families, view.features(), &encoder);
            Ok::<_, Error>(((encoder, profiles), Rounded::new(scaled.view())))
        });
        let (features, scaled) = encoded.transpose()?.unzip();
        let ranges = encodable(&all.inputs).and_then(|view| match view.values() {
            Values::Matrix(matrix) => Some(FamilyRanges::fit(matrix, &all.labels, families)),
            _ => None,
        });
        let file =
            |row: usize| Some(Path::new(known.samples.paths[row].as_ref()?).file_name()?.to_string_lossy().into());
        let searches = predictor.model.nearest(&predictor.classifier.view_of(&inputs.select(&[0]))?, 1)?.is_some();
        let searched = train.iter().filter(|_| searches);
        Ok(Self {
            ids: pick(&known.samples.ids, &kept),
            files: kept.iter().map(|&row| file(row)).collect(),
            searched: searched.map(|&row| (known.samples.ids[row].clone(), file(row), known.labels[row])).collect(),
            rows: if searches { None } else { embedded(predictor, &inputs)? },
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
    pub(super) fn points(&self) -> Option<&Neighbours> {
        let index = |scaled: &Rounded| self.index.get_or_init(|| Neighbours::new(scaled.values().view(), Self::METRIC));
        self.rows.as_ref().or_else(|| self.scaled.as_ref().map(index))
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
        inputs: &Inputs,
        places: &Places,
        k: usize,
    ) -> Result<Vec<Nearest>> {
        let found = match (k, places.points()) {
            (0, _) => None,
            _ if !self.searched.is_empty() => predictor.model.nearest(&predictor.classifier.view_of(inputs)?, k)?,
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
        let matrix = inputs
            .views()
            .iter()
            .find_map(|it| if let Values::Matrix(matrix) = &it.values { Some(matrix) } else { None });
        let cite = if verdict == Verdict::Known { FamilyRanges::inside } else { FamilyRanges::outside };
        let both = self.ranges.as_ref().zip(matrix);
        both.map(|(ranges, it)| cite(ranges, it.row(row), &it.features.columns, family as usize, most))
            .unwrap_or_default()
    }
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
