//! Runs the user's program to its end or to its time limit.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

/// How much of a failed program's output goes into the error.
const TAIL_BYTES: u64 = 2000;

/// Runs `program` with `paths` added to its arguments and its output in `log`.
/// An error completes the sentence "the command ...".
pub(super) fn run(
    program: &[String],
    paths: [&Path; 2],
    directory: &Path,
    log: &Path,
    timeout: Duration,
) -> Result<(), String> {
    let mut child = start(program, paths, directory, log)
        .map_err(|cause| format!("could not be started in {}: {cause}", directory.display()))?;
    let what = match wait(&mut child, timeout) {
        Ok(Some(status)) if status.success() => return Ok(()),
        Ok(Some(status)) => format!("failed ({status})"),
        Ok(None) => format!("was killed after {} seconds; raise `timeout` if it needs longer", timeout.as_secs_f64()),
        Err(cause) => format!("could not be waited for: {cause}"),
    };
    Err(match tail(log).unwrap_or_default().trim() {
        "" => what,
        output => format!("{what}. Its last output:\n{output}"),
    })
}

fn start(program: &[String], paths: [&Path; 2], directory: &Path, log: &Path) -> io::Result<Child> {
    let directory = std::path::absolute(Path::new(".").join(directory))?;
    // A bare name is looked up in PATH. Any other path starts at the working folder.
    let name = Path::new(&program[0]);
    let mut command = Command::new(if name.components().count() > 1 { directory.join(name) } else { name.into() });
    let log = File::create(log)?;
    command.args(&program[1..]).args(paths).current_dir(directory);
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
    #[cfg(target_os = "linux")]
    // SAFETY: the closure makes one system call and allocates nothing.
    unsafe {
        use rustix::process::{Signal, set_parent_process_death_signal};
        use std::os::unix::process::CommandExt;
        // In a group of its own, it can be killed with all that it starts. Ctrl-C then misses it, so it dies with us.
        command.process_group(0).pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?));
    }
    command.spawn()
}

/// `None` if the child had to be killed.
fn wait(child: &mut Child, timeout: Duration) -> io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    while start.elapsed() < timeout {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    #[cfg(target_os = "linux")]
    // This fails only if the program has left its group, and then the next line still kills it.
    let _ = rustix::process::kill_process_group(rustix::process::Pid::from_child(child), rustix::process::Signal::KILL);
    child.kill()?;
    child.wait().map(|_| None)
}

fn tail(log: &Path) -> io::Result<String> {
    let mut file = File::open(log)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    let mut bytes = Vec::new();
    file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
