//! Runs one program with a time limit and a limit on its output, and leaves no process behind.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use cuport_data::{Difference, Outcome};
use cuport_finding::Finding;
use cuport_finding::map::Map;
use cuport_toolkit::Guard;
use serde::{Deserialize, Serialize};

use crate::bytes;
use crate::lane::Lane;

pub(crate) const OUTPUT_LIMIT_MIB: u64 = 16;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum End {
    Status(i32),
    Signal(String),
    #[default]
    TimedOut,
    TooMuchOutput,
    NotStarted(String),
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status(status) => write!(f, "exited with status {status}"),
            Self::Signal(signal) => write!(f, "was killed by {signal}"),
            Self::TimedOut => write!(f, "ran past its time limit"),
            Self::TooMuchOutput => write!(f, "printed more than {OUTPUT_LIMIT_MIB} MiB"),
            Self::NotStarted(cause) => write!(f, "could not be started: {cause}"),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Output {
    pub(crate) end: End,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
    pub(crate) seconds: f64,
    /// The text of each file that the case names as an output.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) files: BTreeMap<PathBuf, String>,
    /// The faults and the warnings that the emulator found.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) findings: Vec<Finding>,
    /// The features that the program needed and the emulator lacks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) unsupported: Vec<String>,
    /// The pointer map of the program's memory at the first finding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) map: Option<Map>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) data: Option<Data>,
    /// Whether a port launched no kernel, though the legacy program did.
    #[serde(default, rename = "idle", skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_idle: bool,
}

enum Event {
    Ended(End),
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
}

pub(crate) fn run(command: &mut Command, limit: Duration) -> Output {
    let start = Instant::now();
    let mut output = Output::default();
    if let Err(error) = supervise(command, limit, &mut output) {
        output.end = End::NotStarted(error.to_string());
    }
    output.seconds = start.elapsed().as_secs_f64();
    output
}

fn supervise(command: &mut Command, limit: Duration, output: &mut Output) -> io::Result<()> {
    let guard = Guard::new()?;
    let mut child = guard.adopt(command).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;

    let (sender, events) = mpsc::channel();
    collect(child.stdout.take(), sender.clone(), Event::Stdout);
    collect(child.stderr.take(), sender.clone(), Event::Stderr);
    thread::spawn(move || {
        sender.send(Event::Ended(match child.wait() {
            Ok(status) => {
                status.code().map_or_else(|| End::Signal(signal_name(status.signal())), End::Status)
            }
            Err(error) => End::NotStarted(error.to_string()),
        }))
    });

    let mut deadline = Instant::now() + limit;
    let mut guard = Some(guard);
    loop {
        let running = guard.is_some();
        let event = events.recv_timeout(deadline.saturating_duration_since(Instant::now()));
        match event {
            Ok(Event::Stdout(text)) => output.stdout = bytes::as_text(&text),
            Ok(Event::Stderr(text)) => output.stderr = String::from_utf8_lossy(&text).into_owned(),
            Ok(Event::Ended(End::TooMuchOutput)) if !running => output.end = End::TooMuchOutput,
            Ok(Event::Ended(_)) if !running => {}
            Err(_) if !running => return Ok(()),
            Ok(Event::Ended(_)) | Err(_) => {
                if let Ok(Event::Ended(end)) = event {
                    output.end = end;
                }
                // Dropping the guard kills the program's process group. That closes the pipes, so
                // the output arrives soon after.
                guard = None;
                deadline = Instant::now() + Duration::from_secs(5);
            }
        }
    }
}

fn collect(
    pipe: Option<impl Read + Send + 'static>,
    events: Sender<Event>,
    wrap: fn(Vec<u8>) -> Event,
) {
    let Some(mut pipe) = pipe else { return };
    thread::spawn(move || {
        let limit = OUTPUT_LIMIT_MIB << 20;
        let mut bytes = Vec::new();
        let _ = pipe.by_ref().take(limit + 1).read_to_end(&mut bytes);
        if bytes.len() as u64 > limit {
            bytes.truncate(4096);
            let _ = events.send(Event::Ended(End::TooMuchOutput));
        }
        events.send(wrap(bytes))
    });
}

fn signal_name(signal: Option<i32>) -> String {
    let signal = signal.unwrap_or_default();
    signal_hook::low_level::signal_name(signal)
        .map_or_else(|| format!("signal {signal}"), str::to_owned)
}

/// What the results keep of a run's data.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Data {
    /// The summary lines, as a snapshot has them. A port that was compared with a legacy program
    /// has that program's lines here.
    pub(crate) summary: Vec<String>,
    /// The legacy lane that a port's data was compared with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) against: Option<Lane>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) differences: Vec<Difference>,
    /// How each other result has fared. A legacy program has only those that prove nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) outcomes: Vec<Outcome>,
}
