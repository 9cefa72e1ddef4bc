//! The digests by which analysts look a file up.

use sha2::{Digest, Sha256};
use tlsh::{GeneratorType, TlshGenerator, generate::GeneratorOptions};

use crate::pe::Pe;

/// A file's digests, as the usual tools print them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Digests {
    /// In lower-case hexadecimal.
    pub sha256: String,
    /// `T1` and 70 hexadecimal digits. A file of under 50 bytes, or of too few different ones, has none.
    pub tlsh: Option<String>,
    /// In lower-case hexadecimal. A file that imports nothing has none.
    pub import_hash: Option<String>,
}

impl Digests {
    /// Goes up whenever the [tokens](Self::tokens) of any file change.
    pub const VERSION: &str = "digests/1";

    /// Those of any bytes.
    pub fn of(bytes: &[u8]) -> Self {
        let mut generator = TlshGenerator::new();
        generator.update(bytes);
        // As TLSH does from version 4.12.1 on.
        let options = GeneratorOptions::new().pure_integer_qratio_computation(true);
        Self {
            sha256: hex::encode(Sha256::digest(bytes)),
            tlsh: generator.finalize_with_options(options).ok().map(|digest| digest.to_string()),
            import_hash: Pe::parse(bytes, &mut Vec::new()).and_then(|pe| pe.import_hash()).map(hex::encode),
        }
    }

    /// `sha256 DIGEST`, and where the file has them, `tlsh DIGEST` and `imphash DIGEST`.
    pub fn tokens(self) -> impl Iterator<Item = String> {
        let all = [("sha256", Some(self.sha256)), ("tlsh", self.tlsh), ("imphash", self.import_hash)];
        all.into_iter().filter_map(|(name, digest)| Some(format!("{name} {}", digest?)))
    }
}
