//! How kinless keeps things on disk: atomic writes, who owns which file, caches and archives.

pub mod archive_file;
mod atomic;
mod cache;
mod ledger;
mod owned;

pub use atomic::{DRAFT, write_atomically, write_file};
pub use cache::{Cache, cache_folder};
pub use ledger::{LEDGER, checksum};
pub use owned::{OutputFile, Owned, resolve};
