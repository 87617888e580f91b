//! Counts frames, and ends the program after the last one that is wanted.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::{env, fs};

use super::{FRAMES_VARIABLE, PIXELS_VARIABLE, foreign};

const GLUT_ELAPSED_TIME: u32 = 700;
const GLUT_WINDOW_DOUBLEBUFFER: u32 = 115;
const GLX_SIZES: [i32; 2] = [0x801d, 0x801e];
const READ_FRAMEBUFFER: u32 = 0x8ca8;
const FRONT: u32 = 0x0404;
const BACK: u32 = 0x0405;
const RGB: u32 = 0x1907;
const UNSIGNED_BYTE: u32 = 0x1401;
const FRAMES_A_SECOND: u32 = 60;

static WANTED: LazyLock<Option<u32>> =
    LazyLock::new(|| env::var(FRAMES_VARIABLE).ok()?.parse().ok());
static DRAWN: AtomicU32 = AtomicU32::new(0);
/// The program's function that draws each of GLUT's windows.
static PAINTERS: Mutex<BTreeMap<i32, extern "C" fn()>> = Mutex::new(BTreeMap::new());

/// The current window's contents, as [`PIXELS_VARIABLE`] describes them.
fn pixels(buffer: u32) -> Vec<u8> {
    let [width, height] = GLX_SIZES.map(|which| {
        let mut size = 0;
        foreign::query_drawable(
            foreign::current_display(),
            foreign::current_drawable(),
            which,
            &mut size,
        );
        size
    });
    let mut rows = vec![0; 3 * width as usize * height as usize];
    foreign::bind_framebuffer(READ_FRAMEBUFFER, 0);
    foreign::choose_read_buffer(buffer);
    foreign::with_plain_pixels(|| {
        foreign::read_pixels(0, 0, width, height, RGB, UNSIGNED_BYTE, rows.as_mut_ptr())
    });
    [&width.to_ne_bytes()[..], &height.to_ne_bytes(), &rows].concat()
}

/// Counts a frame that is complete in OpenGL's colour buffer `buffer`. After the last frame that is
/// wanted, saves it and ends the program.
fn count(buffer: u32) {
    if Some(DRAWN.fetch_add(1, Ordering::Relaxed).wrapping_add(1)) == *WANTED {
        let saved =
            env::var_os(PIXELS_VARIABLE).map_or(Ok(()), |file| fs::write(file, pixels(buffer)));
        if let Err(cause) = &saved {
            eprintln!("cuport: the last frame could not be saved: {cause}");
        }
        std::process::exit(saved.is_err().into());
    }
}

#[unsafe(no_mangle)]
extern "C" fn glXSwapBuffers(display: *mut c_void, drawable: u64) {
    count(BACK);
    foreign::swap(display, drawable);
}

/// Wraps the program's display function. It counts a frame if that function swapped no buffers, as in a
/// single-buffered window. It then asks for a redraw, since a window that waits for events would
/// otherwise be drawn only once.
extern "C" fn paint() {
    let window = foreign::current_window();
    let painter = PAINTERS.lock().unwrap_or_else(PoisonError::into_inner).get(&window).copied();
    let before = DRAWN.load(Ordering::Relaxed);
    painter.inspect(|painter| painter());
    if foreign::current_window() == window {
        if DRAWN.load(Ordering::Relaxed) == before {
            count(if foreign::glut_get(GLUT_WINDOW_DOUBLEBUFFER) == 0 { FRONT } else { BACK });
        }
        foreign::redisplay();
    }
}

#[unsafe(no_mangle)]
extern "C" fn glutDisplayFunc(painter: Option<extern "C" fn()>) {
    let Some(painter) = painter.filter(|_| WANTED.is_some()) else {
        return foreign::set_display(painter);
    };
    PAINTERS
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .insert(foreign::current_window(), painter);
    foreign::set_display(Some(paint));
}

/// When frames are counted, `GLUT_ELAPSED_TIME` follows the number of frames, so that an animation
/// comes out the same in every run.
#[unsafe(no_mangle)]
extern "C" fn glutGet(which: u32) -> i32 {
    static READINGS: AtomicU32 = AtomicU32::new(0);
    if which != GLUT_ELAPSED_TIME || WANTED.is_none() {
        return foreign::glut_get(which);
    }
    // The clock also gains a millisecond for every 1,000 readings. Otherwise a program that polls it
    // until its next frame is due would wait for ever.
    let polled = READINGS.fetch_add(1, Ordering::Relaxed) / 1000;
    (u64::from(DRAWN.load(Ordering::Relaxed)) * 1000 / u64::from(FRAMES_A_SECOND)
        + u64::from(polled)) as i32
}
