//! Runs the user's program to its end, or to a limit.

use std::io::{self, PipeReader, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{fs, thread};

use super::scratch::Scratch;

/// How much of the program's output is kept, for the error if it fails. The rest goes nowhere.
const TAIL_BYTES: usize = 2000;
/// How long the output may take to end once the group is killed. A process that left the group can hold it open.
const LAST_WORDS: Duration = Duration::from_secs(5);

/// Past either, the program is killed.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub time: Duration,
    /// The size of the scores.
    pub bytes: u64,
}

/// Runs `program` with the two paths of `scratch` added to its arguments.
/// An error completes the sentence "the command ...".
pub(super) fn run(program: &[String], directory: &Path, scratch: &mut Scratch, limits: Limits) -> Result<(), String> {
    let (mut child, output) = start(program, directory, scratch)
        .map_err(|cause| format!("could not be started in {}: {cause}", directory.display()))?;
    let Err(what) = watch(&mut child, &scratch.scores(), limits) else { return Ok(()) };
    scratch.clear();
    // The program itself may have moved to another group. If it has ended, there is nothing to do.
    let _ = child.kill().and_then(|()| child.wait());
    Err(match String::from_utf8_lossy(&output.recv_timeout(LAST_WORDS).unwrap_or_default()).trim() {
        "" => what,
        output => format!("{what}. Its last output:\n{output}"),
    })
}

/// The running program, and where the tail of its output will arrive.
fn start(program: &[String], directory: &Path, scratch: &mut Scratch) -> io::Result<(Child, Receiver<Vec<u8>>)> {
    let directory = std::path::absolute(Path::new(".").join(directory))?;
    // A bare name is looked up in PATH. Any other path starts at the working folder.
    let name = Path::new(&program[0]);
    let mut command = Command::new(if name.components().count() > 1 { directory.join(name) } else { name.into() });
    let ((reader, writer), (sender, receiver)) = (io::pipe()?, mpsc::channel());
    thread::Builder::new().spawn(move || sender.send(tail(reader)))?;
    command.args(&program[1..]).args([scratch.arrays(), scratch.scores()]).current_dir(directory);
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    Ok((scratch.spawn(&mut command)?, receiver))
}

/// Waits for the program to succeed within the limits.
fn watch(child: &mut Child, scores: &Path, limits: Limits) -> Result<(), String> {
    let start = Instant::now();
    loop {
        let ended = child.try_wait().map_err(|cause| format!("could not be waited for: {cause}"))?;
        if fs::metadata(scores).is_ok_and(|file| file.len() > limits.bytes) {
            return Err(format!("wrote over {} bytes of scores; one number for each row is needed", limits.bytes));
        }
        match ended {
            Some(status) if status.success() => return Ok(()),
            Some(status) => return Err(format!("failed ({status})")),
            None if start.elapsed() < limits.time => thread::sleep(Duration::from_millis(5)),
            None => {
                let seconds = limits.time.as_secs_f64();
                return Err(format!("was killed after {seconds} seconds; raise `timeout` if it needs longer"));
            }
        }
    }
}

/// Reads `output` to its end, and keeps the last of it.
fn tail(mut output: PipeReader) -> Vec<u8> {
    let mut kept = Vec::new();
    while (&mut output).take(1 << 16).read_to_end(&mut kept).is_ok_and(|read| read > 0) {
        kept.drain(..kept.len().saturating_sub(TAIL_BYTES));
    }
    kept
}
