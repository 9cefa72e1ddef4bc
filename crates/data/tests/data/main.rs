//! Tests of the crate through its public interface, on files that they write themselves unless they are ignored.

mod columns;
mod extraction;
mod files;
mod folders;
mod labels;
mod outside;
mod packed;
mod predictions;
mod protocols;
mod published;
mod splits;
mod tables;
