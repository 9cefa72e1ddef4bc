//! The command line. Results go to standard output; progress and logs go to standard error.

mod candidates;
mod data;
mod doctor;
mod explain;
mod extract;
mod findings;
mod init;
mod inspect;
mod list;
mod model;
mod output;
mod paths;
mod predict;
mod report;
mod run;
mod schema;
mod score;
mod train;

use std::io::{ErrorKind, IsTerminal};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{CommandFactory, Parser, Subcommand};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use kinless_core::{Error, Registry, Result};
use kinless_data::LoadOptions;

/// Open-set malware family recognition: name a sample's known family, or say that it is new.
#[derive(Parser)]
#[command(
    name = "kinless",
    version,
    after_help = "Exit status: 0 done, 1 failed or some inputs failed, 2 wrong usage or settings."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to use on the CPU [default: all cores]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Neither read nor write the cache of extracted features
    #[arg(long, global = true)]
    no_cache: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Run an experiment, or finish an interrupted one
    Run(run::Arguments),
    /// Add another tool's predictions on a run's splits to its results and report
    Import(run::ImportArguments),
    /// Turn PE files, folders or EMBER records into a table of features
    Extract(extract::Arguments),
    /// Learn from every labelled sample, and save a model
    Train(train::Arguments),
    /// Name the family of each sample with a saved model, or say that it is new
    Predict(predict::Arguments),
    /// Give the reasons for each sample's verdict, as text for a ticket
    Explain(model::Arguments),
    /// Evaluate a predictions file made by any tool
    Score(score::Arguments),
    /// Show a dataset's families, dates, copies and conflicting labels, or describe a model
    Inspect(data::Arguments),
    /// Write a starter experiment and the demo data
    Init {
        /// The folder to write to
        dir: PathBuf,
    },
    /// Compare runs, and export figures and tables for a paper
    Report(report::Arguments),
    /// List the presets, readers and components
    List {
        /// Print the full reference, with every setting, as Markdown
        #[arg(long)]
        reference: bool,
    },
    /// Show the LibTorch version and whether CUDA works, and with --check test the device
    Doctor(doctor::Arguments),
    /// Print the JSON Schema of experiment files
    Schema,
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Write the results and report of a run's finished trials
    #[command(hide = true)]
    Merge { dir: PathBuf },
}

/// Whether every input was dealt with. Those that were not have been reported.
type Complete = bool;

/// The whole `kinless` program, with the components of `registry`.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     kinless::main(kinless::registry() /* .with_detector::<Mine>() */)
/// }
/// ```
pub fn main(registry: Registry) -> ExitCode {
    main_with(registry, std::env::args_os()).into()
}

/// The same on these arguments, of which the first is the program's name. Returns the exit status.
pub fn main_with(registry: Registry, arguments: impl IntoIterator<Item = std::ffi::OsString>) -> u8 {
    let cli = Cli::parse_from(arguments);
    output::start_log();
    keep_freed_memory();
    kinless_models::device::load_cuda_only_when_asked();
    match execute(cli, &registry) {
        Ok(true) => 0,
        Ok(false) => 1,
        Err(Error::Io { cause, .. }) if cause.kind() == ErrorKind::BrokenPipe => 0,
        Err(error) => {
            tracing::error!("{error}");
            if matches!(error, Error::Settings { .. }) { 2 } else { 1 }
        }
    }
}

fn execute(cli: Cli, registry: &Registry) -> Result<Complete> {
    if let Some(threads) = cli.threads {
        kinless_core::ensure(threads.get() <= 4096, "--threads", "at most 4096")?;
        rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build_global().map_err(Error::failed)?;
    }
    let load = load_options(cli.no_cache);
    match cli.command {
        Command::Run(arguments) => run::execute(arguments, registry, load),
        Command::Import(arguments) => run::import(arguments, registry),
        Command::Extract(arguments) => extract::execute(arguments, load),
        Command::Predict(arguments) => predict::execute(&arguments, registry, load),
        Command::Train(arguments) => train::execute(&arguments, registry, &load),
        Command::Explain(arguments) => explain::execute(&arguments, registry, load),
        Command::Score(arguments) => score::execute(&arguments),
        Command::Inspect(arguments) => inspect::execute(&arguments, registry, &load),
        Command::Init { dir } => init::execute(&dir),
        Command::Report(arguments) => report::execute(&arguments),
        Command::List { reference: false } => output::print(list::summary(registry)),
        Command::List { reference: true } => output::print(list::reference(registry)?),
        Command::Doctor(arguments) => doctor::execute(&arguments, registry),
        Command::Schema => output::print(format!("{:#}", schema::of_experiments(registry))),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "kinless", &mut script);
            output::print(String::from_utf8_lossy(&script))
        }
        Command::Merge { dir } => run::conclude(&kinless_experiment::merge(&dir)?),
    }
}

fn load_options(no_cache: bool) -> LoadOptions {
    let style =
        ProgressStyle::with_template("{spinner} read {human_pos} samples ({elapsed})").expect("the template is valid");
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    let progress: kinless_data::Progress = Arc::new(move |done, _| output::show_progress(&bar, done));
    LoadOptions {
        cache: kinless_store::cache_folder().filter(|_| !no_cache).map(|cache| cache.join("features")),
        progress: std::io::stderr().is_terminal().then_some(progress),
        stop: None,
    }
}

/// A training frees and allocates the same tensors at every step. By default glibc hands them back to the
/// system each time, and the page faults cost as much as the arithmetic.
fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: mallopt only sets thresholds of the allocator, and no other thread runs yet.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 128 << 20);
    }
}
