//! Which rows make the dataset. Every row that does not is counted under a reason.

use std::collections::{BTreeMap, HashMap};

use kinless_core::settings::not_one_of;
use kinless_core::{Error, Intake, Result, Values};
use unicode_normalization::UnicodeNormalization;
use xxhash_rust::xxh3::xxh3_64;

use crate::rows::{BENIGN, Rows, Sample, leave_out};
use crate::text::{composed, quote};
use crate::{DataSettings, ids};

/// Leaves out the opcode sequences that are shorter than `min_opcodes`.
pub fn drop_short(rows: &mut Rows, settings: &DataSettings) {
    if let Values::Opcodes(sequences) = rows.inputs.values() {
        let keep: Vec<bool> = sequences.rows.iter().map(|row| row.len() >= settings.min_opcodes).collect();
        leave_out(&mut rows.intake, "under `min_opcodes`", keep.iter().filter(|&&kept| !kept).count());
        rows.retain(&keep);
    }
}

/// Marks the labelled rows to keep. The first row with an id takes what its repeats add, and their earliest date.
///
/// Dates must be in ISO form by now, so that their order is that of their text.
pub fn choose(samples: &mut [Sample], settings: &DataSettings, intake: &mut Intake) -> Result<Vec<bool>> {
    let mut keep = vec![true; samples.len()];
    let mut firsts = HashMap::with_capacity(samples.len());
    let rows =
        samples.iter().enumerate().map(|(row, sample)| (*firsts.entry(ids::key(&sample.id)).or_insert(row), row));
    let repeats: Vec<(usize, usize)> = rows.filter(|(first, row)| first != row).collect();
    drop(firsts);
    let mut torn = Vec::new();
    intake.merged_ids += repeats.len();
    for (first, row) in repeats {
        keep[row] = false;
        let repeat = std::mem::take(&mut samples[row]);
        let merged = &mut samples[first];
        merged.complete_from(&repeat);
        merged.first_seen = merged.first_seen.take().into_iter().chain(repeat.first_seen).min();
        if repeat.family != merged.family {
            torn.push(first);
        }
    }

    let mut leave_out = |rows: &[usize], reason: &str| {
        let dropped = rows.iter().filter(|&&row| std::mem::replace(&mut keep[row], false)).count();
        leave_out(intake, reason, dropped);
    };
    leave_out(&torn, "one id under several families");
    torn.iter().for_each(|&row| samples[row].family = None);
    let mut members: BTreeMap<Option<&str>, Vec<usize>> = BTreeMap::new();
    for (row, sample) in samples.iter().enumerate() {
        members.entry(sample.family.as_deref()).or_default().push(row);
    }
    let wanted: Vec<_> = settings.families.iter().map(|name| composed(name)).collect();
    if let Some(name) = wanted.iter().find(|name| !members.contains_key(&Some(name))) {
        return Err(Error::settings(not_one_of("family", name, members.keys().flatten().copied())).under("families"));
    }
    let all_apart = members.len() >= 20 && 10 * members.len() > 9 * samples.len();
    let alike = spelt_alike(&members);
    for (family, mut rows) in members {
        let listed = |name| wanted.is_empty() || wanted.iter().any(|it| it == name);
        match family {
            None | Some(BENIGN) => {}
            Some(name) if !listed(name) => leave_out(&rows, "not among `families`"),
            Some(_) if rows.len() < settings.min_family_size => leave_out(&rows, "under `min_family_size`"),
            Some(_) => {}
        }
        if let Some(cap) = settings.max_family_size.filter(|&cap| cap < rows.len()) {
            rows.sort_by_cached_key(|&row| xxh3_64(samples[row].id.as_bytes()));
            leave_out(&rows[cap..], "over `max_family_size`");
        }
    }
    intake.flagged.extend(alike);
    let advice = "if a label holds more than the family, `family_pattern` can find the family in it";
    intake.notes.extend(all_apart.then(|| format!("nearly every row has a family of its own; {advice}")));
    Ok(keep)
}

/// A remark, with its rows, for each family that may be an earlier one under another spelling.
/// Left apart, one could be withheld as unknown while the other is trained on.
fn spelt_alike(members: &BTreeMap<Option<&str>, Vec<usize>>) -> Vec<(String, usize)> {
    let mut firsts = HashMap::new();
    let remark = |(name, rows): (&Option<&'_ str>, &Vec<usize>)| {
        let name = (*name)?.to_owned();
        let letters = name
            .nfkc()
            .collect::<String>()
            .to_lowercase()
            .replace(|it: char| it.is_whitespace() || it.is_ascii_punctuation(), "");
        let first = firsts.entry(letters).or_insert_with(|| name.clone());
        let remark = || format!("the family {} looks like {}; `classes` can join them", quote(&name), quote(first));
        (*first != name).then(|| (remark(), rows.len()))
    };
    members.iter().filter_map(remark).collect()
}
