//! The split file: an `id` column, and one column of roles for each draw.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use kinless_core::settings::not_one_of;
use kinless_core::{Dataset, Draw, Error, Label, Result, Role};

use super::{SplitSettings, Splits};
use crate::DataSettings;
use crate::columns::{canonical, is_index, is_reserved};
use crate::ids::ById;
use crate::text::{Sheet, is_missing, push_cell, quote, read_cell};

/// Writes `draws` as a split file. A row that has no role in any of them is not listed.
pub fn write_splits(mut writer: impl Write, dataset: &Dataset, draws: &[Draw]) -> io::Result<()> {
    let mut line = Vec::new();
    let mut write = |cells: &mut dyn Iterator<Item = &str>| {
        line.clear();
        for cell in cells {
            push_cell(&mut line, cell);
            line.push(b',');
        }
        line.pop();
        line.push(b'\n');
        writer.write_all(&line)
    };
    write(&mut ["id"].into_iter().chain(draws.iter().map(|draw| draw.name.as_str())))?;
    for (row, id) in dataset.ids.iter().enumerate() {
        if draws.iter().any(|draw| draw.roles[row].is_some()) {
            let roles = draws.iter().map(|draw| draw.roles[row].map_or("", Role::name));
            write(&mut [id.as_str()].into_iter().chain(roles))?;
        }
    }
    Ok(())
}

pub fn read(dataset: &Dataset, path: &Path, settings: &SplitSettings) -> Result<Splits> {
    crate::settings::require("file", path)?;
    let sheet = Sheet::open(path, |name| canonical(name) == "id")?;
    let header = sheet.dialect.header.clone();
    let id_column = header.iter().position(|name| canonical(name) == "id");
    let id_column = id_column.ok_or_else(|| Error::file(path, "has no `id` column"))?;
    let columns = draw_columns(path, &header, &settings.draws)?;
    let blank = |&column: &usize| Draw { name: header[column].clone(), roles: vec![None; dataset.ids.len()] };
    let mut draws: Vec<Draw> = columns.iter().map(blank).collect();

    let rows = ById::of(dataset.ids.iter().zip(&dataset.aliases));
    let (mut listed, mut strangers) = (vec![false; dataset.ids.len()], 0);
    sheet.rows(|record| {
        let id = read_cell(&record[id_column])?;
        let Some(row) = rows.find([id]) else {
            strangers += 1;
            return Ok(());
        };
        for (draw, &column) in draws.iter_mut().zip(&columns) {
            let role = role(read_cell(&record[column])?)
                .map_err(|why| format!("column `{}`: {why}; `draws` picks the columns to read", draw.name))?;
            if listed[row] && draw.roles[row] != role {
                return Err(format!("{} has another role in `{}` further up", quote(id), draw.name));
            }
            draw.roles[row] = role;
        }
        listed[row] = true;
        Ok(())
    })?;
    let unlisted = listed.iter().filter(|&&listed| !listed).count();
    if unlisted == listed.len() {
        let example = dataset.ids.first().map(|id| quote(id)).unwrap_or_default();
        return Err(Error::file(path, format!("lists none of the data's ids, which look like {example}")));
    }
    draws.iter().try_for_each(|draw| check(dataset, draw)).map_err(|why| Error::file(path, why))?;

    let mut notes = Vec::new();
    if unlisted > 0 {
        notes.push(format!("{unlisted} rows of the data are not in the split file, so they are left out"));
    }
    if strangers > 0 {
        notes.push(format!("{strangers} ids of the split file are not in the data"));
    }
    let SplitSettings { file, draws: wanted, drift, cutoff, .. } = settings.clone();
    if *settings != (SplitSettings { file, draws: wanted, drift, cutoff, ..Default::default() }) {
        notes.push("the split file is used as given, so the keys for seeded splits have no effect".into());
    }
    Ok(Splits { draws, notes })
}

/// The columns of the draws that are `wanted`, or of all.
fn draw_columns(path: &Path, header: &[String], wanted: &[String]) -> Result<Vec<usize>> {
    let is_draw = |name: &str| !is_reserved(name, &DataSettings::default()) && !is_index(&canonical(name));
    let offered: Vec<usize> = (0..header.len()).filter(|&column| is_draw(&header[column])).collect();
    let find = |name: &String| {
        let refusal =
            || Error::settings(not_one_of("draw", name, offered.iter().map(|&it| &*header[it]))).under("draws");
        offered.iter().copied().find(|&column| canonical(&header[column]) == canonical(name)).ok_or_else(refusal)
    };
    let columns = if wanted.is_empty() { offered.clone() } else { wanted.iter().map(find).collect::<Result<_>>()? };
    if !(1..=1000).contains(&columns.len()) {
        return Err(Error::file(path, "must have from 1 to 1000 columns of roles beside `id`"));
    }
    for (place, name) in columns.iter().map(|&column| &header[column]).enumerate() {
        // A draw's name becomes part of file names.
        if name.starts_with('.')
            || name.len() > 64
            || !name.chars().all(|it| it.is_alphanumeric() || "-_. ".contains(it))
        {
            return Err(Error::file(
                path,
                format!("the draw {} needs a short name of letters, digits, - and _", quote(name)),
            ));
        }
        if columns[..place].iter().any(|&earlier| header[earlier] == *name) {
            return Err(Error::file(path, format!("the draw {} comes twice", quote(name))));
        }
    }
    Ok(columns)
}

fn role(text: &str) -> Result<Option<Role>, String> {
    match Role::ALL.into_iter().find(|role| text.eq_ignore_ascii_case(role.name())) {
        None if !is_missing(text) => {
            Err(format!("{} is none of {}", quote(text), Role::ALL.map(Role::name).join(", ")))
        }
        role => Ok(role),
    }
}

/// Refuses a draw that breaks a promise of [`Draw`], or that gives nothing to calibrate or test on.
pub fn check(dataset: &Dataset, draw: &Draw) -> Result<(), String> {
    let mut families: BTreeMap<(Label, &str), [bool; 5]> = BTreeMap::new();
    for (row, role) in draw.roles.iter().enumerate().filter_map(|(row, role)| Some((row, (*role)?))) {
        families.entry((dataset.labels[row], dataset.label_name(row))).or_default()[role as usize] = true;
    }
    let name = &draw.name;
    for (&(label, family), &[train, validation, test, unknown, outlier]) in &families {
        let why = if label == Label::Benign && (train || validation || test || outlier) {
            "may only have the role `unknown`"
        } else if !train && (validation || test) {
            "has test or validation rows but no training row; a family that is not trained on has the role `unknown`"
        } else if train && (unknown || outlier) {
            "has training rows, so it is known and cannot have `unknown` or `outlier` rows"
        } else if unknown && outlier {
            "has both `unknown` and `outlier` rows, but methods may train on outliers"
        } else {
            continue;
        };
        return Err(format!("in `{name}`, the family {} {why}", quote(family)));
    }
    let having = |role: Role| families.values().filter(|roles| roles[role as usize]).count();
    if having(Role::Train) < 2 {
        Err(format!("`{name}` has training rows of fewer than 2 families"))
    } else if having(Role::Validation) == 0 && having(Role::Unknown) > 0 {
        Err(format!("`{name}` has no `validation` rows, so no threshold could reject its unknown rows"))
    } else if having(Role::Test) == 0 {
        Err(format!("`{name}` has no `test` rows"))
    } else {
        Ok(())
    }
}
