//! Formats in which a file is one sample: reads them in parallel, through the cache.

use std::io::Read;
use std::sync::Arc;

use kinless_core::packed::Floats;
use kinless_core::{Error, Inputs, Result, SampleFile, TokenSet, TokenSets, Tokens, Values, View, ViewSchema};
use kinless_features::Flag;
use kinless_store::Cache;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::{Reader, Request, Way};
use crate::cache::{self, stamp};
use crate::ids::{Hash, hashes_in};
use crate::ordered::{Sink, ordered};
use crate::rows::{Rows, Sample, matrix};
use crate::target::Target;
use crate::text::spell;
use crate::unpack::{Packed, as_utf8, is_zip};
use crate::walk::Found;

/// What a reader makes of one file's content.
#[derive(Debug, Serialize, Deserialize)]
pub struct Described {
    /// The id, if the content decides it. Otherwise the file's name does.
    pub id: Option<String>,
    /// One per target.
    pub inputs: Vec<Input>,
    /// What was missing or broken in it.
    pub flags: Vec<String>,
}

/// One sample's input.
#[derive(Debug, Serialize, Deserialize)]
pub enum Input {
    Values(Floats),
    /// Mnemonics, parted by spaces.
    Opcodes(String),
    /// A hash of the content.
    File(u128),
    Text(String),
    Tokens(TokenSet),
}

impl Input {
    /// Grey levels.
    pub fn pixels(pixels: Vec<u8>) -> Self {
        Self::Values(Floats(pixels.into_iter().map(f32::from).collect()))
    }

    /// A file that is read again when a method needs it.
    pub fn file(content: &[u8]) -> Self {
        Self::File(xxh3_128(content))
    }

    /// Refuses a file without any: all such files would look like copies of each other.
    pub fn opcodes<'a>(names: impl Iterator<Item = &'a str>) -> Result<Self, String> {
        let text = names.collect::<Vec<_>>().join(" ");
        if text.is_empty() { Err("holds no instructions".into()) } else { Ok(Self::Opcodes(text)) }
    }
}

impl Described {
    /// For a format whose views share no work.
    pub fn apart(
        describe: fn(&[u8], Target) -> Result<Self, String>,
        bytes: &[u8],
        targets: &[Target],
    ) -> Result<Self, String> {
        let mut all = describe(bytes, targets[0])?;
        for &target in &targets[1..] {
            all.inputs.extend(describe(bytes, target)?.inputs);
        }
        Ok(all)
    }
}

impl Input {
    fn into_view(self, schema: &ViewSchema, file: &SampleFile) -> View {
        let values = match self {
            Self::Values(values) => matrix(values.0, schema.features.as_ref().expect("a matrix has columns")),
            Self::Opcodes(text) => {
                let mut tokens = Tokens::default();
                tokens.push(text.split_whitespace());
                Values::Opcodes(tokens.finish())
            }
            Self::File(hash) => Values::Files(vec![(file.clone(), hash)]),
            Self::Text(text) => Values::Text(vec![text.into()]),
            Self::Tokens(set) => Values::Tokens(TokenSets { rows: vec![set] }),
        };
        View { version: schema.version.clone(), values }
    }
}

impl From<Input> for Described {
    fn from(input: Input) -> Self {
        Self { id: None, inputs: vec![input], flags: Vec::new() }
    }
}

/// The SHA-256 of `bytes`, in hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    Hash::Sha256.digest(bytes)
}

/// Reads the files that `feed` pushes. One that fails is reported, and the rest go on.
pub fn read(
    reader: &Reader,
    feed: impl FnOnce(Sink<Result<Found>>) -> Result<()>,
    request: &Request,
    sink: Sink<Rows>,
) -> Result<()> {
    let Way::Sample(describe) = reader.way else { unreachable!("only formats of one sample a file come here") };
    let targets = reader.targets(request)?;
    let schemas: Vec<ViewSchema> = targets.iter().map(|target| target.schema()).collect();
    let hashes: Vec<Hash> = request.labels.iter().filter(|_| reader.name == "pe").flat_map(|it| it.hashes()).collect();
    let parts = targets.iter().map(|it| it.recipe()).chain(hashes.iter().map(|hash| format!("{hash:?}")));
    let recipe = format!("{}/{}", reader.name, parts.collect::<Vec<_>>().join("+"));
    let cache = request.options.cache.as_ref().map(|root| cache::of_recipe(root, &recipe));
    let (is_pe, password) = (reader.name == "pe", Arc::from(request.settings.password.as_str()));
    // Files differ in size by a factor of thousands, so threads must be able to run far ahead of a large one.
    let width: usize = schemas.iter().flat_map(|it| &it.features).map(|it| it.columns.len()).sum();
    let ahead = ((1 << 22) / width.max(1)).clamp(2, 512);
    let work = Work { describe, targets, schemas, hashes, cache, is_pe };
    let feed = |push: Sink<Result<Packed>>| {
        feed(&mut |file| match file.map(|file| Packed::new(file, &password)) {
            Ok(file) if is_pe => file.list().into_iter().try_for_each(&mut *push),
            other => push(other),
        })
    };
    let samples = |file: Result<Packed>| {
        let mut all = Vec::new();
        let outcome = file.and_then(|file| work.read(&file, &mut all));
        all.extend(outcome.err().map(Rows::failed));
        Ok(all)
    };
    ordered(ahead, feed, samples, &mut |all: Vec<Rows>| all.into_iter().try_for_each(&mut *sink))
}

/// What is done to each file.
struct Work {
    describe: fn(&[u8], &[Target]) -> Result<Described, String>,
    targets: Vec<Target>,
    schemas: Vec<ViewSchema>,
    /// The further hashes that the label file needs.
    hashes: Vec<Hash>,
    cache: Option<Cache>,
    is_pe: bool,
}

/// What the cache holds of a sample: its description and its further hashes.
type Kept = (Described, Vec<String>);

impl Work {
    /// Adds the sample that `file` is, or those that it holds, to `all`.
    fn read(&self, file: &Packed, all: &mut Vec<Rows>) -> Result<()> {
        let (path, part) = file.origin();
        let stamped = self.cache.as_ref().and_then(|cache| Some((cache, stamp(path, &part)?)));
        if let Some(kept) = stamped.as_ref().and_then(|(cache, stamp)| cache.get(&cache.get::<String>(stamp)?)) {
            all.push(self.rows(file, kept));
        } else if let Some((key, (cache, stamp))) = self.content(file, file.read()?, all)?.zip(stamped) {
            cache.put(&stamp, &key);
        }
        Ok(())
    }

    /// The same, given its `bytes`. Returns its key, if it is one sample and there is a cache.
    fn content(&self, file: &Packed, mut bytes: Vec<u8>, all: &mut Vec<Rows>) -> Result<Option<String>> {
        let path = &file.found.path;
        if !self.is_pe {
            let stored = std::mem::take(&mut bytes);
            as_utf8(&stored[..]).read_to_end(&mut bytes).map_err(Error::io(path))?;
        } else if is_zip(&bytes) {
            file.each_member(&bytes, &mut |member| {
                let outcome = member.and_then(|(member, bytes)| self.content(&member, bytes, all));
                all.extend(outcome.err().map(Rows::failed));
            })?;
            return Ok(None);
        }
        let describe = || -> Result<Kept> {
            let described = (self.describe)(&bytes, &self.targets).map_err(|why| Error::file(path, why))?;
            Ok((described, self.hashes.iter().map(|hash| hash.digest(&bytes)).collect()))
        };
        let keyed = self.cache.as_ref().map(|cache| (cache, sha256(&bytes)));
        let kept = match &keyed {
            Some((cache, key)) => cache.get(key).map_or_else(|| describe().inspect(|new| cache.put(key, new)), Ok)?,
            None => describe()?,
        };
        all.push(self.rows(file, kept));
        Ok(keyed.map(|(_, key)| key))
    }

    fn rows(&self, packed: &Packed, (Described { id, inputs, flags }, mut aliases): Kept) -> Rows {
        let (found, file) = (&packed.found, packed.file());
        let views = inputs.into_iter().zip(&self.schemas).map(|(it, schema)| it.into_view(schema, &file)).collect();
        let id = id.unwrap_or_else(|| name_as_id(found));
        // A sample that was disarmed goes by the hash that it had before.
        let name = found.path.file_name().unwrap_or_default().to_string_lossy();
        aliases.extend(hashes_in(&name).filter(|hash| !hash.eq_ignore_ascii_case(&id)).map(String::from));
        let sample = Sample {
            id,
            aliases,
            path: Some(found.path.clone()),
            file: Some(file),
            program: self.is_pe.then(|| !flags.contains(&Flag::NotPe.to_string())),
            family: found.family.clone(),
            flags,
            ..Sample::default()
        };
        Rows::new(vec![sample], Inputs::new(views))
    }
}

/// A name that looks like a hash is the id. Another, such as `1.png`, may come again in the next folder.
fn name_as_id(file: &Found) -> String {
    let name = file.path.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.split('.').next().unwrap_or_default();
    if stem.len() >= 20 && stem.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return stem.into();
    }
    let mut parts: Vec<_> =
        file.path.iter().rev().take(file.depth.max(1)).map(|part| spell(part.as_encoded_bytes())).collect();
    parts.reverse();
    parts.join("/")
}
