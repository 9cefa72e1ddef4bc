//! The model file: a zip of the manifest, and of the state of each part.

use std::io::Read;
use std::path::Path;

use flate2::Compression;
use flate2::read::{DeflateDecoder, DeflateEncoder};
use kinless_core::{AnyDetector, Archive, Classifier, Context, Error, Part, Registry, Result, contained};
use kinless_store::archive_file;
use serde::de::DeserializeOwned;

use super::manifest::damaged;
use super::reference::Reference;
use super::{Manifest, Recogniser};
use crate::fitting::Predictor;

/// The reference, compressed: it is as large as the rest of a small model, and much of it is zeros.
const REFERENCE: &str = "reference.msgpack.deflate";
/// The most bytes that it may expand to.
const LARGEST_REFERENCE: u64 = 8 << 30;

impl Recogniser {
    /// Writes it atomically to one file, and returns the size in bytes.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<usize> {
        let archive = self.to_archive()?;
        archive_file::write(path.as_ref(), &archive).map(|()| archive.size())
    }

    /// Opens a model file, whose components `registry` must have.
    pub fn load(path: impl AsRef<Path>, registry: &Registry, context: &dyn Context) -> Result<Self> {
        let archive = archive_file::read(path.as_ref())?;
        Self::from_archive(&archive, registry, context).map_err(|error| Error::file(path, error))
    }

    /// False if a part of it is a user's program, which a model file may never lead to.
    pub fn can_be_saved(&self) -> bool {
        self.can_be_saved
    }

    /// The entries of its file.
    pub fn to_archive(&self) -> Result<Archive> {
        if !self.can_be_saved {
            return Err(Error::failed("this method runs a program of yours, which a saved model may never do"));
        }
        let (plain, mut reference) = (Archive::default().with("reference", &self.reference)?, Vec::new());
        let mut packer = DeflateEncoder::new(plain.bytes("reference.msgpack")?, Compression::new(2));
        packer.read_to_end(&mut reference).map_err(Error::failed)?;
        self.manifest
            .archive()?
            .with_folder("classifier", self.predictor.model.save()?)
            .with_folder("detector", self.scorer.save()?)
            .with_bytes(REFERENCE, reference)
            .with("guard", &self.guard)?
            .with("held-out", &self.held_out)?
            .with("memory", &self.memory)
    }

    /// Restores what [`Recogniser::to_archive`] gave, in this or any earlier version.
    pub fn from_archive(archive: &Archive, registry: &Registry, context: &dyn Context) -> Result<Self> {
        contained(|| Self::unpack(archive, &registry.for_saved(), context))
    }

    fn unpack(archive: &Archive, registry: &Registry, context: &dyn Context) -> Result<Self> {
        let mut manifest = Manifest::from_archive(archive)?;
        let foreign =
            |error| Error::failed(format!("it needs the program that trained it, with its plug-ins: {error}"));
        let classifier: Part<dyn Classifier> = registry.build(&mut manifest.classifier).map_err(foreign)?;
        let detector: Part<dyn AnyDetector> = registry.build(&mut manifest.detector).map_err(foreign)?;
        if !detector.can_be_saved() {
            return Err(Error::failed("its detector would start a program, which a saved model may never do"));
        }
        let (model, reference) = rayon::join(
            || classifier.load(&archive.folder("classifier"), context),
            || if manifest.format == 1 { archive.get("reference") } else { inflated(archive.bytes(REFERENCE)?) },
        );
        let (reference, families): (Reference, _) = (reference?, manifest.families.len());
        if reference.families() != families {
            return Err(damaged(format!("it names {families} families, but the model has {}", reference.families())));
        }
        Ok(Self {
            predictor: Predictor { model: model?.into(), needs: detector.needs(), classifier, families },
            scorer: detector.load(&archive.folder("detector"))?,
            can_be_saved: true,
            guard: since_format_2(archive, &manifest, "guard")?,
            held_out: since_format_2(archive, &manifest, "held-out")?,
            memory: since_format_2(archive, &manifest, "memory")?,
            reference,
            manifest,
        })
    }
}

fn inflated(packed: &[u8]) -> Result<Reference> {
    let mut plain = Vec::new();
    DeflateDecoder::new(packed).take(LARGEST_REFERENCE).read_to_end(&mut plain).map_err(Error::failed)?;
    Archive::default().with_bytes("reference.msgpack", plain).get("reference")
}

fn since_format_2<T: DeserializeOwned + Default>(archive: &Archive, manifest: &Manifest, name: &str) -> Result<T> {
    if manifest.format == 1 { Ok(T::default()) } else { archive.get(name) }
}
