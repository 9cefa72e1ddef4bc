//! The predictions file: `id, role, family, predicted, novelty, verdict`.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};
use std::path::Path;

use kinless_core::{Error, Family, Predictions, Result, Truth, Verdict};

use crate::columns::canonical;
use crate::text::numbers::Mark;
use crate::text::{Sheet, class_name, push_cell, quote, read_cell};

const COLUMNS: [&str; 6] = ["id", "role", "family", "predicted", "novelty", "verdict"];

/// Writes `predictions` as CSV. Each novelty reads back as the same number.
pub fn write_predictions(mut writer: impl Write, predictions: &Predictions) -> io::Result<()> {
    let cell = |name: &String| {
        let mut cell = Vec::new();
        push_cell(&mut cell, name);
        cell.push(b',');
        cell
    };
    let families: Vec<Vec<u8>> = predictions.families.iter().map(cell).collect();
    let mut text = (COLUMNS.join(",") + "\n").into_bytes();
    let mut digits = zmij::Buffer::new();
    for (row, id) in predictions.ids.iter().enumerate() {
        let (role, family) = match predictions.truth[row] {
            Truth::Known(family) => (",test,", family),
            Truth::Unknown(family) => (",unknown,", family),
        };
        push_cell(&mut text, id);
        for part in [
            role.as_bytes(),
            &families[family as usize],
            &families[predictions.predicted[row] as usize],
            digits.format(predictions.novelty[row]).as_bytes(),
            b",",
            predictions.verdicts[row].name().as_bytes(),
            b"\n",
        ] {
            text.extend_from_slice(part);
        }
        if text.len() > 1 << 18 {
            writer.write_all(&text)?;
            text.clear();
        }
    }
    writer.write_all(&text)
}

/// Reads a predictions file made by any tool. Columns may come in any order, and others are ignored.
///
/// The families come out sorted by name.
pub fn read_predictions(path: &Path) -> Result<Predictions> {
    let sheet = Sheet::open(path, |name| COLUMNS.contains(&canonical(name).as_str()))?;
    let mut places = [0; 6];
    for (place, wanted) in places.iter_mut().zip(COLUMNS) {
        let header = &sheet.dialect.header;
        let found: Vec<usize> = (0..header.len()).filter(|&column| canonical(&header[column]) == wanted).collect();
        let [only] = found[..] else {
            let (count, all) = (if found.is_empty() { "no" } else { "more than one" }, COLUMNS.join(", "));
            return Err(Error::file(path, format!("has {count} `{wanted}` column; a predictions file has {all}")));
        };
        *place = only;
    }
    let mark = Mark::infer(sheet.sample.iter().filter_map(|row| row.get(places[4])), sheet.dialect.delimiter);

    // Each family's number in order of appearance, and whether its rows are unknown ones.
    let mut families: BTreeMap<String, (Family, Option<bool>)> = BTreeMap::new();
    let (mut ids, mut seen, mut labels) = (Vec::new(), HashSet::new(), Vec::new());
    let (mut novelty, mut verdicts) = (Vec::new(), Vec::new());
    sheet.rows(|record| {
        let [id, role, family, predicted, score, verdict] = places.map(|column| &record[column]);
        let unknown = is_unknown(read_cell(role)?, "role", "test")?;
        let mut number = |cell, column: &str, role: Option<bool>| {
            let name = class_name(read_cell(cell)?);
            if name.is_empty() && role != Some(true) {
                return Err(format!("`{column}` is empty, but must name a known family"));
            }
            let next = (families.len() as Family, role);
            let (number, earlier) = match families.get_mut(name) {
                Some(entry) => entry,
                None => families.entry(name.into()).or_insert(next),
            };
            match role {
                Some(role) if *earlier.get_or_insert(role) != role => {
                    Err(format!("the family {} has both `test` and `unknown` rows", quote(name)))
                }
                _ => Ok(*number),
            }
        };
        labels.push((unknown, number(family, "family", Some(unknown))?, number(predicted, "predicted", None)?));
        let score: f64 = mark.parse(score).map_err(|why| format!("`novelty`: {why}"))?;
        if !score.is_finite() {
            return Err("`novelty` is empty, NaN or infinite".into());
        }
        novelty.push(score);
        verdicts.push(if is_unknown(read_cell(verdict)?, "verdict", "known")? {
            Verdict::Unknown
        } else {
            Verdict::Known
        });
        let id = read_cell(id)?;
        ids.push(id.to_owned());
        if seen.insert(xxhash_rust::xxh3::xxh3_128(id.as_bytes())) {
            Ok(())
        } else {
            Err(format!("the id {} stands twice; a file holds one draw of one detector", quote(id)))
        }
    })?;
    if ids.is_empty() {
        return Err(Error::file(path, "has a header but no rows"));
    }

    let mut sorted = vec![0; families.len()];
    families.values().zip(0..).for_each(|(&(number, _), place)| sorted[number as usize] = place);
    let truth = |&(unknown, family, _): &(bool, Family, Family)| {
        (if unknown { Truth::Unknown } else { Truth::Known })(sorted[family as usize])
    };
    Ok(Predictions {
        families: families.into_keys().collect(),
        ids: ids.into(),
        truth: labels.iter().map(truth).collect(),
        predicted: labels.iter().map(|&(.., predicted)| sorted[predicted as usize]).collect(),
        novelty,
        verdicts,
    })
}

/// Whether a cell of `column` says `unknown` rather than `other`.
fn is_unknown(text: &str, column: &str, other: &str) -> Result<bool, String> {
    let found = [other, "unknown"].iter().position(|word| text.eq_ignore_ascii_case(word));
    found.map(|place| place == 1).ok_or_else(|| format!("`{column}` is {}, not `{other}` or `unknown`", quote(text)))
}
