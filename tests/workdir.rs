//! A user's folder, and the program at work in it.

use std::collections::BTreeMap;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use kinless::core::record::Run;
use kinless::{Experiment, RunOptions};
use tempfile::TempDir;

use crate::samples::{self, FAMILIES};

/// The start of an experiment on [`samples::table`], which ends inside `[split]`.
pub const DATA: &str = "[data]\npath = 'data.csv'\n[split]\nunknown = ['eel']\n";
/// A network that trains in a blink.
pub const NET: &str = "[[method]]\nname = 'net'\nkind = 'neural'\nepochs = 4\nmin_steps = 8\nbatch = 32\nrate = 0.01\n\
                       network = { kind = 'mlp', hidden = [16, 8] }\n";
/// And a forest.
pub const TREES: &str = "[[method]]\nname = 'trees'\nkind = 'forest'\ntrees = 15\n";

/// Seconds that anything may take.
const PATIENCE: u64 = 240;

/// A row of a CSV file, by column.
pub type Row = BTreeMap<String, String>;

/// A temporary folder that holds `data.csv` and the experiment `e.toml`.
pub struct Workdir(TempDir);

/// What the program printed.
#[derive(Debug)]
pub struct Said {
    pub out: String,
    pub err: String,
}

/// `KINLESS_TEST_BINARY` names it where the tests were built on another machine.
pub fn program() -> PathBuf {
    env::var_os("KINLESS_TEST_BINARY").map_or(env!("CARGO_BIN_EXE_kinless").into(), PathBuf::from)
}

pub fn project() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

impl Workdir {
    pub fn new(experiment: &[&str]) -> Self {
        let workdir = Self(tempfile::tempdir().unwrap());
        workdir.write("data.csv", samples::table(&FAMILIES));
        workdir.write("e.toml", experiment.concat());
        workdir
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).expect(name)
    }

    #[track_caller]
    pub fn rows(&self, name: &str) -> Vec<Row> {
        rows(&self.read(name))
    }

    /// `program` in this folder, with no GPU in sight and next to no environment.
    pub fn tool(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        let moved = env::var_os("KINLESS_TEST_BINARY").map(|_| "LD_LIBRARY_PATH");
        let kept = ["PATH", "SLURM_CONF"].into_iter().chain(moved).filter_map(|name| Some((name, env::var_os(name)?)));
        command.current_dir(&self.0).env_clear().envs(kept).env("CUDA_VISIBLE_DEVICES", "");
        command.env("XDG_CACHE_HOME", self.path("cache")).stdin(Stdio::null());
        // SAFETY: the closure makes one system call. The alarm outlives exec, and turns a hang into a failure.
        unsafe {
            command.pre_exec(|| {
                libc::alarm(PATIENCE as u32);
                Ok(())
            })
        };
        command
    }

    /// `arguments` are quoted as for a shell.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.tool(program());
        command.args(shlex::split(arguments).unwrap());
        command
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Said {
        self.exits(0, arguments)
    }

    #[track_caller]
    pub fn exits(&self, status: i32, arguments: &str) -> Said {
        exits(status, &mut self.command(arguments))
    }

    pub fn start(&self, arguments: &str) -> Running {
        Running(self.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }

    /// Runs `e.toml` on the CPU through the library.
    pub fn run(&self, out: &str, overrides: &[&str]) -> kinless::Result<Run> {
        let overrides: Vec<String> = ["device=cpu"].iter().chain(overrides).map(|it| it.to_string()).collect();
        let experiment = Experiment::read(self.path("e.toml"), &overrides, &kinless::registry())?;
        Ok(kinless::run(&experiment, &RunOptions { out: Some(self.path(out)), ..RunOptions::default() })?.run)
    }

    /// Every file below `folder`, by relative path.
    pub fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let root = self.path(folder);
        let named = |path: PathBuf| (path.strip_prefix(&root).unwrap().display().to_string(), fs::read(&path).unwrap());
        below(&root).into_iter().map(named).collect()
    }

    /// Asserts that two runs left the same files, with the same splits, predictions, models and metrics.
    #[track_caller]
    pub fn assert_same_runs(&self, one: &str, other: &str) {
        let [ours, theirs] = [one, other].map(|folder| {
            let mut files = self.files(folder);
            files.retain(|name, _| !name.starts_with("slurm/"));
            files
        });
        assert_eq!(ours.keys().collect::<Vec<_>>(), theirs.keys().collect::<Vec<_>>());
        for start in ["splits", "predictions/", "checkpoints/"] {
            let names: Vec<&String> = ours.keys().filter(|name| name.starts_with(start)).collect();
            assert!(!names.is_empty(), "{one} has no {start}");
            names.into_iter().for_each(|name| assert!(ours[name] == theirs[name], "{name} differs"));
        }
        let [ours, theirs] = [one, other].map(|folder| {
            let mut rows = self.rows(&format!("{folder}/results.csv"));
            let costs = ["train_s", "detect_s", "predict_us", "peak_mb", "gpu_peak_mb"];
            rows.iter_mut().for_each(|row| row.retain(|column, _| !costs.contains(&column.as_str())));
            rows
        });
        assert_eq!(ours, theirs);
    }
}

/// A process that does not outlive its test.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[track_caller]
pub fn exits(status: i32, command: &mut Command) -> Said {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.code() == Some(status), "{command:?} gave {}:\n{out}\n{err}", output.status);
    assert!(!err.contains("panicked"), "{err}");
    Said { out, err }
}

pub fn rows(csv: &str) -> Vec<Row> {
    csv::Reader::from_reader(csv.as_bytes()).deserialize().collect::<Result<_, _>>().unwrap()
}

/// The files below `folder`, if it exists.
pub fn below(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    entries.flat_map(|path| if path.is_dir() { below(&path) } else { vec![path] }).collect()
}

#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "`{part}` is missing from:\n{text}"));
}

/// Polls every `pause` milliseconds.
#[track_caller]
pub fn wait_until(pause: u64, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(PATIENCE), "it never happened");
        thread::sleep(Duration::from_millis(pause));
    }
}

/// Lets a process crawl until it has saved a checkpoint in `run`, and leaves it stopped.
/// Checkpoints are seconds apart, and so a short training lasts long enough for one.
pub fn stop_after_a_checkpoint(process: u32, run: &Path) {
    // SAFETY: kill only sends a signal, to a process that this test started.
    let signal = |signal| assert_eq!(unsafe { libc::kill(process as i32, signal) }, 0);
    wait_until(100, || {
        signal(libc::SIGCONT);
        thread::sleep(Duration::from_millis(4));
        signal(libc::SIGSTOP);
        assert!(!run.join("results.csv").exists(), "the run ended before its first checkpoint");
        below(&run.join("resume")).iter().any(|file| !file.file_name().unwrap().to_string_lossy().starts_with('.'))
    });
}
