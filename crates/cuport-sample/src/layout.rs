//! Struct layouts as Rust sees them, for comparison with host C++ and with a kernel.

use std::io::Write;

use anyhow::ensure;
use cuport_device::{Device, Error, Flat, Gpu, Grid};

/// The sizes, alignments and offsets that a kernel has measured. This matches the struct of the
/// same name in `cuport/layout.h`.
#[derive(Debug, Clone, Copy, Flat)]
#[repr(C)]
pub struct LayoutFacts {
    count: u32,
    values: [u32; 127],
}

impl LayoutFacts {
    /// Launches `kernel` with one thread, and returns the sizes, alignments and offsets that it
    /// lists.
    pub fn measure(
        gpu: &Gpu,
        kernel: fn(&Gpu, Grid, &mut Device<Self>) -> Result<(), Error>,
    ) -> Result<Vec<u32>, Error> {
        let mut facts = gpu.upload(&Self { count: 0, values: [0; _] })?;
        kernel(gpu, Grid::new(1, 1), &mut facts)?;
        facts
            .download()
            .map(|Self { count, values }| values.into_iter().take(count as usize).collect())
    }

    /// As `measure`, for the Rust kernel that `cuport_kernel::layouts!` generates.
    #[doc(hidden)]
    pub fn measure_in_rust(
        gpu: &Gpu,
        kernel: impl FnOnce(&Gpu, Grid, &mut Device<[u32; 128]>) -> Result<(), Error>,
    ) -> Result<Vec<u32>, Error> {
        let mut facts = gpu.upload(&[0; _])?;
        kernel(gpu, Grid::new(1, 1), &mut facts)?;
        facts
            .download()
            .map(|[count, values @ ..]| values.into_iter().take(count as usize).collect())
    }
}

/// The size, alignment and field offsets of a struct. Made by [`layout!`](crate::layout!).
#[derive(Debug, Clone)]
pub struct Layout {
    /// The struct's name in C++.
    pub name: &'static str,
    /// `size`, `align`, then each field's offset.
    pub facts: Vec<(&'static str, usize)>,
}

/// The [`Layout`] of a bindgen struct: `layout!("vec3<float>", vec3<f32> { x, y, z })`.
///
/// It does not compile unless every field is listed, so a field added to the header is noticed
/// even where it fits into padding.
#[macro_export]
macro_rules! layout {
    ($name:literal, $type:ident { $($field:ident),+ }) => {{
        let _ = |$type { $($field: _),+ }: $type| ();
        $crate::layout!(@facts $name, $type, $($field),+)
    }};
    ($name:literal, $type:ident<$argument:ty> { $($field:ident),+ }) => {{
        let _ = |$type { $($field: _),+ }: $type<$argument>| ();
        $crate::layout!(@facts $name, $type<$argument>, $($field),+)
    }};
    (@facts $name:literal, $type:ty, $($field:ident),+) => {
        $crate::Layout {
            name: $name,
            facts: vec![
                ("size", size_of::<$type>()),
                ("align", align_of::<$type>()),
                $((stringify!($field), ::std::mem::offset_of!($type, $field))),+
            ],
        }
    };
}

impl Layout {
    /// Prints a line for each layout, after checking them against what a kernel measured.
    pub fn print(
        layouts: &[Self],
        kernel: Option<&[u32]>,
        out: &mut dyn Write,
    ) -> anyhow::Result<()> {
        if let Some(kernel) = kernel {
            let facts = layouts.iter().flat_map(|layout| &layout.facts);
            let rust: Vec<u32> = facts.map(|&(_, value)| value as u32).collect();
            ensure!(rust == kernel, "layouts differ: Rust has {rust:?}, a kernel has {kernel:?}");
        }
        for layout in layouts {
            write!(out, "{}:", layout.name)?;
            for (label, value) in &layout.facts {
                write!(out, " {label}={value}")?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[repr(C)]
    struct Padded {
        tag: u8,
        value: f64,
    }

    #[test]
    fn a_kernel_that_disagrees_is_an_error() {
        let layouts = [layout!("Padded", Padded { tag, value })];
        let mut text = Vec::new();
        Layout::print(&layouts, Some(&[16, 8, 0, 8]), &mut text).unwrap();
        assert_eq!(text, b"Padded: size=16 align=8 tag=0 value=8\n");
        assert!(Layout::print(&layouts, Some(&[16, 8, 0, 4]), &mut text).is_err());
    }
}
