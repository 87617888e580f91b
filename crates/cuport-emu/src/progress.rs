//! The line that shows a terminal how far a long launch has come.

use std::io::{self, IsTerminal, Write};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use crate::process;

const FIRST: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(250);
/// A line that wraps cannot be erased, so a kernel's name is cut to this many characters.
const LONGEST_NAME: usize = 24;
const ERASE: &str = "\r\x1b[K";

pub(crate) struct Progress {
    blocks: u64,
    start: Instant,
    /// When the line is next drawn, counted from the start.
    due: Duration,
    is_shown: bool,
}

impl Progress {
    pub(crate) fn at_terminal(blocks: u64) -> Option<Self> {
        static IS_TERMINAL: LazyLock<bool> = LazyLock::new(|| io::stderr().is_terminal());
        IS_TERMINAL.then(|| Self { blocks, start: Instant::now(), due: FIRST, is_shown: false })
    }

    pub(crate) fn update(&mut self, done: u64, kernel: impl FnOnce() -> String) {
        let elapsed = self.start.elapsed();
        if elapsed < self.due {
            return;
        }
        // The program may have left a line unfinished, such as "Running... ", and that must stay.
        let start = if self.is_shown {
            ERASE
        } else {
            process::flush();
            "\n"
        };
        let _ = write!(io::stderr(), "{start}{}", line(&kernel(), done, self.blocks, elapsed));
        (self.due, self.is_shown) = (elapsed + PAUSE, true);
    }

    pub(crate) fn hide(&mut self) {
        if std::mem::take(&mut self.is_shown) {
            let _ = io::stderr().write_all(ERASE.as_bytes());
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.hide();
    }
}

fn line(kernel: &str, done: u64, blocks: u64, elapsed: Duration) -> String {
    let name = String::from_iter(kernel.chars().take(LONGEST_NAME));
    let seconds = elapsed.as_secs_f64() * blocks.saturating_sub(done) as f64 / done as f64;
    let time = match seconds {
        _ if done == 0 => format!("{} s so far", elapsed.as_secs()),
        ..100.0 => format!("about {} s left", seconds.ceil()),
        _ => format!("about {} min left", (seconds / 60.0).round()),
    };
    format!("cuport: `{name}`: {done} of {blocks} blocks, {time}")
}
