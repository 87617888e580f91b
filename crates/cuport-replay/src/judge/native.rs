//! Runs a port's kernel on the CPU back end, in a process of its own.
//!
//! `cuport replay` builds the port's library so that loading it serves one request. The module
//! `replay` of `cuport-device` describes the request's file.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{io, process, thread};

use cuport_data::Number;
use cuport_ptx::{Launch, Memory, Site};

use super::Judge;
use crate::Passing;
use crate::reference::Reference;

/// The status with which the process says that it has run the kernel to its end.
const SERVED: i32 = 85;

/// Loads `library` into a process that does nothing else. Returns `None` if it takes too long.
fn serve(
    library: &Path,
    request: &Path,
    kernel: u64,
    patience: Duration,
) -> io::Result<Option<ExitStatus>> {
    // `LD_PRELOAD` cannot hold a space, which the library's folder may have.
    let mut child = Command::new("true")
        .current_dir(library.with_file_name(""))
        .env("LD_PRELOAD", Path::new(".").join(library.file_name().unwrap_or_default()))
        .env("CUPORT_REPLAY_KERNEL", kernel.to_string())
        .env("CUPORT_REPLAY_REQUEST", request)
        .env_remove(cuport_data::FOLDER_VARIABLE)
        .stdin(Stdio::null())
        .stdout(File::create(request.with_extension("printed"))?)
        .stderr(File::create(request.with_extension("said"))?)
        .spawn()?;
    let start = Instant::now();
    while child.try_wait()?.is_none() {
        if start.elapsed() > patience {
            return child.kill().and_then(|()| child.wait()).map(|_| None);
        }
        thread::sleep(Duration::from_millis(1) + start.elapsed() / 8);
    }
    child.wait().map(Some)
}

/// The memory after a launch on `before` and what that has printed, or `None` if `library` lacks the
/// kernel. An error says what went wrong.
pub(crate) fn run(
    library: &Path,
    judge: &Judge<'_>,
    (words, before): (&[Vec<u8>], &Memory),
    reference: &Reference<'_>,
) -> Result<Option<(Memory, String)>, String> {
    let (mut image, mut places) = (Vec::<u8>::new(), Vec::new());
    for found in before.allocations() {
        image.resize(image.len().next_multiple_of(256), 0);
        places.push((found, image.len()));
        image.extend(found.bytes());
    }
    let Launch { grid, block, dynamic_shared, .. } = reference.original.launch;
    let shape = [&grid[..], &block, &[dynamic_shared]].concat().into_iter().map(u64::from);
    let mut request = Vec::from_iter(shape.chain([image.len() as u64]).flat_map(u64::to_le_bytes));
    let (start, mut words) = (request.len(), words.iter());
    request.extend(image);
    for parameter in &judge.parameters {
        let word = words.next().map_or(&[][..], Vec::as_slice);
        if parameter.passing == Passing::Value {
            request.extend(word);
            continue;
        }
        let address = Number::Unsigned(8).bits(word);
        let place = places.iter().find(|(found, _)| found.holds(address, 0));
        request
            .extend(place.map_or(0, |(found, at)| *at as u64 + address - found.base).to_le_bytes());
        let is_slice = matches!(parameter.passing, Passing::Slice(_) | Passing::Heap);
        request.extend(
            is_slice.then(|| words.next()).flatten().unwrap_or(&1_u64.to_le_bytes().into()),
        );
    }

    let file = library.with_extension(process::id().to_string());
    let unserved = |cause: io::Error| format!("it cannot be run ({cause})");
    fs::write(&file, request).map_err(unserved)?;
    let status =
        serve(library, &file, judge.port.fingerprint, 4 * reference.patience).map_err(unserved)?;
    let said = fs::read_to_string(file.with_extension("said")).unwrap_or_default();
    match status.ok_or("it does not end")? {
        status if status.success() => return Ok(None),
        status if status.code() == Some(SERVED) => {}
        status => return Err(said.trim().lines().last().map_or(status.to_string(), str::to_owned)),
    }
    let (image, mut memory) = (fs::read(&file).map_err(unserved)?, before.excerpt(|_| true));
    for (found, at) in places {
        let room = memory.overwrite(found.base, found.size, Site::default()).unwrap_or_default();
        room.copy_from_slice(&image[start + at..][..room.len()]);
    }
    let printed = fs::read(file.with_extension("printed")).map_err(unserved)?;
    Ok(Some((memory, String::from_utf8_lossy(&printed).into())))
}
