//! `kinless init`.

use std::path::Path;

use kinless_core::{Error, Result};

use super::Complete;
use super::output::print;
use kinless_store::write_file;

const FILES: [(&str, &[u8]); 2] = [
    ("experiment.toml", include_bytes!("../../../../demo/starter.toml")),
    ("demo.csv.gz", include_bytes!("../../../../demo/demo.csv.gz")),
];

pub(super) fn execute(folder: &Path) -> Result<Complete> {
    for (name, content) in FILES {
        let path = folder.join(name);
        if path.symlink_metadata().is_ok() && !std::fs::read(&path).is_ok_and(|found| found == content) {
            return Err(Error::settings(format!("{} exists already; choose another folder", path.display())));
        }
    }
    FILES.into_iter().try_for_each(|(name, content)| write_file(&folder.join(name), content))?;
    let path = folder.join(FILES[0].0).display().to_string();
    let quoted = shlex::try_quote(&path).map_err(Error::failed)?;
    print(format!("Wrote a starter experiment and the demo data. Next:\n  kinless run {quoted}"))
}
