//! Tests of the crate through its public interface, on files that they write themselves.

mod files;
mod predictions;
mod splits;
