//! Formats in which a file is one sample: reads them in parallel, through the cache.

use std::io::Read;
use std::path::Path;

use kinless_core::{Error, Inputs, Result, TokenSet, TokenSets, Tokens, Values, View, ViewSchema, packed::Floats};
use kinless_features::MAX_FILE_BYTES;
use kinless_store::Cache;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use xxhash_rust::xxh3::xxh3_128;

use super::{Reader, Request, Way};
use crate::cache::{self, stamp};
use crate::ordered::{Sink, ordered};
use crate::rows::{Rows, Sample, matrix};
use crate::source;
use crate::target::Target;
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
    fn into_view(self, schema: &ViewSchema, path: &Path) -> View {
        let values = match self {
            Self::Values(values) => matrix(values.0, schema.features.as_ref().expect("a matrix has columns")),
            Self::Opcodes(text) => {
                let mut tokens = Tokens::default();
                tokens.push(text.split_whitespace());
                Values::Opcodes(tokens.finish())
            }
            Self::File(hash) => Values::Files(vec![(path.into(), hash)]),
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
    hex::encode(Sha256::digest(bytes))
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
    let recipe = format!("{}/{}", reader.name, targets.iter().map(|it| it.recipe()).collect::<Vec<_>>().join("+"));
    let cache = request.options.cache.as_ref().map(|root| cache::of_recipe(root, &recipe));
    let sample = |file: Found| {
        let load = || content(&file.path, reader.name != "pe");
        let describe = |bytes: &[u8]| describe(bytes, &targets).map_err(|why| Error::file(&file.path, why));
        let Described { id, inputs, flags } = match &cache {
            Some(cache) => cached(cache, &file.path, load, describe)?,
            None => describe(&load()?)?,
        };
        let inputs = Inputs::new(
            inputs.into_iter().zip(&schemas).map(|(it, schema)| it.into_view(schema, &file.path)).collect(),
        );
        let id = id.unwrap_or_else(|| name_as_id(&file));
        Ok(Rows::new(
            vec![Sample { id, family: file.family, path: Some(file.path), flags, ..Sample::default() }],
            inputs,
        ))
    };
    // Files differ in size by a factor of thousands, so threads must be able to run far ahead of a large one.
    let width: usize = schemas.iter().flat_map(|it| &it.features).map(|it| it.columns.len()).sum();
    let ahead = ((1 << 22) / width.max(1)).clamp(2, 512);
    ordered(ahead, feed, |file| Ok(file.and_then(sample).unwrap_or_else(|error| Rows::failed(&error))), sink)
}

fn cached(
    cache: &Cache,
    path: &Path,
    load: impl Fn() -> Result<Vec<u8>>,
    describe: impl Fn(&[u8]) -> Result<Described>,
) -> Result<Described> {
    let stamp = stamp(path);
    if let Some(found) = stamp.as_ref().and_then(|stamp| cache.get(&cache.get::<String>(stamp)?)) {
        return Ok(found);
    }
    let bytes = load()?;
    let key = sha256(&bytes);
    let described = cache.get(&key).map_or_else(|| describe(&bytes).inspect(|new| cache.put(&key, new)), Ok)?;
    stamp.inspect(|stamp| cache.put(stamp, &key));
    Ok(described)
}

/// A file's bytes. A PE file is taken as it stands; the others may be gzipped.
fn content(path: &Path, unpack: bool) -> Result<Vec<u8>> {
    let (file, size) = source::open(path)?;
    let too_large = || Error::file(path, format!("is larger than the limit of {} GiB", MAX_FILE_BYTES >> 30));
    if size > MAX_FILE_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    let read = if unpack {
        source::text(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)
    } else {
        file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)
    };
    if read.map_err(Error::io(path))? as u64 > MAX_FILE_BYTES { Err(too_large()) } else { Ok(bytes) }
}

/// A name that looks like a hash is the id. Another, such as `1.png`, may come again in the next folder.
fn name_as_id(file: &Found) -> String {
    let name = file.path.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.split('.').next().unwrap_or_default();
    if stem.len() >= 20 && stem.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return stem.into();
    }
    let mut parts: Vec<_> = file.path.iter().rev().take(file.depth.max(1)).map(|part| part.to_string_lossy()).collect();
    parts.reverse();
    parts.join("/")
}
