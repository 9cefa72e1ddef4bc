//! The kinless side of `benchmarks/hmm.py`: `time_hmm GIVEN.npz OUT.npz`.
//!
//! Fits the model in `start`, `transitions` and `emissions` to `sequences`, on one thread, and decodes them. Writes the
//! fitted model, the `paths`, and the `seconds` spent fitting and decoding.

use std::error::Error;
use std::fs::File;
use std::time::Instant;

use kinless_sequences::hmm::Hmm;
use ndarray::{Array0, Array1, Array2, array};
use ndarray_npy::{NpzReader, NpzWriter};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, given, out] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: time_hmm GIVEN.npz OUT.npz".into());
    };
    let mut given = NpzReader::new(File::open(given)?)?;
    let mut hmm = Hmm {
        start: given.by_name("start")?,
        transitions: given.by_name("transitions")?,
        emissions: given.by_name("emissions")?,
    };
    let (iterations, smoothing): (Array0<i64>, Array0<f64>) =
        (given.by_name("iterations")?, given.by_name("smoothing")?);
    let rows: Array2<u32> = given.by_name("sequences")?;
    let sequences: Vec<&[u32]> = rows.as_slice().ok_or("not row-major")?.chunks(rows.ncols()).collect();

    let start = Instant::now();
    hmm.fit(&sequences, iterations.into_scalar().try_into()?, smoothing.into_scalar());
    let fitted = start.elapsed().as_secs_f64();
    let paths = hmm.decoder()?.paths(&sequences);
    let decoded = start.elapsed().as_secs_f64();

    let mut out = NpzWriter::new(File::create(out)?);
    out.add_array("start", &hmm.start)?;
    out.add_array("transitions", &hmm.transitions)?;
    out.add_array("emissions", &hmm.emissions)?;
    out.add_array("paths", &Array1::from(paths.concat()))?;
    out.add_array("seconds", &array![fitted, decoded - fitted])?;
    out.finish()?;
    Ok(())
}
