//! A label file: families, dates, groups and periods that stand apart from the samples.

use std::collections::BTreeSet;
use std::path::PathBuf;

use kinless_core::{Error, Result};

use crate::DataSettings;
use crate::columns::{Field, canonical, fields, is_reserved, require_chosen};
use crate::ids::{ById, Hash, hashes_in};
use crate::naming::is_label;
use crate::rows::Sample;
use crate::text::dates::Dates;
use crate::text::{Sheet, quote, read_cell};

/// What label files call their columns when they do not say `id`, `family` or `first_seen`.
const OTHER_NAMES: [(Field, &[&str]); 3] = [
    (Field::Id, &["sha_256", "malware_sha_256", "sha", "hash", "file", "filename", "file_name", "name", "path"]),
    (Field::Family, &["class", "signature", "avclass", "label"]),
    (Field::FirstSeen, &["first_seen_utc", "appeared"]),
];

/// The columns of a file without a header: hashes and families, as AVClass writes them, or families alone.
fn name_columns(first: &[String]) -> Option<&'static [&'static str]> {
    let filled = first.iter().rposition(|cell| !cell.is_empty())? + 1;
    match first[..filled].iter().map(|cell| hashes_in(cell).next().is_some()).collect::<Vec<_>>()[..] {
        [false] => Some(&["family"]),
        [true, _] => Some(&["id", "family"]),
        [false, true] => Some(&["family", "id"]),
        _ => None,
    }
}

/// The rows of a label file.
pub struct Labels {
    /// The file.
    pub path: PathBuf,
    /// Its column names.
    pub header: Vec<String>,
    /// The columns that are read.
    pub fields: Vec<(Field, usize)>,
    rows: Vec<Sample>,
    by_id: ById,
}

impl Labels {
    /// Reads the label file of `settings`, if there is one.
    pub fn read(settings: &DataSettings) -> Result<Option<Self>> {
        let Some(named) = &settings.labels else { return Ok(None) };
        let path = settings.locate("labels", named)?;
        let other = |name: &str| OTHER_NAMES.iter().any(|(_, names)| names.contains(&canonical(name).as_str()));
        let sheet = Sheet::open_or_name(&path, |name| is_reserved(name, settings) || other(name), name_columns)?;
        let header = sheet.dialect.header.clone();
        let names: Vec<String> = header.iter().map(|name| canonical(name)).collect();
        let mut fields = fields(&names, settings);
        for (field, others) in OTHER_NAMES {
            let other = others.iter().find_map(|other| names.iter().position(|name| name == other));
            if fields.iter().all(|&(found, _)| found != field) {
                fields.extend(other.map(|column| (field, column)));
            }
        }
        // Other chosen columns may stand in the data instead, but the family cannot.
        require_chosen(&header, &DataSettings { family_column: settings.family_column.clone(), ..Default::default() })?;
        if fields.iter().all(|&(field, _)| field != Field::Family) {
            let advice = "name one with `family_column` or, if its first row is a sample, add the header `id,family`";
            return Err(Error::file(path, format!("has no `family` column; {advice}")));
        }

        let (mut rows, mut by_id) = (Vec::<Sample>::new(), ById::default());
        sheet.rows(|record| {
            let mut row = Sample::default();
            for &(field, column) in &fields {
                field.set(&mut row, read_cell(record.get(column).unwrap_or_default())?)?;
            }
            let first = by_id.add(&row.id, rows.len());
            if let Some(first) = rows.get_mut(first).filter(|_| !row.id.is_empty())
                && row.family.as_deref().is_some_and(is_label)
            {
                if first.family.as_deref().is_some_and(is_label) && first.family != row.family {
                    return Err(format!("{} stands under another family further up", quote(&row.id)));
                }
                first.family.clone_from(&row.family);
            }
            row.aliases.extend(hashes_in(&row.id).filter(|&hash| hash != row.id).map(String::from));
            rows.push(row);
            Ok(())
        })?;
        for (place, row) in rows.iter().enumerate() {
            row.aliases.iter().for_each(|alias| _ = by_id.add(alias, place));
        }
        let dates =
            Dates::new(settings.date_format.as_deref(), rows.iter().filter_map(|row| row.first_seen.as_deref()));
        for text in rows.iter_mut().filter_map(|row| row.first_seen.as_mut()) {
            *text = dates.parse(text).map_err(|why| Error::file(&path, why))?.to_string();
        }
        Ok(Some(Self { path, header, fields, rows, by_id }))
    }

    /// Whether it has a column of ids.
    pub fn has_ids(&self) -> bool {
        self.fields.iter().any(|&(field, _)| field == Field::Id)
    }

    /// The hashes, other than SHA-256, that a file needs in order to be found here.
    pub fn hashes(&self) -> BTreeSet<Hash> {
        let best = |row: &Sample| [&row.id].into_iter().chain(&row.aliases).filter_map(|it| Hash::of(it)).max();
        self.rows.iter().filter_map(best).filter(|&hash| hash != Hash::Sha256).collect()
    }

    /// How many rows it has.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Labels `sample`, which is found by any of its names, or by its `position` if it has no id.
    ///
    /// A sample that is not listed has no family, whatever folder it lies in.
    pub fn apply(&self, sample: &mut Sample, position: usize) -> bool {
        let place = if sample.id.is_empty() { Some(position) } else { self.by_id.find(sample.names()) };
        let row = place.and_then(|place| self.rows.get(place));
        sample.family = row.and_then(|row| row.family.clone());
        let Some(row) = row else { return false };
        if sample.id.is_empty() {
            sample.id.clone_from(&row.id);
        }
        sample.first_seen = row.first_seen.clone().or(sample.first_seen.take());
        sample.group = row.group.clone().or(sample.group.take());
        sample.later = row.later.or(sample.later);
        true
    }
}
