//! A temporary folder and a process group that do not outlive kinless, however it ends.
//!
//! No destructor runs after Ctrl-C or `kill -9`, and a library may not take over its host's signals. So a small shell
//! waits on a pipe from us. The system closes that when we end, and the shell then kills the group and removes the folder.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

/// Its input is at most one line: the group. It ignores the signals that a terminal or Slurm sends to a whole job.
const CLEANER: &str = r#"trap '' HUP INT QUIT TERM; read -r group && { read -r _; kill -s KILL -- "-$group"; }; command -p rm -rf -- "$1""#;

pub(super) struct Scratch {
    folder: TempDir,
    cleaner: Child,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("kinless-").tempdir()?;
        let mut cleaner = Command::new("/bin/sh");
        cleaner.args(["-c", CLEANER, "kinless-cleaner"]).arg(folder.path()).process_group(0);
        let cleaner = cleaner.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        Ok(Self { folder, cleaner })
    }

    pub fn arrays(&self) -> PathBuf {
        self.folder.path().join("arrays.npz")
    }

    pub fn scores(&self) -> PathBuf {
        self.folder.path().join("scores.txt")
    }

    /// Starts `command` in a group of its own, which ends with this value. Call it once.
    pub fn spawn(&mut self, command: &mut Command) -> io::Result<Child> {
        let mut child = command.process_group(0).spawn()?;
        let mut pipe = self.cleaner.stdin.as_ref().expect("the cleaner's input is a pipe");
        if let Err(cause) = pipe.write_all(format!("{}\n", child.id()).as_bytes()) {
            child.kill().and_then(|()| child.wait())?;
            return Err(cause);
        }
        Ok(child)
    }

    /// Kills the group and removes the folder.
    pub fn clear(&mut self) {
        // Waiting closes the pipe first. It fails only where the host has its children reaped for it.
        let _ = self.cleaner.wait();
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.clear();
    }
}
