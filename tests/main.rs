//! End-to-end tests of the real program, on small generated data.
//!
//! Starting it takes over half a second, so long lists of cases go through the library instead.

mod algebra;
mod commands;
mod contract;
mod devices;
mod documents;
mod evidence;
mod growth;
mod interruption;
mod language_models;
mod lost_work;
mod models;
mod predict;
mod promise;
mod protocols;
mod quality;
mod reading;
mod refusals;
mod repeatability;
mod reports;
mod samples;
mod scheduling;
mod slurm;
mod stored;
mod sweeps;
mod together;
mod training;
mod tutorials;
mod whole_files;
mod workdir;
