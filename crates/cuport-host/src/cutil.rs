//! The SDK's timers and its log. Its other helpers are drafted with the program.

use std::cell::{Cell, RefCell};

use crate::c::{self, File, STDERR, STDOUT, Source, elapsed};

#[derive(Default)]
struct Timer {
    started_at: Option<f64>,
    total: f64,
    laps: u32,
}

thread_local! {
    static TIMERS: RefCell<Vec<Option<Timer>>> = const { RefCell::new(Vec::new()) };
    static LOG: Cell<File> = Cell::default();
}

fn now() -> f64 {
    1e3 * elapsed().as_secs_f64()
}

fn with<T>(handle: u32, work: impl FnOnce(&mut Timer) -> T) -> Option<T> {
    TIMERS.with_borrow_mut(|all| all.get_mut(handle.checked_sub(1)? as usize)?.as_mut().map(work))
}

/// `cutCreateTimer`.
pub fn create_timer() -> u32 {
    TIMERS.with_borrow_mut(|all| {
        let index = all.iter().position(Option::is_none).unwrap_or(all.len());
        all.resize_with(all.len().max(index + 1), || None);
        all[index] = Some(Timer::default());
        index as u32 + 1
    })
}

/// `cutDeleteTimer`. This and the next three return whether the timer exists.
pub fn delete_timer(handle: u32) -> bool {
    TIMERS.with_borrow_mut(|all| all.get_mut(handle.checked_sub(1)? as usize)?.take()).is_some()
}

/// `cutStartTimer`.
pub fn start_timer(handle: u32) -> bool {
    with(handle, |it| it.started_at = Some(now())).is_some()
}

/// `cutStopTimer`.
pub fn stop_timer(handle: u32) -> bool {
    with(handle, |it| {
        it.started_at
            .take()
            .map(|start| (it.total, it.laps) = (it.total + now() - start, it.laps + 1))
    })
    .is_some()
}

/// `cutResetTimer`.
pub fn reset_timer(handle: u32) -> bool {
    with(handle, |it| *it = Timer { started_at: it.started_at.map(|_| now()), ..Timer::default() })
        .is_some()
}

/// `cutGetTimerValue`.
pub fn timer_value(handle: u32) -> f32 {
    with(handle, |it| it.total + it.started_at.map_or(0.0, |start| now() - start)).unwrap_or(0.0)
        as f32
}

/// `cutGetAverageTimerValue`.
pub fn average_timer_value(handle: u32) -> f32 {
    with(handle, |it| it.total / f64::from(it.laps.max(1))).unwrap_or(0.0) as f32
}

/// What a check macro does if its condition does not hold.
#[track_caller]
pub fn fail(condition: impl Source) -> ! {
    let place = format!("{}: ", std::panic::Location::caller());
    STDERR.print(&[place.as_bytes(), &condition.text(), b" failed\n"].concat());
    c::exit(1)
}

/// `shrSetLogFileName`.
pub fn set_log_file(name: impl Source) {
    Some(LOG.take()).filter(|&old| old != File::default()).map(c::fclose);
    LOG.set(c::fopen(name, c"w"));
}

/// `shrLogEx`, with its text formatted.
pub fn log(mode: i32, error: i32, text: &[u8]) -> i32 {
    let is_error = mode & 16 != 0;
    for (_, file) in [(1, STDOUT), (2, LOG.get())]
        .into_iter()
        .filter(|it| mode & it.0 != 0 && it.1 != File::default())
    {
        is_error.then(|| file.print(format!("\nerror {error}: ").as_bytes()));
        file.print(text);
        c::fflush(file);
    }
    if is_error { error } else { 0 }
}
