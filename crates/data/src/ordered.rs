//! Parallel work whose results come out in order, with a bounded amount in flight.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, TryRecvError, sync_channel};

use kinless_core::{Error, Result};

/// Takes one item after another, and may refuse to go on.
pub type Sink<'a, T> = &'a mut dyn FnMut(T) -> Result<()>;

/// The `ahead` for jobs of about equal size.
pub const CHUNKS_AHEAD: usize = 4;

/// Runs `work` on the ambient pool for each item that `feed` pushes, and hands the results to `take` in order.
///
/// At most `ahead` jobs for each thread are in flight or waiting their turn.
pub fn ordered<T: Send, U: Send>(
    ahead: usize,
    feed: impl FnOnce(Sink<T>) -> Result<()>,
    work: impl Fn(T) -> Result<U> + Sync,
    take: Sink<U>,
) -> Result<()> {
    let (window, work) = (ahead * rayon::current_num_threads(), &work);
    rayon::in_place_scope_fifo(|scope| {
        let mut pending = VecDeque::new();
        let fed = feed(&mut |item| {
            let (sender, receiver) = sync_channel(1);
            scope.spawn_fifo(move |_| drop(sender.send(work(item))));
            pending.push_back(receiver);
            let due = if pending.len() > window { pending.pop_front() } else { None };
            due.map_or(Ok(()), |due| wait(&due).and_then(&mut *take)).inspect_err(|_| pending.clear())
        });
        // What was fed before a failure still counts.
        pending.iter().try_for_each(|due| take(wait(due)?)).and(fed)
    })
}

/// A thread of the pool works while it waits; otherwise a pool of one thread would never get there.
fn wait<U>(receiver: &Receiver<Result<U>>) -> Result<U> {
    loop {
        match receiver.try_recv() {
            Ok(result) => return result,
            Err(TryRecvError::Empty) if rayon::yield_now() == Some(rayon::Yield::Executed) => {}
            Err(_) => return receiver.recv().map_err(|_| Error::failed("a worker thread stopped"))?,
        }
    }
}
