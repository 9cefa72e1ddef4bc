//! From a raw record to the 2,381 values of EMBER v2 (Anderson and Roth 2018, arXiv:1804.04637).

use crate::{
    VectorKind,
    record::{Counts, Imports, Name, Record, Section, Sections},
};

/// How many of the 16 data directories the vector holds.
pub(crate) const DIRECTORIES: usize = 15;

impl Record<'_> {
    /// The EMBER v2 vector: 2,381 values, in the order of [`VectorKind::Ember`]'s columns.
    pub fn vector(&self) -> Vec<f32> {
        let Self { strings, general, header, .. } = self;
        let (coff, optional) = (&header.coff, &header.optional);
        let mut out = Vector(Vec::with_capacity(VectorKind::Ember.len()));

        out.shares(&self.histogram);
        out.shares(&self.byteentropy);

        out.0.extend([strings.numstrings as f32, strings.avlength as f32, strings.printables as f32]);
        out.shares(&strings.printabledist);
        out.0.push(strings.entropy as f32);
        out.numbers([strings.paths, strings.urls, strings.registry, strings.mz]);

        out.numbers([general.size, general.vsize, general.has_debug.into(), general.exports, general.imports]);
        out.0.extend(
            [general.has_relocations, general.has_resources, general.has_signature, general.has_tls].map(f32::from),
        );
        out.numbers([general.symbols, coff.timestamp]);

        out.names::<10>([&coff.machine]);
        out.names::<10>(&coff.characteristics);
        out.names::<10>([&optional.subsystem]);
        out.names::<10>(&optional.dll_characteristics);
        out.names::<10>([&optional.magic]);
        out.numbers([
            optional.major_image_version,
            optional.minor_image_version,
            optional.major_linker_version,
            optional.minor_linker_version,
            optional.major_operating_system_version,
            optional.minor_operating_system_version,
            optional.major_subsystem_version,
            optional.minor_subsystem_version,
            optional.sizeof_code,
            optional.sizeof_headers,
            optional.sizeof_heap_commit,
        ]);

        out.sections(&self.section);
        out.imports(&self.imports);
        out.names::<128>(&self.exports);
        for index in 0..DIRECTORIES {
            let directory = self.datadirectories.get(index).copied().unwrap_or_default();
            out.numbers([directory.size, directory.virtual_address]);
        }
        out.0
    }
}

/// A vector that grows block by block.
struct Vector(Vec<f32>);

impl Vector {
    fn numbers(&mut self, numbers: impl IntoIterator<Item = u64>) {
        self.0.extend(numbers.into_iter().map(|number| number as f32));
    }

    /// Each count over their sum, or zeros if there is nothing to count.
    fn shares<const N: usize>(&mut self, counts: &Counts<N>) {
        let total = counts.0.iter().map(|&count| u64::from(count)).sum::<u64>().max(1) as f32;
        self.0.extend(counts.0.iter().map(|&count| count as f32 / total));
    }

    fn hashed<const N: usize>(&mut self, fill: impl FnOnce(&mut Buckets<N>)) {
        let mut buckets = Buckets([0.0; N]);
        fill(&mut buckets);
        self.0.extend(buckets.0.iter().map(|&sum| sum as f32));
    }

    fn names<'a, const N: usize>(&mut self, names: impl IntoIterator<Item = &'a Name<'a>>) {
        self.hashed::<N>(|buckets| names.into_iter().for_each(|name| buckets.add(name, 1.0)));
    }

    fn sections(&mut self, Sections { entry, sections }: &Sections) {
        let count = |test: fn(&Section) -> bool| sections.iter().filter(|section| test(section)).count() as u64;
        self.numbers([
            sections.len() as u64,
            count(|section| section.size == 0),
            count(|section| section.name.is_empty()),
            count(|section| section.has("MEM_READ") && section.has("MEM_EXECUTE")),
            count(|section| section.has("MEM_WRITE")),
        ]);
        let values: [fn(&Section) -> f64; 3] = [|s| s.size as f64, |s| s.entropy, |s| s.vsize as f64];
        for value in values {
            self.hashed::<50>(|buckets| sections.iter().for_each(|section| buckets.add(&section.name, value(section))));
        }
        // The reference hands the hasher the name where it expects a list of names, so each character is a key.
        self.hashed::<50>(|buckets| entry.chars().for_each(|letter| buckets.add(letter.encode_utf8(&mut [0; 4]), 1.0)));
        self.names::<50>(sections.iter().filter(|section| section.name == *entry).flat_map(|section| &section.props));
    }

    fn imports(&mut self, Imports(imports): &Imports) {
        let mut libraries: Vec<String> = imports.iter().map(|(library, _)| library.to_lowercase()).collect();
        let mut functions = Buckets([0.0; 1024]);
        let mut key = String::with_capacity(128);
        for (library, (_, names)) in libraries.iter().zip(imports) {
            key.clear();
            key.extend([library, ":"]);
            for name in names {
                key.truncate(library.len() + 1);
                key.push_str(name);
                functions.add(&key, 1.0);
            }
        }
        libraries.sort_unstable();
        libraries.dedup();
        self.hashed::<256>(|buckets| libraries.iter().for_each(|library| buckets.add(library, 1.0)));
        self.hashed(|buckets| *buckets = functions);
    }
}

impl Section<'_> {
    /// Whether the section has the flag of this name.
    pub(crate) fn has(&self, property: &str) -> bool {
        self.props.iter().any(|name| **name == *property)
    }
}

/// The hashing trick as in scikit-learn's `FeatureHasher`: with h the signed MurmurHash3 of a key,
/// its value goes to bucket |h| mod N with the sign of h.
struct Buckets<const N: usize>([f64; N]);

impl<const N: usize> Buckets<N> {
    fn add(&mut self, key: &str, value: f64) {
        let hash = mur3::murmurhash3_x86_32(key.as_bytes(), 0).cast_signed();
        self.0[hash.unsigned_abs() as usize % N] += if hash < 0 { -value } else { value };
    }
}
