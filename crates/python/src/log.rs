//! Hands kinless's messages to the logger `kinless`. They wait in a queue, because workers do not take the GIL.

use std::io::{self, Write};
use std::sync::Mutex;

use pyo3::prelude::*;
use tracing::{Level, Metadata};
use tracing_subscriber::fmt::MakeWriter;

static WAITING: Mutex<Vec<(Level, String)>> = Mutex::new(Vec::new());

#[derive(Clone, Copy)]
struct Queue(Level);

impl MakeWriter<'_> for Queue {
    type Writer = Self;

    fn make_writer(&self) -> Self {
        *self
    }

    fn make_writer_for(&self, event: &Metadata) -> Self {
        Self(*event.level())
    }
}

/// The subscriber writes each message in one piece.
impl Write for Queue {
    fn write(&mut self, message: &[u8]) -> io::Result<usize> {
        let lines: Vec<_> = String::from_utf8_lossy(message).trim().lines().map(kinless_core::printable).collect();
        WAITING.lock().expect("no holder panics").push((self.0, lines.join("\n")));
        Ok(message.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) fn start() {
    let plain = tracing_subscriber::fmt().without_time().with_target(false).with_level(false);
    // The command has a subscriber of its own, and a user's object that it runs may call the package.
    let _ = plain.with_writer(Queue(Level::INFO)).try_init();
}

pub(crate) fn forward(py: Python) -> PyResult<()> {
    let waiting = std::mem::take(&mut *WAITING.lock().expect("no holder panics"));
    for (level, message) in waiting {
        let method = match level {
            Level::ERROR => "error",
            Level::WARN => "warning",
            _ => "info",
        };
        py.import("logging")?.call_method1("getLogger", ("kinless",))?.call_method1(method, (message,))?;
    }
    Ok(())
}
