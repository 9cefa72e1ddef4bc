//! What the targets for the readers share.

use std::io::Write;
use std::sync::Once;

use kinless_core::{Dataset, Values};
use kinless_data::{DataSettings, LoadOptions};
use tempfile::NamedTempFile;

/// A file that holds `bytes`.
pub fn file(bytes: &[u8]) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    file
}

/// Loads `file` in the given format. Any refusal is fine; a panic or a lopsided dataset is not.
pub fn load(format: &str, file: &NamedTempFile) -> Option<Dataset> {
    load_with(DataSettings { format: Some(format.into()), ..DataSettings::at(file.path()) })
}

/// The same with further settings.
pub fn load_with(settings: DataSettings) -> Option<Dataset> {
    // On one thread, an input always takes the same path.
    static POOL: Once = Once::new();
    POOL.call_once(|| rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap());

    let classes = [(String::new(), "unlabelled".to_owned())].into();
    let settings = DataSettings { side: 4, classes, ..settings };
    let dataset = kinless_data::load(&settings, &LoadOptions::default()).ok()?;
    assert_eq!(dataset.inputs.len(), dataset.ids.len());
    assert_eq!(kinless_data::summarise(&dataset).rows, dataset.labels.len());
    if let Values::Matrix(matrix) = dataset.inputs.values() {
        assert!(matrix.rows().flatten().all(|value| value.is_finite()));
    }
    Some(dataset)
}
