//! Signs that another tool's predictions do not mean what their columns say.

use std::collections::BTreeMap;

use kinless_core::{Family, Predictions, Truth, Verdict};

use crate::{Contributions, auroc};

/// With fewer rows than this, a pattern may be chance.
const ENOUGH: usize = 10;

/// Why the metrics of `predictions` would be meaningless, and what to do about it. `None` if nothing shows that.
pub fn misreading(predictions: &Predictions) -> Option<String> {
    other_labels(predictions).or_else(|| inverted(predictions))
}

/// What looks wrong with `predictions`, although a very poor method could give the same.
pub fn doubts(predictions: &Predictions) -> Vec<String> {
    [below_chance(predictions), placeholder(predictions)].into_iter().flatten().collect()
}

fn name(predictions: &Predictions, family: Family) -> String {
    format!("`{}`", predictions.families[family as usize].chars().take(70).collect::<String>())
}

/// The known test samples, counted by their predicted family and then their true one.
fn confusion(predictions: &Predictions) -> BTreeMap<Family, BTreeMap<Family, usize>> {
    let mut counts = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (truth, &predicted) in predictions.truth.iter().zip(&*predictions.predicted) {
        if let Truth::Known(family) = *truth {
            *counts.entry(predicted).or_default().entry(family).or_default() += 1;
        }
    }
    counts
}

/// Class numbers against names, another spelling, or another numbering.
fn other_labels(predictions: &Predictions) -> Option<String> {
    let confusion = confusion(predictions);
    let mut sizes = BTreeMap::<Family, usize>::new();
    confusion.values().flatten().for_each(|(&family, count)| *sizes.entry(family).or_default() += count);
    // For each predicted label: the most samples of one family that got it, the label, and that family.
    let meanings = confusion.iter().filter_map(|(&label, of)| of.iter().map(|(&family, &n)| (n, label, family)).max());
    let (_, label, family) = meanings.clone().filter(|(_, label, family)| label != family).max()?;

    let (samples, largest) = (sizes.values().sum::<usize>(), *sizes.values().max()?);
    let right: usize = confusion.iter().filter_map(|(label, of)| of.get(label)).sum();
    let relabelled: usize = meanings.map(|(count, ..)| count).sum();
    let disjoint = predictions.predicted.iter().all(|label| !sizes.contains_key(label));
    // Relabelling must beat naming the largest family by a fifth of the samples, which guessing does not.
    let shifted =
        samples >= ENOUGH * confusion.len() && 4 * right < relabelled && 5 * relabelled >= 5 * largest + samples;
    (disjoint || shifted).then(|| {
        format!(
            "`predicted` and `family` do not name the families in the same way: {right} of {samples} test rows agree, and \
             {} mostly stands for {}. Write the same names or numbers in both columns",
            name(predictions, label),
            name(predictions, family)
        )
    })
}

/// Scores that fall where the verdicts say that they should rise.
fn inverted(predictions: &Predictions) -> Option<String> {
    let (mut accepted, mut rejected) = (Vec::new(), Vec::new());
    // Each predicted family may have a threshold of its own: its highest accepted and lowest rejected score.
    let mut ends = vec![(f64::NEG_INFINITY, f64::INFINITY); predictions.families.len()];
    for ((&score, verdict), &family) in
        predictions.novelty.iter().zip(&predictions.verdicts).zip(&*predictions.predicted)
    {
        let (highest, lowest) = &mut ends[family as usize];
        if *verdict == Verdict::Known {
            accepted.push(score);
            *highest = highest.max(score);
        } else {
            rejected.push(score);
            *lowest = lowest.min(score);
        }
    }
    (ends.iter().any(|(highest, lowest)| highest > lowest) && auroc(&accepted, &rejected)? < 50.0).then(|| {
        "the rows with the verdict `unknown` have the lower `novelty`, but higher must mean more novel. If the column \
         holds a confidence, negate it"
            .into()
    })
}

fn below_chance(predictions: &Predictions) -> Option<String> {
    let auroc = Contributions::auroc(predictions)?.estimate();
    (auroc.value < 25.0 || auroc.interval?.1 < 50.0).then(|| {
        format!(
            "AUROC is {:.1}, where guessing gives 50: unknown samples have the lower `novelty`. Higher must mean more \
             novel, so if the column holds a confidence, negate it and set the verdicts again",
            auroc.value
        )
    })
}

/// A mark such as -1 in place of the best known family of each rejected sample.
fn placeholder(predictions: &Predictions) -> Option<String> {
    let rows = || predictions.predicted.iter().zip(&predictions.verdicts);
    let (&mark, _) = rows().find(|row| *row.1 == Verdict::Unknown)?;
    let marks_rejection = rows().all(|(&family, &verdict)| (family == mark) == (verdict == Verdict::Unknown));
    let hides_a_test_row = confusion(predictions).contains_key(&mark);
    (marks_rejection && hides_a_test_row && !predictions.truth.contains(&Truth::Known(mark))).then(|| {
        format!(
            "`predicted` is {} on every rejected row. It should be the best known family even there: as it stands, C_Acc \
             and the other closed-set metrics count those rows as wrong",
            name(predictions, mark)
        )
    })
}
