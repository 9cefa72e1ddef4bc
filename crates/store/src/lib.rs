//! How kinless keeps things on disk: atomic writes, caches and archives.

pub mod archive_file;
mod atomic;
mod cache;

pub use atomic::{write_atomically, write_file};
pub use cache::{Cache, cache_folder};
