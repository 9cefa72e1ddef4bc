//! Splits by time: methods learn from one period and are scored on what came after.
//!
//! The early rows are split as if the later ones did not exist, so nothing later can sway a training or a threshold.

use std::collections::{BTreeMap, BTreeSet};

use jiff::ToSpan;
use jiff::civil::Date;
use kinless_core::record::Window;
use kinless_core::{Dataset, Draw, Error, Label, Result, Role, Seed};

use super::units::Units;
use super::{Drift, SplitSettings, Splits, holdout, some_of};

/// When each row was seen, counted in windows.
pub struct Timeline {
    drift: Drift,
    /// The first day after the cut-off.
    start: Date,
    /// 0 up to the cut-off, then 1, 2 and so on. `None` where the data does not say.
    steps: Vec<Option<usize>>,
}

impl Timeline {
    /// `None` unless `settings` split by time.
    pub fn new(dataset: &Dataset, settings: &SplitSettings) -> Option<Self> {
        let drift = settings.drift?;
        let start = settings.cutoff.map_or(Date::MAX, |cutoff| cutoff.0.saturating_add(1.day()));
        let number = |day: Date| match drift {
            Drift::Month => 12 * i32::from(day.year()) + i32::from(day.month()),
            _ => i32::from(day.year()),
        };
        let step = |day: Date| if day < start { 0 } else { (number(day) - number(start) + 1) as usize };
        let steps = match drift {
            Drift::PrePost => dataset.later.iter().map(|later| later.map(usize::from)).collect(),
            _ => dataset.first_seen.iter().map(|day| day.map(step)).collect(),
        };
        Some(Self { drift, start, steps })
    }

    fn name(&self, step: usize) -> String {
        let passed = step as i32 - 1;
        match (self.drift, step) {
            (Drift::PrePost, 0) => "pre".into(),
            (Drift::PrePost, _) => "post".into(),
            (_, 0) => "before".into(),
            (Drift::Month, _) => self.start.saturating_add(passed.months()).strftime("%Y-%m").to_string(),
            (Drift::Year, _) => (i32::from(self.start.year()) + passed).to_string(),
        }
    }

    fn is_later(&self, row: usize) -> bool {
        self.steps[row].is_some_and(|step| step > 0)
    }

    /// Refuses data that does not lie on both sides of the cut-off.
    fn check(&self, dataset: &Dataset) -> Result<()> {
        let sides: BTreeSet<bool> = self.steps.iter().flatten().map(|&step| step > 0).collect();
        let days = || dataset.first_seen.iter().flatten();
        let (key, message) = match (sides.len(), self.drift, days().min().zip(days().max())) {
            (2, ..) => return Ok(()),
            (_, Drift::PrePost, _) => {
                ("drift", "needs both `pre` and `post` rows; name their column with `data.period_column`".into())
            }
            (.., None) => ("drift", "needs dates: a `first_seen` column, or one named by `data.date_column`".into()),
            (.., Some((first, last))) => {
                ("cutoff", format!("must leave rows on both sides; the data runs from {first} to {last}"))
            }
        };
        Err(Error::settings(message).under(key))
    }

    /// Refuses the draws of a split file if they let a method learn from a row that is not known to be early.
    pub fn admit(&self, dataset: &Dataset, draws: &[Draw]) -> Result<()> {
        self.check(dataset)?;
        for draw in draws {
            let fitted = draw.rows(&[Role::Train, Role::Validation, Role::Outlier]);
            if let Some(&row) = fitted.iter().find(|&&row| self.steps[row] != Some(0)) {
                let (name, id) = (&draw.name, crate::text::quote(&dataset.ids[row]));
                let message = format!("`{name}` lets methods learn from {id}, which is undated or after the cut-off");
                return Err(Error::settings(message).under("file"));
            }
        }
        Ok(())
    }

    /// The windows that hold some of the draw's test or unknown rows.
    pub fn windows(&self, draw: &Draw) -> Vec<Window> {
        let mut windows: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (place, row) in draw.rows(&[Role::Test, Role::Unknown]).into_iter().enumerate() {
            if let Some(step) = self.steps[row] {
                windows.entry(step).or_default().push(place);
            }
        }
        windows.into_iter().map(|(step, rows)| Window { name: self.name(step), step, rows }).collect()
    }

    /// Splits the early rows as a hold-out, then adds the later ones: known families to test, new ones as unknown.
    pub fn draws(
        &self,
        dataset: &Dataset,
        settings: &SplitSettings,
        seed: Seed,
        views: &[Vec<u128>],
    ) -> Result<Splits> {
        self.check(dataset)?;
        let rows = 0..dataset.ids.len();
        let mut early: Vec<usize> = rows.clone().filter(|&row| self.steps[row] == Some(0)).collect();
        let mut seen: BTreeMap<Label, usize> = BTreeMap::new();
        early.iter().for_each(|&row| *seen.entry(dataset.labels[row]).or_default() += 1);
        let is_rare = |row: usize| {
            let label = dataset.labels[row];
            label != Label::Benign && seen.get(&label).is_some_and(|&rows| rows < settings.min_early_size)
        };
        early.retain(|&row| !is_rare(row));

        let closed = SplitSettings { unknown: super::Families::Count(0), ..settings.clone() };
        let mut splits = holdout::draws(dataset, &Units::new(dataset, early, settings.copies, views), &closed, seed)?;
        let is_new = |row: usize| dataset.labels[row] == Label::Benign || !seen.contains_key(&dataset.labels[row]);
        let rejects = settings.validation > 0.0;
        for draw in &mut splits.draws {
            let known: BTreeSet<Label> = draw.rows(&[Role::Train]).iter().map(|&row| dataset.labels[row]).collect();
            for row in rows.clone().filter(|&row| self.is_later(row)) {
                let unknown = (rejects && is_new(row)).then_some(Role::Unknown);
                draw.roles[row] = known.contains(&dataset.labels[row]).then_some(Role::Test).or(unknown);
            }
        }

        let mut note = |why: &str, left_out: &dyn Fn(usize) -> bool| {
            let names: Vec<&str> =
                rows.clone().filter(|&row| left_out(row)).map(|row| dataset.label_name(row)).collect();
            if !names.is_empty() {
                let families = some_of(names.iter().copied().collect::<BTreeSet<_>>().into_iter());
                splits.notes.push(format!("{} rows are left out because {why}: {families}", names.len()));
            }
        };
        note("they have no date or period", &|row| self.steps[row].is_none());
        note("their family had fewer than `min_early_size` rows by the cut-off", &|row| {
            self.steps[row].is_some() && is_rare(row)
        });
        note("their family is new, and `validation = 0` rejects nothing", &|row| {
            !rejects && self.is_later(row) && is_new(row)
        });
        Ok(splits)
    }
}
