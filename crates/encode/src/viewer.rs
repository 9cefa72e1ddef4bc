//! A view's rows, a batch at a time. Those that a training reads again and again wait in a temporary file.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Mutex;

use kinless_core::{Error, Inputs, Part, Result};
use ndarray::Array2;
use rayon::prelude::*;

use crate::{FileView, Sample};

/// Rows in memory at once, per thread, on their way to the file.
const CHUNK: usize = 32;

/// A [`FileView`] with the rows that it was told to keep.
pub struct Viewer {
    /// What it makes of a sample.
    pub view: Part<dyn FileView>,
    /// The system deletes it when it is closed, however the process ends.
    file: Option<Mutex<File>>,
    /// By a sample's fingerprint, its row's offset in the file and its number of values.
    places: HashMap<u128, (u64, usize)>,
}

/// Some samples under a [`Viewer`].
pub struct Viewed<'a> {
    viewer: &'a Viewer,
    samples: Vec<(Sample<'a>, u128)>,
}

impl Viewer {
    /// Computes the rows of `inputs` once, if the view is costly.
    pub fn keeping(view: Part<dyn FileView>, inputs: &[&Inputs]) -> Result<Self> {
        if inputs.is_empty() || !view.is_costly() {
            return Ok(Self { view, file: None, places: HashMap::new() });
        }
        let (mut file, mut places, mut end) = (tempfile::tempfile().map_err(in_temporary_file)?, HashMap::new(), 0);
        for inputs in inputs {
            for chunk in keyed(inputs)?.chunks(CHUNK * rayon::current_num_threads()) {
                let rows = chunk.par_iter().map(|&(sample, _)| view.row(sample)).collect::<Result<Vec<_>>>()?;
                for (row, &(_, key)) in rows.iter().zip(chunk) {
                    file.write_all(bytemuck::cast_slice(row)).map_err(in_temporary_file)?;
                    places.insert(key, (end, row.len()));
                    end += size_of_val(&row[..]) as u64;
                }
            }
        }
        Ok(Self { view, file: Some(Mutex::new(file)), places })
    }

    /// Reads nothing yet.
    pub fn over<'a>(&'a self, inputs: &'a Inputs) -> Result<Viewed<'a>> {
        Ok(Viewed { viewer: self, samples: keyed(inputs)? })
    }
}

impl Viewed<'_> {
    /// The number of rows, and their width.
    pub fn shape(&self) -> (usize, usize) {
        (self.samples.len(), self.viewer.view.width())
    }

    /// `[picked, view width]`.
    pub fn rows(&self, picked: &[usize]) -> Result<Array2<f32>> {
        let Viewer { view, file, places } = self.viewer;
        let mut rows = Array2::zeros((picked.len(), view.width()));
        let mut fresh = Vec::new();
        for (row, &index) in rows.as_slice_mut().expect("it is row-major").chunks_mut(view.width()).zip(picked) {
            let (sample, key) = self.samples[index];
            match file.as_ref().zip(places.get(&key)) {
                Some((file, &(offset, count))) => {
                    let mut file = file.lock().expect("no holder panics");
                    file.seek(SeekFrom::Start(offset)).map_err(in_temporary_file)?;
                    file.read_exact(bytemuck::cast_slice_mut(&mut row[..count])).map_err(in_temporary_file)?;
                }
                None => fresh.push((row, sample)),
            }
        }
        let fill = |(row, sample): (&mut [f32], _)| view.row(sample).map(|it| row[..it.len()].copy_from_slice(&it));
        fresh.into_par_iter().try_for_each(fill)?;
        Ok(rows)
    }
}

fn keyed(inputs: &Inputs) -> Result<Vec<(Sample<'_>, u128)>> {
    Ok(Sample::all(inputs)?.into_iter().zip(inputs.fingerprints()).collect())
}

fn in_temporary_file(cause: io::Error) -> Error {
    Error::file(std::env::temp_dir(), format!("training rows cannot be kept here ({cause}); set TMPDIR to a disk"))
}
