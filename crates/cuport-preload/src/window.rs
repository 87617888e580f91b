//! Gives a program somewhere to draw, and stops it after some frames.

use std::io::{self, BufRead, BufReader};
use std::num::NonZeroU32;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use cuport_toolkit::{Error, Guard, packages, store};
use tempfile::TempDir;

use crate::library::Library;

static LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/window"));

/// These two names have to match those that the window library reads.
const FRAMES_VARIABLE: &str = "CUPORT_FRAMES";
const PIXELS_VARIABLE: &str = "CUPORT_PIXELS";

pub(crate) fn library() -> Result<Library, Error> {
    Library::unpack("window", LIBRARY, &[])
}

/// An Xvfb process: an X server with no screen. Dropping this value ends it.
struct Server {
    process: Child,
    _guard: Guard,
}

impl Server {
    /// Starts Xvfb, and returns it with its value for `DISPLAY`.
    fn start() -> io::Result<(Self, String)> {
        let (guard, mut command) = (Guard::new()?, Command::new("Xvfb"));
        // With `-displayfd 1`, Xvfb picks a free display and prints its number when it is ready. With
        // `-nolisten unix`, it leaves no socket file behind.
        command.args(
            "-displayfd 1 -screen 0 2048x2048x24 -nolisten tcp -nolisten unix -noreset".split(' '),
        );
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let process = guard.adopt(&mut command).spawn().map_err(|cause| {
            let mend = packages::advice("Xvfb").unwrap_or_default();
            io::Error::other(format!(
                "a window needs Xvfb here, which does not start ({cause}); {mend}"
            ))
        })?;
        let mut server = Self { process, _guard: guard };
        let number =
            server.process.stdout.take().and_then(|said| BufReader::new(said).lines().next());
        let number =
            number.ok_or(io::Error::other("Xvfb ended at once; run it by hand to see why"))??;
        Ok((server, format!(":{number}")))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// What one run of an OpenGL program needs: a folder for its last frame, and perhaps an X server.
pub struct Window {
    folder: TempDir,
    _server: Option<Server>,
}

impl Window {
    /// Whether there is a screen to draw on.
    pub fn has_display() -> bool {
        env::var_os("DISPLAY").is_some_and(|display| !display.is_empty())
    }

    /// Preloads the window library into `command`, which then ends after `frames` if that is given. With
    /// `is_hidden`, it draws on Xvfb. Call this after [`Emulation::apply`](crate::Emulation::apply).
    pub fn apply(
        command: &mut Command,
        frames: Option<NonZeroU32>,
        is_hidden: bool,
    ) -> io::Result<Self> {
        let folder = tempfile::tempdir()?;
        let (server, display) = is_hidden.then(Server::start).transpose()?.unzip();
        library().map_err(io::Error::other)?.preload(command);
        command.envs(display.map(|display| ("DISPLAY", display)));
        command.envs(frames.map(|frames| (FRAMES_VARIABLE, frames.to_string())));
        command.env(PIXELS_VARIABLE, folder.path().join("pixels"));
        Ok(Self { folder, _server: server })
    }

    /// Writes the last frame as a PNG. Returns whether the program got as far as that frame.
    pub fn save(self, path: &Path) -> io::Result<bool> {
        let saved = fs::read(self.folder.path().join("pixels")).unwrap_or_default();
        let Some(([width, height], rows)) = saved.split_first_chunk::<8>().map(|(sizes, rows)| {
            ([0, 1].map(|axis| u32::from_ne_bytes(sizes.as_chunks().0[axis])), rows)
        }) else {
            return Ok(false);
        };
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, width, height);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&Vec::from_iter(rows.rchunks(3 * width as usize)).concat())?;
        writer.finish()?;
        store::write(path, &file).map(|()| true).map_err(io::Error::other)
    }
}
