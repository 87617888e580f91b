//! The kernel with which a sample's `layout` case measures its structs on a GPU.

/// Defines `layouts`, which writes the number of facts, and then the size, the alignment and the
/// offsets of each struct.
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
