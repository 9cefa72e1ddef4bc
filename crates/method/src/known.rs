//! All that a method may learn from. Test and unknown rows have no place here.

use std::collections::BTreeSet;

use kinless_core::{Classifier, Dataset, Draw, Error, Family, Inputs, Label, Labelled, Result, Role};
use kinless_data::{DataSettings, Reading};

use crate::Samples;
use crate::samples::{one_each, pick};

/// Labelled samples of the known families.
#[derive(Clone)]
pub struct KnownRows {
    pub(crate) samples: Samples,
    /// Sorted. Each has a training row.
    pub(crate) families: Vec<String>,
    pub(crate) labels: Vec<Family>,
    pub(crate) groups: Vec<Option<String>>,
    /// How many of the last rows are for validation. With `None`, all are trained on and held out in turn.
    pub(crate) validation: Option<usize>,
    pub(crate) outliers: Option<Inputs>,
    pub(crate) reading: Reading,
}

impl KnownRows {
    /// Samples with the name of each one's family. A method learns from all of them, and is calibrated out of fold.
    pub fn new(samples: impl Into<Samples>, labels: &[impl AsRef<str>]) -> Result<Self> {
        let samples = samples.into();
        samples.check()?;
        one_each("labels", labels.len(), samples.len())?;
        let families = Vec::from_iter(labels.iter().map(AsRef::as_ref).collect::<BTreeSet<&str>>());
        if families.len() < 2 {
            return Err(Error::failed(format!("training needs at least two families, not {}", families.len())));
        }
        Ok(Self {
            labels: labels.iter().map(|it| families.partition_point(|&name| name < it.as_ref()) as Family).collect(),
            families: families.into_iter().map(String::from).collect(),
            groups: vec![None; samples.len()],
            validation: None,
            outliers: None,
            reading: (&DataSettings::default()).into(),
            samples,
        })
    }

    /// Every row of a dataset that has a family. `settings` are those that it was read with.
    pub fn of(dataset: &Dataset, settings: &DataSettings) -> Result<Self> {
        let rows: Vec<usize> = (0..dataset.ids.len()).filter(|&row| dataset.labels[row] != Label::Benign).collect();
        Self::of_rows(dataset, settings, &rows)
    }

    /// The training, validation and outlier rows of a draw.
    pub fn of_draw(dataset: &Dataset, settings: &DataSettings, draw: &Draw) -> Result<Self> {
        let [train, validation, outliers] = [Role::Train, Role::Validation, Role::Outlier].map(|it| draw.rows(&[it]));
        Ok(Self {
            validation: Some(validation.len()),
            outliers: (!outliers.is_empty()).then(|| dataset.inputs.select(&outliers)),
            ..Self::of_rows(dataset, settings, &[train, validation].concat())?
        })
    }

    fn of_rows(dataset: &Dataset, settings: &DataSettings, rows: &[usize]) -> Result<Self> {
        let labels: Vec<&str> = rows.iter().map(|&row| dataset.label_name(row)).collect();
        let known = Self::new(Samples::of(dataset, rows), &labels)?;
        Ok(Self { groups: pick(&dataset.groups, rows), reading: settings.into(), ..known })
    }

    /// Rows of one group, such as the builds of one campaign, are held out together.
    pub fn with_groups(self, groups: Vec<Option<String>>) -> Result<Self> {
        one_each("groups", groups.len(), self.len())?;
        Ok(Self { groups, ..self })
    }

    /// The same rows, with none ever held out: what is fitted on them names families, and rejects nothing.
    pub fn closed_set(self) -> Self {
        Self { validation: Some(0), ..self }
    }

    /// The families' names, sorted.
    pub fn families(&self) -> &[String] {
        &self.families
    }

    pub(crate) fn len(&self) -> usize {
        self.labels.len()
    }

    pub(crate) fn labelled(&self, rows: &[usize]) -> Labelled {
        Labelled { inputs: self.samples.inputs.select(rows), labels: pick(&self.labels, rows) }
    }

    /// The given rows, whose families are numbered anew. The last `validation` are for validation.
    pub(crate) fn select(&self, rows: &[usize], validation: Option<usize>) -> Self {
        let labels = pick(&self.labels, rows);
        let kept = Vec::from_iter(labels.iter().map(|&family| family as usize).collect::<BTreeSet<_>>());
        Self {
            samples: self.samples.select(rows),
            families: pick(&self.families, &kept),
            labels: labels.iter().map(|&own| kept.partition_point(|&it| it < own as usize) as Family).collect(),
            groups: pick(&self.groups, rows),
            validation,
            outliers: self.outliers.clone(),
            reading: self.reading.clone(),
        }
    }

    /// With only the views that `classifier` reads.
    ///
    /// Rows without a draw are also put in an order that their content decides. A model then does not depend on
    /// file names, and correcting a label moves no row to another fold.
    pub(crate) fn for_classifier(&self, classifier: &dyn Classifier) -> Result<Self> {
        let mut known = self.clone();
        let used = BTreeSet::from_iter(classifier.views_among(&self.samples.inputs.schemas())?);
        known.samples.inputs = Inputs::new(pick(self.samples.inputs.views(), &Vec::from_iter(used)));
        if self.validation.is_some() {
            return Ok(known);
        }
        let (hashes, mut rows) = (known.samples.inputs.fingerprints(), Vec::from_iter(0..self.len()));
        rows.sort_by_key(|&row| (hashes[row], self.labels[row]));
        Ok(known.select(&rows, None))
    }
}
