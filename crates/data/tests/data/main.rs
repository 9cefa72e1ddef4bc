//! Tests of the crate through its public interface, on files that they write themselves unless they are ignored.

mod extraction;
mod files;
mod folders;
mod outside;
mod packed;
mod predictions;
mod protocols;
mod splits;
mod tables;
