//! The kernel with which a sample's `layout` case measures its structs on a GPU.

/// Defines the kernel `layouts`. It writes the size, the alignment and the field offsets of each
/// struct into `facts`, after a first element that says how many numbers follow.
#[doc(hidden)]
#[macro_export]
macro_rules! layouts {
    ($($type:ty { $($field:ident),* }),* $(,)?) => {
        #[$crate::kernel]
        pub(crate) fn layouts(_: $crate::Thread<'_>, facts: &$crate::Global<[u32; 128]>) {
            let found = [$(size_of::<$type>(), align_of::<$type>(), $(::core::mem::offset_of!($type, $field),)*)*];
            facts[0].set(found.len() as u32);
            for (cell, fact) in facts[1..].iter().zip(found) {
                cell.set(fact as u32);
            }
        }
    };
}
