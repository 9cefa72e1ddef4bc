//! Candidate new families among the rejected samples of an inbox, and what each one's members share.

use std::collections::BTreeMap;
use std::sync::Arc;

use kinless_core::{Clue, Context, Family, Result, Seed, Verdict, ViewKind};
use kinless_detect::linear::unit_rows;
use kinless_inbox::{Learned, Looks, SharedColumn};
use serde::Serialize;

use super::inbox::stacked;
use super::reference::Places;
use super::{Finding, Recogniser};
use crate::Samples;

/// The new tokens of each sample that are compared with those of the others.
const NEW_TOKENS: usize = 40;
/// The most things that a candidate is said to share.
const SHARED: usize = 5;

/// Rejected samples that resemble each other.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Candidate {
    /// Its places among the findings.
    pub members: Vec<usize>,
    /// That of the member that is most like the others.
    pub typical: usize,
    /// What its members have in common, and the training samples seldom have. The text may come from the samples.
    pub shares: Vec<String>,
    /// The commonest best known family of its members.
    pub nearest: String,
    /// Whether it looks like a new family, or like a new wave of that one.
    pub looks: Looks,
}

/// What is kept of a sample to group it, and to describe its group.
pub(super) struct Traits {
    point: Vec<f32>,
    /// Its numeric columns, as they were read.
    columns: Vec<f32>,
    /// Some of its tokens that no training sample has.
    new: Vec<String>,
}

impl Traits {
    pub(super) fn of(
        recogniser: &Recogniser,
        samples: &Samples,
        findings: &[Finding],
        places: &Places,
    ) -> Result<Vec<Self>> {
        let points = match recogniser.groups_by_points() {
            true => places.points().map(unit_rows),
            false => places.scaled.clone(),
        };
        let judged: Vec<_> = findings.iter().map(|it| (recogniser.family_number(it), Verdict::Unknown)).collect();
        let predictor = &recogniser.predictor;
        let clues = predictor.model.explain(&predictor.classifier.view_of(&samples.inputs)?, &judged, NEW_TOKENS)?;
        let new = |clue: &Clue| if let Clue::New { token } = clue { Some(token.clone()) } else { None };
        let matrix = samples.inputs.matrix().filter(|_| !recogniser.groups_by_points());
        let traits = |row: usize| Self {
            point: points.as_ref().map(|all| all.row(row).to_vec()).unwrap_or_default(),
            columns: matrix.map(|matrix| matrix.row(row).into()).unwrap_or_default(),
            new: clues.iter().flat_map(|all| &all[row]).filter_map(new).collect(),
        };
        Ok((0..samples.len()).map(traits).collect())
    }
}

impl Recogniser {
    fn reads_tokens(&self) -> bool {
        self.manifest.views.iter().any(|view| matches!(view.kind, ViewKind::Tokens | ViewKind::Text))
    }

    fn groups_by_points(&self) -> bool {
        self.reference.groups_by_points(self.reads_tokens())
    }

    fn family_number(&self, finding: &Finding) -> Family {
        self.families().partition_point(|name| *name < finding.predicted) as Family
    }
}

/// The candidates, the largest first. Each member's finding is given its number.
pub(super) fn sort(
    recogniser: &Recogniser,
    findings: &mut [Finding],
    traits: &[Arc<Traits>],
    seed: Seed,
    context: &dyn Context,
) -> Result<Vec<Candidate>> {
    let rejected: Vec<usize> = (0..findings.len()).filter(|&row| findings[row].verdict == Verdict::Unknown).collect();
    let Some((rows, labels)) = recogniser.reference.grouped_among(recogniser.reads_tokens()) else {
        return Ok(Vec::new());
    };
    let points = stacked(rejected.iter().map(|&row| &traits[row].point[..]))?;
    let predicted: Vec<Family> = rejected.iter().map(|&row| recogniser.family_number(&findings[row])).collect();
    let found =
        kinless_inbox::candidates(Learned { rows: &rows, labels: &labels }, &points, &predicted, seed, context)?;

    let columns = recogniser.manifest.views.iter().find_map(|view| Some(view.features.as_ref()?.columns.clone()));
    let names = recogniser.reference.encoded_names().map(Names::Tokens).or(columns.map(Names::Columns));
    let names = names.filter(|_| !recogniser.groups_by_points());
    let describe = |(index, found): (usize, kinless_inbox::Candidate)| {
        let members: Vec<usize> = found.members.iter().map(|&at| rejected[at]).collect();
        members.iter().for_each(|&row| findings[row].candidate = Some(index + 1));
        let own: Vec<&Traits> = members.iter().map(|&row| &*traits[row]).collect();
        let columns = found.shared.iter().filter_map(|shared| names.as_ref()?.describe(shared, &own));
        Candidate {
            shares: common_new_tokens(&own).chain(columns).take(SHARED).collect(),
            typical: rejected[found.typical],
            nearest: recogniser.families()[found.nearest as usize].clone(),
            looks: found.looks,
            members,
        }
    };
    Ok(found.into_iter().enumerate().map(describe).collect())
}

/// The new tokens that at least half of the members have, the commonest first.
fn common_new_tokens(members: &[&Traits]) -> impl Iterator<Item = String> {
    let mut counts = BTreeMap::<&str, usize>::new();
    members.iter().flat_map(|it| &it.new).for_each(|token| *counts.entry(token).or_default() += 1);
    let mut common: Vec<_> = counts.into_iter().filter(|&(_, count)| 2 * count >= members.len()).collect();
    common.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    common.into_iter().map(|(token, _)| Clue::New { token: token.into() }.to_string())
}

/// What the scaled features are called.
enum Names {
    Columns(Vec<String>),
    /// N-grams or tokens.
    Tokens(Vec<String>),
}

impl Names {
    fn describe(&self, shared: &SharedColumn, members: &[&Traits]) -> Option<String> {
        match self {
            Self::Tokens(names) => {
                Some(format!("{} {:?}", if shared.low > 0.0 { "much" } else { "little" }, names.get(shared.column)?))
            }
            Self::Columns(names) => {
                let inside = members.iter().filter(|it| (shared.low..=shared.high).contains(&it.point[shared.column]));
                let values = inside.filter_map(|it| it.columns.get(shared.column).copied());
                let range = (values.clone().reduce(f32::min)?, values.reduce(f32::max)?);
                Some(Clue::Spans { column: names.get(shared.column)?.clone(), range }.to_string())
            }
        }
    }
}
