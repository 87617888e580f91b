//! Runs OpenCL kernels on PoCL, which is looked for when the benchmark runs.
#![allow(unsafe_code)] // Calls OpenCL.

use std::ffi::{CString, c_char, c_void};
use std::ptr::{null, null_mut};

use anyhow::{Context, ensure};
use cuport_device::cudarc::driver::LaunchConfig;
use libloading::Library;

type Handle = *mut c_void;

const PLATFORM_NAME: u32 = 0x902;
const CPU: u64 = 2;
const COPY_HOST_MEMORY: u64 = 1 << 5;
const NONE: *const c_void = null();

/// Calls a function of the library whose parameters have these types. The callers' arguments are as OpenCL 1.2 asks.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr => $type:ty),*) -> $result:ty) => {
        // SAFETY: see above.
        unsafe { $library.get::<unsafe extern "C" fn($($type),*) -> $result>(stringify!($name).as_bytes())?($($argument),*) }
    };
    ($library:expr, $name:ident($($argument:expr => $type:ty),*)) => {
        let status = call!($library, $name($($argument => $type),*) -> i32);
        ensure!(status == 0, "{} has returned {status}", stringify!($name));
    };
}

/// A program that has been built for the CPU. Nothing is released before the process ends.
#[derive(Clone, Copy)]
pub(crate) struct Pocl {
    library: &'static Library,
    context: Handle,
    queue: Handle,
    program: Handle,
}

/// A kernel whose three arguments are set.
pub(crate) struct Kernel<'a> {
    pocl: &'a Pocl,
    kernel: Handle,
    out: (Handle, usize),
}

impl Pocl {
    pub(crate) fn open(source: &str) -> anyhow::Result<Self> {
        // SAFETY: this is OpenCL's loader.
        let library = &*Box::leak(Box::new(unsafe { Library::new("libOpenCL.so.1") }?));
        let (mut platforms, mut count, mut device): ([Handle; 16], u32, Handle) =
            ([null_mut(); _], 0, null_mut());
        call!(library, clGetPlatformIDs(16 => u32, platforms.as_mut_ptr() => *mut Handle, &mut count => *mut u32));
        let mut found = None;
        for &platform in platforms.iter().take(count as usize) {
            let mut name = [0_u8; 256];
            call!(library, clGetPlatformInfo(platform => Handle, PLATFORM_NAME => u32, 256 => usize, name.as_mut_ptr() => *mut u8, NONE => *const c_void));
            found = found.or(name.starts_with(b"Portable Computing Language").then_some(platform));
        }
        let (platform, source) =
            (found.context("OpenCL has other platforms only")?, CString::new(source)?);
        call!(library, clGetDeviceIDs(platform => Handle, CPU => u64, 1 => u32, &mut device => *mut Handle, NONE => *const c_void));
        let context = call!(library, clCreateContext(NONE => *const c_void, 1 => u32, &device => *const Handle, NONE => *const c_void, NONE => *const c_void, NONE => *const c_void) -> Handle);
        let queue = call!(library, clCreateCommandQueue(context => Handle, device => Handle, 0 => u64, NONE => *const c_void) -> Handle);
        let program = call!(library, clCreateProgramWithSource(context => Handle, 1 => u32, &source.as_ptr() => *const *const c_char, NONE => *const c_void, NONE => *const c_void) -> Handle);
        call!(library, clBuildProgram(program => Handle, 0 => u32, NONE => *const c_void, NONE => *const c_void, NONE => *const c_void, NONE => *const c_void));
        Ok(Self { library, context, queue, program })
    }

    /// The kernel must stay within the three arrays.
    pub(crate) fn kernel(&self, name: &str, arrays: [&[f32]; 3]) -> anyhow::Result<Kernel<'_>> {
        let (name, mut buffer) = (CString::new(name)?, null_mut());
        let kernel = call!(self.library, clCreateKernel(self.program => Handle, name.as_ptr() => *const c_char, NONE => *const c_void) -> Handle);
        for (array, index) in arrays.into_iter().zip(0..) {
            buffer = call!(self.library, clCreateBuffer(self.context => Handle, COPY_HOST_MEMORY => u64, size_of_val(array) => usize, array.as_ptr() => *const f32, NONE => *const c_void) -> Handle);
            call!(self.library, clSetKernelArg(kernel => Handle, index => u32, size_of::<Handle>() => usize, &buffer => *const Handle));
        }
        Ok(Kernel { pocl: self, kernel, out: (buffer, arrays[2].len()) })
    }
}

impl Kernel<'_> {
    pub(crate) fn run(&self, grid: LaunchConfig) -> anyhow::Result<()> {
        let [blocks, local] =
            [grid.grid_dim, grid.block_dim].map(|(x, y, z)| [x, y, z].map(|it| it as usize));
        let (Pocl { library, queue, .. }, global) =
            (*self.pocl, [0, 1, 2].map(|axis| blocks[axis] * local[axis]));
        call!(library, clEnqueueNDRangeKernel(queue => Handle, self.kernel => Handle, 3 => u32, NONE => *const c_void, &global => &[usize; 3], &local => &[usize; 3], 0 => u32, NONE => *const c_void, NONE => *const c_void));
        call!(library, clFinish(queue => Handle));
        Ok(())
    }

    /// The contents of the third array.
    pub(crate) fn results(&self) -> anyhow::Result<Vec<f32>> {
        let mut out = vec![0.0_f32; self.out.1];
        call!(self.pocl.library, clEnqueueReadBuffer(self.pocl.queue => Handle, self.out.0 => Handle, 1 => u32, 0 => usize, 4 * out.len() => usize, out.as_mut_ptr() => *mut f32, 0 => u32, NONE => *const c_void, NONE => *const c_void));
        Ok(out)
    }
}
