//! C++'s exceptions. A draft gives each type that it throws a number, and jumps to its handlers itself.

use std::cell::{Cell, RefCell};

use cuport_kernel::Ptr;

/// The number of its type, and the object.
type Exception = (u32, Ptr<u8>);

thread_local! {
    /// Those that no handler has taken yet, and those whose handlers are running. The newest is last.
    static THROWN: RefCell<Vec<Exception>> = const { RefCell::new(Vec::new()) };
    static CAUGHT: RefCell<Vec<Exception>> = const { RefCell::new(Vec::new()) };
    static IS_PASSED_ON: Cell<bool> = const { Cell::new(false) };
}

/// Starts an exception, whose object comes from `malloc`.
pub fn throw<T>(class: u32, object: Ptr<T>) {
    THROWN.with_borrow_mut(|all| all.push((class, object.cast())));
}

#[track_caller]
fn current() -> Exception {
    CAUGHT.with_borrow(|all| all.last().copied()).expect("no exception is being handled")
}

/// `throw;`
#[track_caller]
pub fn rethrow() {
    let (class, object) = current();
    throw(class, object);
}

/// Says that a function returns because of an exception.
pub fn pass_on() {
    IS_PASSED_ON.set(true);
}

/// Whether the call that has just returned did so because of an exception.
pub fn has_thrown() -> bool {
    IS_PASSED_ON.take()
}

/// Starts a handler, if the exception is of one of these types.
pub fn catch(classes: &[u32]) -> bool {
    let taken = THROWN.with_borrow_mut(|all| all.pop_if(|it| classes.contains(&it.0)));
    CAUGHT.with_borrow_mut(|all| all.extend(taken));
    taken.is_some()
}

/// The object of the exception that is being handled.
#[track_caller]
pub fn caught<T>() -> Ptr<T> {
    current().1.cast()
}

/// Whether the exception that is being handled ends with its handler.
fn is_ending() -> bool {
    let count = |all: &Vec<Exception>| all.iter().filter(|it| **it == current()).count();
    THROWN.with_borrow(count) + CAUGHT.with_borrow(count) == 1
}

/// The type whose destructor has to run as the handler ends. If none has to, it is a number that no type has.
pub fn ending_class() -> u32 {
    if is_ending() { current().0 } else { u32::MAX }
}

/// Ends a handler.
pub fn end_catch() {
    if is_ending() {
        super::free(current().1);
    }
    CAUGHT.with_borrow_mut(Vec::pop);
}
