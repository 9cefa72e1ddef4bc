//! Files and datasets for the tests.

use std::io::Write;
use std::path::{Path, PathBuf};

use flate2::{Compression, write::GzEncoder};
use kinless_core::{Dataset, Inputs, Matrix, Result, Values, settings};
use kinless_data::{DataSettings, LoadOptions, load};
use tempfile::TempDir;

/// A folder that lasts as long as a test.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// The settings for `name`, with further `keys` in TOML.
    pub fn settings(&self, name: &str, keys: &str) -> DataSettings {
        let mut settings: DataSettings = settings::read(keys.parse().unwrap()).unwrap();
        settings.path = name.into();
        settings.resolve(self.0.path());
        settings
    }

    /// Without the list of reserved columns, so that tables that spell them differently compare equal.
    pub fn load(&self, name: &str, keys: &str) -> Result<Dataset> {
        let mut dataset = load(&self.settings(name, keys), &LoadOptions::default())?;
        dataset.intake.set_aside.retain(|column| column.by_content);
        Ok(dataset)
    }
}

/// Loads `content` as a CSV file.
pub fn table(content: impl AsRef<[u8]>, keys: &str) -> Result<Dataset> {
    let folder = Folder::new();
    folder.write("table.csv", content);
    folder.load("table.csv", keys)
}

/// Asserts that `result` is an error whose message holds each of `parts`.
#[track_caller]
pub fn refused<T>(result: Result<T>, parts: &[&str]) {
    let Err(error) = result else { panic!("accepted, but should have said {parts:?}") };
    let message = error.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "`{message}` lacks one of {parts:?}");
}

/// The settings of the ready description `name`, for the data at `path`.
pub fn preset(name: &str, path: &Path) -> DataSettings {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../configs/data/{name}.toml"));
    let keys = std::fs::read_to_string(file).unwrap().replace("[data]", "").replace("[data.", "[");
    DataSettings { path: path.into(), ..settings::read(keys.parse().unwrap()).unwrap() }
}

pub fn load_preset(name: &str, path: &Path) -> Dataset {
    load(&preset(name, path), &LoadOptions::default()).unwrap()
}

pub fn matrix(inputs: &Inputs) -> &Matrix {
    let Values::Matrix(matrix) = inputs.values() else { panic!("{} are no matrix", inputs.kind()) };
    matrix
}

pub fn columns(dataset: &Dataset) -> String {
    matrix(&dataset.inputs).features.columns.join(" ")
}

pub fn values(dataset: &Dataset) -> &[f32] {
    matrix(&dataset.inputs).as_slice().unwrap()
}

/// Each row's opcodes, parted by spaces.
pub fn opcodes(inputs: &Inputs) -> Vec<String> {
    let Values::Opcodes(all) = inputs.values() else { panic!("{} are no opcodes", inputs.kind()) };
    all.rows.iter().map(|row| row.iter().map(|&it| &*all.names[it as usize]).collect::<Vec<_>>().join(" ")).collect()
}

pub fn labels(dataset: &Dataset) -> Vec<&str> {
    (0..dataset.ids.len()).map(|row| dataset.label_name(row)).collect()
}

pub fn dates(dataset: &Dataset) -> Vec<String> {
    dataset.first_seen.iter().map(|date| date.map(|date| date.to_string()).unwrap_or_default()).collect()
}

pub fn left_out(dataset: &Dataset) -> Vec<(&str, usize)> {
    dataset.intake.left_out.iter().map(|(reason, &rows)| (reason.as_str(), rows)).collect()
}

pub fn gzip(content: &[u8]) -> Vec<u8> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::default());
    packed.write_all(content).unwrap();
    packed.finish().unwrap()
}

/// A harmless 32-bit PE file whose one section holds `pushes` times `push eax`, then `ret`.
pub fn pe(pushes: usize) -> Vec<u8> {
    let mut file = vec![0; 0x200];
    let size = pushes as u32 + 1;
    let words = [
        (0, 0x5a4d),
        (0x3c, 0x40),
        (0x40, 0x4550),
        (0x44, 0x1_014c),     // x86, one section
        (0x54, 0x102_00e0),   // the size of the optional header; an executable
        (0x58, 0x10b),        // PE32
        (0x68, 0x1000),       // the entry point
        (0x78, 0x1000),       // alignment in memory
        (0x7c, 0x200),        // and in the file
        (0x94, 0x200),        // the size of the headers
        (0x9c, 3),            // a console program
        (0xb4, 16),           // data directories
        (0x138, 0x7865_742e), // .tex
        (0x140, size),
        (0x144, 0x1000),
        (0x148, size),
        (0x14c, 0x200),
        (0x15c, 0x6000_0020), // code, readable and executable
    ];
    words.into_iter().for_each(|(at, word)| file[at..at + 4].copy_from_slice(&u32::to_le_bytes(word)));
    file.extend(std::iter::repeat_n(0x50, pushes).chain([0xc3]));
    file
}

/// An `.npz` of arrays, each a name, NumPy's type, its shape, and its data.
pub fn npz(arrays: &[(&str, &str, &str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, element, shape, data) in arrays {
        let header = format!("{{'descr': '{element}', 'fortran_order': False, 'shape': ({shape}), }}\n");
        zip.start_file(format!("{name}.npy"), zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&[b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes(), data].concat()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}
