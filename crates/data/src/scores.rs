//! Another tool's scores, without roles or verdicts: `id, predicted, novelty`, and perhaps `draw`.

use std::path::Path;

use kinless_core::{Error, Result};

use crate::columns::canonical;
use crate::text::numbers::Mark;
use crate::text::{Sheet, class_name, read_cell};

/// What a tool said about one sample.
#[derive(Debug, Clone, PartialEq)]
pub struct Score {
    /// The draw whose training rows it learnt from, if the file says.
    pub draw: Option<String>,
    /// The sample.
    pub id: String,
    /// The best known family.
    pub predicted: String,
    /// Finite; higher is more novel.
    pub novelty: f64,
}

/// Columns may come in any order, and others are ignored.
pub fn read_scores(path: &Path) -> Result<Vec<Score>> {
    let sheet = Sheet::open(path, |name| ["draw", "id", "predicted", "novelty"].contains(&canonical(name).as_str()))?;
    let find = |wanted| sheet.dialect.header.iter().position(|name| canonical(name) == wanted);
    let require = |wanted| {
        find(wanted)
            .ok_or_else(|| Error::file(path, format!("has no `{wanted}` column; it needs id, predicted and novelty")))
    };
    let (draw, id, predicted, novelty) = (find("draw"), require("id")?, require("predicted")?, require("novelty")?);
    let mark = Mark::infer(sheet.sample.iter().filter_map(|row| row.get(novelty)), sheet.dialect.delimiter);
    let mut scores = Vec::new();
    sheet.rows(|record| {
        let novelty: f64 = mark.parse(&record[novelty]).map_err(|why| format!("`novelty`: {why}"))?;
        if !novelty.is_finite() {
            return Err("`novelty` is empty, NaN or infinite".into());
        }
        scores.push(Score {
            draw: draw.map(|column| read_cell(&record[column])).transpose()?.map(String::from),
            id: read_cell(&record[id])?.into(),
            predicted: class_name(read_cell(&record[predicted])?).into(),
            novelty,
        });
        Ok(())
    })?;
    Ok(scores)
}
