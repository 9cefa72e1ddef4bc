//! Samples to a table on disk.

mod npz;
mod parquet;
mod pictures;
mod text;

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use kinless_core::{Error, Intake, Result, Values, ViewKind};
use kinless_store::OutputFile;

use crate::collect::in_batches;
use crate::columns::Field;
use crate::labels::Labels;
use crate::naming::is_label;
use crate::ordered::{Sink, ordered};
use crate::readers::{self, Request};
use crate::rows::{Rows, add};
use crate::settings::require;
use crate::target::Target;
use crate::unpack::is_packed;
use crate::{DataSettings, Features, LoadOptions};

/// What [`extract`] makes.
#[derive(Clone)]
pub struct ExtractOptions {
    /// What each sample becomes; anything but [`Features::Files`]. `None` is the format's default: `pe622` for PE files.
    pub features: Option<Features>,
    /// Pixels per side of a byte plot.
    pub side: usize,
    /// The opcodes kept from the start of each file.
    pub max_opcodes: usize,
    /// A folder that gets each sample as a PNG image too, in one subfolder per family.
    pub images: Option<PathBuf>,
    /// A table of families by SHA-256 or file name, in place of the subfolders' names.
    pub labels: Option<PathBuf>,
    /// The password of zip archives.
    pub password: String,
    /// The cache and the progress callback.
    pub load: LoadOptions,
}

impl Default for ExtractOptions {
    fn default() -> Self {
        let DataSettings { features, side, max_opcodes, labels, password, .. } = DataSettings::default();
        Self { features, side, max_opcodes, images: None, labels, password, load: LoadOptions::default() }
    }
}

/// What [`extract`] did.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Extraction {
    /// Rows written: one per sample that could be read, even if its id repeats.
    pub rows: usize,
    /// Of those, the rows with a family.
    pub labelled: usize,
    /// The failures, the rows with each flag, and the records left out.
    pub intake: Intake,
}

/// Takes the batches of one output file, in order.
trait Writer {
    /// `text` is the batch as [`text::Style::format`] spelt it, if the format is one of text.
    fn write(&mut self, rows: &Rows, text: &[u8]) -> io::Result<()>;
    fn finish(self: Box<Self>) -> io::Result<()>;
}

/// Turns PE files, folders of samples or EMBER JSONL into the table `out`, whose extension decides its format.
///
/// A file that fails is reported in the result, and the rest go on. `out` appears whole or not at all,
/// and replaces only an earlier table of `extract` that nobody has changed.
pub fn extract(paths: &[PathBuf], out: &Path, options: &ExtractOptions) -> Result<Extraction> {
    let name = out.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let style = text::Style::of(&name);
    if style.is_none() && !name.ends_with(".npz") && !name.ends_with(".parquet") {
        let endings = ".csv, .tsv or .jsonl (each perhaps with .gz), .npz or .parquet";
        return Err(Error::settings(format!("{} must end in {endings}", out.display())).under("out"));
    }
    let ExtractOptions { features, side, max_opcodes, labels, password, .. } = options.clone();
    let settings = DataSettings { features, side, max_opcodes, labels, password, ..DataSettings::at(out) };
    settings.check()?;
    kinless_core::ensure(
        features != Some(Features::Files),
        "features",
        "something that a table can hold, not `files`",
    )?;
    // NumPy pads every row's text to the length of the longest.
    let tokens = features.is_some_and(|it| Target::new(it, &settings).schema().kind == ViewKind::Tokens);
    kinless_core::ensure(!tokens || !name.ends_with(".npz"), "out", "another format than .npz for sets of tokens")?;
    let claimed = OutputFile::claim(out, "extract")?;
    let labels = Labels::read(&settings)?;
    let output = out.canonicalize().ok();
    let request = Request { labels: labels.as_ref(), lenient: true, output, ..Request::new(&settings, &options.load) };
    if labels.as_ref().is_some_and(|labels| labels.path.canonicalize().ok() == request.output) {
        return Err(Error::settings(format!("the output {} is the label file", out.display())));
    }
    let fields = known_fields(paths, &request)?;
    let images = options.images.as_deref().map(|folder| pictures::claim(folder, paths, features)).transpose()?;

    claimed.write(|file| {
        let mut writer: Box<dyn Writer> = match style {
            Some(_) => Box::new(file),
            None if name.ends_with(".npz") => Box::new(npz::Npz::new(file, out, &fields).map_err(Error::io(out))?),
            None => Box::new(parquet::Parquet::new(file, &fields)),
        };
        let mut started = false;
        let feed = |push: Sink<(Rows, bool)>| {
            in_batches(|batch| readers::read(paths, &request, batch), &mut |rows| {
                let first = !rows.samples.is_empty() && !std::mem::replace(&mut started, true);
                push((rows, first))
            })
        };
        let format = |(rows, first): (Rows, bool)| {
            images.as_ref().map(|folder| pictures::write(folder, &rows)).transpose()?;
            let text = style.map(|style| style.format(&rows, &fields, first)).transpose().map_err(Error::io(out))?;
            Ok((rows, text.unwrap_or_default()))
        };
        let mut done = Extraction::default();
        ordered(1, feed, format, &mut |(rows, text): (Rows, Vec<u8>)| {
            if !rows.samples.is_empty() {
                writer.write(&rows, &text).map_err(Error::io(out))?;
            }
            done.rows += rows.samples.len();
            done.labelled +=
                rows.samples.iter().filter(|sample| sample.family.as_deref().is_some_and(is_label)).count();
            rows.samples.iter().for_each(|sample| sample.count_flags(&mut done.intake));
            done.intake.failures.extend(rows.failures.iter().map(ToString::to_string));
            add(&mut done.intake, rows.intake);
            Ok(())
        })?;
        if done.rows == 0 {
            return Err(Error::failed(format!("no sample could be read{}", crate::rows::losses(&done.intake))));
        }
        writer.finish().map_err(Error::io(out))?;
        Ok(done)
    })
}

/// The reserved columns that the inputs can fill, in the order in which they are written.
fn known_fields(paths: &[PathBuf], request: &Request) -> Result<Vec<Field>> {
    let mut known = vec![Field::Id];
    known.extend(request.labels.iter().flat_map(|labels| labels.fields.iter().map(|&(field, _)| field)));
    known.retain(|&field| field != Field::Path);
    for path in paths {
        if paths.len() == 1 {
            require("path", path)?;
        }
        let reader = readers::detect(path, request)?;
        if reader.is_table() {
            return Err(Error::file(path, "is a table already; features come from PE files, folders or EMBER records"));
        }
        let in_subfolders = || crate::walk::walk(path).flatten().any(|it| it.family.is_some() || is_packed(&it.path));
        known.extend(if reader.is_per_file() { [Field::Path; 2] } else { [Field::Family, Field::FirstSeen] });
        known.extend(in_subfolders().then_some(Field::Family));
    }
    Ok([Field::Id, Field::Path, Field::Family, Field::FirstSeen, Field::Group]
        .into_iter()
        .filter(|it| known.contains(it))
        .collect())
}

/// The columns of text: `fields`, and the opcodes or tokens if that is what `rows` hold.
fn text_fields(fields: &[Field], rows: &Rows) -> Vec<Field> {
    let input = match rows.inputs.values() {
        Values::Opcodes(_) => Some(Field::Opcodes),
        Values::Tokens(_) => Some(Field::Tokens),
        _ => None,
    };
    fields.iter().copied().chain(input).collect()
}

/// One cell of text; empty if there is none.
fn cell(rows: &Rows, row: usize, field: Field) -> Cow<'_, str> {
    let sample = &rows.samples[row];
    match (field, rows.inputs.values()) {
        (Field::Id, _) => sample.id.as_str().into(),
        (Field::Path, _) => sample.path.as_deref().map(Path::to_string_lossy).unwrap_or_default(),
        (Field::Family, _) => sample.family.as_deref().unwrap_or_default().into(),
        (Field::FirstSeen, _) => sample.first_seen.as_deref().unwrap_or_default().into(),
        (Field::Group, _) => sample.group.as_deref().unwrap_or_default().into(),
        (Field::Opcodes, Values::Opcodes(all)) => {
            all.rows[row].iter().map(|&token| all.names[token as usize].as_str()).collect::<Vec<_>>().join(" ").into()
        }
        (Field::Tokens, Values::Tokens(all)) => all.rows[row].iter().collect::<Vec<_>>().join("\n").into(),
        _ => Cow::default(),
    }
}

/// The names of the numeric columns and their values, row by row. Both are empty for opcodes and tokens.
fn numbers(rows: &Rows) -> (&[String], &[f32]) {
    match rows.inputs.values() {
        Values::Matrix(matrix) => {
            (&matrix.features.columns, matrix.as_slice().expect("a batch is gathered into one block"))
        }
        _ => (&[], &[]),
    }
}

type Output<'a> = &'a mut BufWriter<File>;
