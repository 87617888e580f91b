//! Variables that lie in the host's heap, so that checked pointers can lead to them.

use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::OnceLock;

use cuport_device::Flat;
use cuport_kernel::{Local, Ptr};

use super::{HEAP, calloc, free, malloc};

/// A local variable to which a checked pointer leads. It is freed at the end of its scope.
#[derive(Debug)]
pub struct Stack<T>(Ptr<T>, PhantomData<*mut T>);

impl<T: Flat> Stack<T> {
    /// A variable with this value.
    pub fn new(value: T) -> Self {
        let variable = Self::zeroed();
        variable.set(value);
        variable
    }

    /// A variable whose bytes are zero.
    pub fn zeroed() -> Self {
        Self(malloc(size_of::<T>() as u64).cast(), PhantomData)
    }

    /// Its address.
    pub fn ptr(&self) -> Ptr<T> {
        self.0
    }
}

impl<T: Flat> Deref for Stack<T> {
    type Target = Local<T>;

    fn deref(&self) -> &Local<T> {
        HEAP.cell(self.0)
    }
}

impl<T> Drop for Stack<T> {
    fn drop(&mut self) {
        free(self.0);
    }
}

/// An array that has an owner, and into which checked pointers lead too. It is freed at the end of its scope.
pub struct Array<T: Flat>(Ptr<T>, &'static [Local<T>]);

impl<T: Flat> Array<T> {
    /// An array of zeros.
    #[track_caller]
    pub fn new(count: usize) -> Self {
        let pointer = calloc(count as u64, size_of::<T>() as u64).cast();
        assert!(!pointer.is_null(), "there is no room for {count} elements");
        Self(pointer, HEAP.slice(pointer))
    }

    /// The address of its first element.
    pub fn ptr(&self) -> Ptr<T> {
        self.0
    }
}

impl<T: Flat> std::fmt::Debug for Array<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        super::Cells(self.1).fmt(f)
    }
}

impl<T: Flat> Deref for Array<T> {
    type Target = [Local<T>];

    fn deref(&self) -> &[Local<T>] {
        self.1
    }
}

impl<T: Flat> Drop for Array<T> {
    fn drop(&mut self) {
        free(self.0);
    }
}

/// A global or `static` variable. It starts as zeros, and its initialiser runs before its first use.
#[derive(Debug)]
pub struct Static<T>(OnceLock<Ptr<T>>, fn());

impl<T: Flat> Static<T> {
    /// A variable that stays zero until it is written.
    pub const fn zeroed() -> Self {
        Self::new(|| ())
    }

    /// A variable to which `initialiser` gives its first value.
    pub const fn new(initialiser: fn()) -> Self {
        Self(OnceLock::new(), initialiser)
    }

    /// Its address.
    #[inline(always)]
    pub fn ptr(&self) -> Ptr<T> {
        self.0.get().copied().unwrap_or_else(|| self.start())
    }

    #[cold]
    fn start(&self) -> Ptr<T> {
        let pointer = *self.0.get_or_init(|| malloc(size_of::<T>() as u64).cast());
        self.1();
        pointer
    }
}

impl<T: Flat> Deref for Static<T> {
    type Target = Local<T>;

    #[inline(always)]
    fn deref(&self) -> &Local<T> {
        HEAP.cell(self.ptr())
    }
}

/// A global or `static` pointer that only ever holds an allocation of its own. It has no elements while it is null
/// or freed.
#[derive(Debug)]
pub struct StaticArray<T>(Static<Ptr<T>>);

impl<T: Flat> StaticArray<T> {
    /// One that has no allocation yet.
    pub const fn null() -> Self {
        Self(Static::zeroed())
    }

    /// Gives it `count` zeros, or makes it null if there is no room. As in C, its last allocation is not freed.
    pub fn allocate(&self, count: usize) {
        self.0.set(calloc(count as u64, size_of::<T>() as u64).cast());
    }

    #[track_caller]
    pub fn free(&self) {
        free(self.ptr());
    }

    /// Makes it null.
    pub fn clear(&self) {
        self.0.set(Ptr::NULL);
    }

    /// The address of its first element.
    #[inline(always)]
    pub fn ptr(&self) -> Ptr<T> {
        self.0.get()
    }
}

impl<T: Flat> Deref for StaticArray<T> {
    type Target = [Local<T>];

    #[inline(always)]
    fn deref(&self) -> &[Local<T>] {
        HEAP.slice(self.ptr())
    }
}
