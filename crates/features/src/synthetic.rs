//! Small, harmless PE files for tests, written field by field from the PE specification.
//!
//! ```
//! use kinless_features::{extract, opcodes, synthetic::PeBuilder};
//!
//! let file = PeBuilder::new(b"\x90\xc3").import("kernel32.dll", &["ExitProcess"]).build();
//! assert_eq!(extract(&file).record.general.imports, 1);
//! assert_eq!(opcodes(&file, 10)?, ["nop", "ret"]);
//! # Ok::<(), kinless_features::Error>(())
//! ```

/// The flags of a section of code.
pub const CODE: u32 = 0x6000_0020;
/// The flags of a section of writable data.
pub const DATA: u32 = 0xc000_0040;
/// The offset of the COFF header in every file built here. The optional header follows 20 bytes later.
pub const COFF_HEADER: usize = 0x44;

const PAGE: usize = 0x1000;
const SECTOR: usize = 0x200;

type Library = (String, Vec<String>);

/// A PE file under construction: a console program for x86-64, unless told otherwise.
#[derive(Debug, Clone)]
pub struct PeBuilder {
    is_64: bool,
    sections: Vec<(String, Vec<u8>, u32)>,
    imports: Vec<Library>,
    delay_imports: Vec<Library>,
    exports: Vec<(Option<String>, Option<String>)>,
}

impl PeBuilder {
    /// A program with one section, `.text`, at address 0x1000. It holds `code` and the entry point.
    pub fn new(code: &[u8]) -> Self {
        Self { is_64: true, sections: vec![], imports: vec![], delay_imports: vec![], exports: vec![] }
            .section(".text", code, CODE)
    }

    /// Makes it a 32-bit x86 program.
    pub fn x86(self) -> Self {
        Self { is_64: false, ..self }
    }

    /// Adds a section, on the next free page. Its name has at most 8 bytes.
    pub fn section(mut self, name: &str, bytes: &[u8], flags: u32) -> Self {
        self.sections.push((name.into(), bytes.into(), flags));
        self
    }

    /// Adds an import descriptor. A function `#12` is imported by ordinal.
    pub fn import(mut self, library: &str, functions: &[&str]) -> Self {
        self.imports.push((library.into(), functions.iter().map(|&name| name.into()).collect()));
        self
    }

    /// Adds a delay import descriptor, as [`import`](Self::import) does.
    pub fn delay_import(mut self, library: &str, functions: &[&str]) -> Self {
        self.delay_imports.push((library.into(), functions.iter().map(|&name| name.into()).collect()));
        self
    }

    /// Adds an export: the entry point, or a forwarder to a `target` such as `kernel32.Sleep`.
    pub fn export(mut self, name: Option<&str>, target: Option<&str>) -> Self {
        self.exports.push((name.map(Into::into), target.map(Into::into)));
        self
    }

    /// The file. Imports, delay imports and exports each get a section, in that order, that starts with their directory.
    pub fn build(mut self) -> Vec<u8> {
        let mut directories = [(0, 0); 16];
        for (index, name) in [(1, ".idata"), (13, ".didat"), (0, ".edata")] {
            let mut table = Table { address: self.end(), bytes: Vec::new() };
            match index {
                1 => table.libraries(&self.imports, self.is_64, |name, thunks| [thunks, 0, 0, name, thunks]),
                13 => table
                    .libraries(&self.delay_imports, self.is_64, |name, thunks| [1, name, 0, thunks, thunks, 0, 0, 0]),
                _ => table.exports(&self.exports),
            }
            if !table.bytes.is_empty() {
                directories[index] = (table.address, table.bytes.len());
                self = self.section(name, &table.bytes, DATA);
            }
        }

        let (machine, flags, magic, word) =
            if self.is_64 { (0x8664, 0x22, 0x20b, 8) } else { (0x14c, 0x102, 0x10b, 4) };
        let optional_size = 208 + 4 * word;
        let headers_size = (COFF_HEADER + 20 + optional_size + 40 * self.sections.len()).next_multiple_of(SECTOR);
        let mut file = Table { address: 0, bytes: b"MZ".into() };
        file.bytes.resize(0x3c, 0);
        file.put(4, &[COFF_HEADER - 4, 0x4550]);

        file.put(2, &[machine, self.sections.len()]);
        file.put(4, &[1_700_000_000, 0, 0]); // Timestamp; no symbols.
        file.put(2, &[optional_size, flags]);

        file.put(2, &[magic, 14]); // Linker 14.0.
        file.put(4, &[self.sections[0].1.len().next_multiple_of(SECTOR), 0, 0, PAGE, PAGE]); // Sizes, entry, code base.
        file.put(4, &if self.is_64 { [0x40_0000, 0] } else { [0, 0x40_0000] }); // Image base.
        file.put(4, &[PAGE, SECTOR]);
        file.put(2, &[6, 1, 2, 3, 5, 4]); // Versions of the OS, the image and the subsystem.
        file.put(4, &[0, self.end(), headers_size, 0]);
        file.put(2, &[3, 0x140]); // Console; DYNAMIC_BASE and NX_COMPAT.
        file.put(word, &[0x10_0000, PAGE, 0x10_0000, 2 * PAGE]); // Stack and heap.
        file.put(4, &[0, directories.len()]);
        for (address, size) in directories {
            file.put(4, &[address, size]);
        }

        let (mut address, mut offset) = (PAGE, headers_size);
        for (name, bytes, flags) in &self.sections {
            assert!(name.len() <= 8, "a section name has at most 8 bytes");
            file.bytes.extend(name.bytes().chain([0; 8]).take(8));
            let stored = bytes.len().next_multiple_of(SECTOR);
            file.put(4, &[bytes.len(), address, stored, offset, 0, 0, 0, *flags as usize]);
            (address, offset) = (address + pages(bytes), offset + stored);
        }
        file.align(SECTOR);
        for (_, bytes, _) in &self.sections {
            file.bytes.extend(bytes);
            file.align(SECTOR);
        }
        file.bytes
    }

    /// The first free address.
    fn end(&self) -> usize {
        PAGE + self.sections.iter().map(|(_, bytes, _)| pages(bytes)).sum::<usize>()
    }
}

fn pages(bytes: &[u8]) -> usize {
    bytes.len().max(1).next_multiple_of(PAGE)
}

/// Bytes that will be loaded at `address`.
struct Table {
    address: usize,
    bytes: Vec<u8>,
}

impl Table {
    /// Appends little-endian numbers of `width` bytes, and gives their address.
    fn put(&mut self, width: usize, numbers: &[usize]) -> usize {
        let address = self.address + self.bytes.len();
        self.bytes.extend(numbers.iter().flat_map(|&number| (number as u64).to_le_bytes().into_iter().take(width)));
        address
    }

    /// Appends `text` and a NUL after `hint` zero bytes, and gives their address.
    fn text(&mut self, hint: usize, text: &str) -> usize {
        let address = self.put(hint, &[0]);
        self.bytes.extend(text.bytes().chain([0]));
        self.align(2);
        address
    }

    fn align(&mut self, alignment: usize) {
        self.bytes.resize(self.bytes.len().next_multiple_of(alignment), 0);
    }

    /// Replaces the zeros that were left for a header at the start.
    fn fill_header(&mut self, numbers: &[usize]) {
        let mut header = Self { address: self.address, bytes: Vec::new() };
        header.put(4, numbers);
        self.bytes[..header.bytes.len()].copy_from_slice(&header.bytes);
    }

    fn libraries<const N: usize>(
        &mut self,
        libraries: &[Library],
        is_64: bool,
        descriptor: fn(usize, usize) -> [usize; N],
    ) {
        if libraries.is_empty() {
            return;
        }
        let word = if is_64 { 8 } else { 4 };
        self.bytes.resize(4 * N * (libraries.len() + 1), 0);
        let mut descriptors = Vec::new();
        for (library, functions) in libraries {
            let thunk = |name: &String| match name.strip_prefix('#') {
                Some(ordinal) => 1 << (8 * word - 1) | ordinal.parse::<usize>().expect("an ordinal after #"),
                None => self.text(2, name),
            };
            let thunks: Vec<usize> = functions.iter().map(thunk).chain([0]).collect();
            descriptors.extend(descriptor(self.text(0, library), self.put(word, &thunks)));
        }
        self.fill_header(&descriptors);
    }

    fn exports(&mut self, exports: &[(Option<String>, Option<String>)]) {
        if exports.is_empty() {
            return;
        }
        self.bytes.resize(40, 0);
        let targets = exports.iter().map(|(_, target)| target.as_ref().map_or(PAGE, |target| self.text(0, target)));
        let addresses: Vec<usize> = targets.collect();
        let mut named: Vec<_> =
            exports.iter().zip(0..).filter_map(|((name, _), index)| Some((name.as_ref()?, index))).collect();
        named.sort();
        let (names, indices): (Vec<_>, Vec<_>) =
            named.into_iter().map(|(name, index)| (self.text(0, name), index)).unzip();
        let tables = [self.put(4, &addresses), self.put(4, &names), self.put(2, &indices)];
        let own_name = self.text(0, "synthetic.dll");
        self.fill_header(&[0, 0, 0, own_name, 1, addresses.len(), names.len(), tables[0], tables[1], tables[2]]);
    }
}
