//! The functions of CUDA, OpenGL and GLUT that this library calls, looked up when they are first needed.

use std::ffi::{CStr, c_void};

use cuport_finding::UNSUPPORTED;

use crate::forward::{self, call_next, loader, next};

pub(crate) fn give_up(what: &str) -> ! {
    forward::exit(
        UNSUPPORTED,
        &format!("{what} is not supported where OpenGL's data has to be copied"),
    )
}

/// Looks up the function that the program itself would call, which may be the recorder's or the
/// emulator's.
fn first(name: &CStr) -> *mut c_void {
    loader()(0, name.as_ptr()) as *mut c_void
}

fn graphics(name: &CStr) -> *mut c_void {
    procedure(name.as_ptr())
}

/// Declares each function, which `$find` looks up by its C name.
macro_rules! foreign {
    ($($find:ident $symbol:literal $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        #[allow(clippy::too_many_arguments, unused_parens)] // They are those of the C function.
        pub(crate) fn $name($($parameter: $type),*) $(-> $result)? {
            call_next!($find[$symbol]($($parameter: $type),*) -> ($($result)?))
        }
    )*};
}

foreign! {
    first "cudaMalloc" allocate(out: &mut u64, size: u64) -> i32;
    first "cudaFree" free(address: u64) -> i32;
    first "cudaMemcpy" copy(to: u64, from: u64, size: u64, direction: u32) -> i32;
    first "cudaMallocArray" allocate_array(out: &mut u64, format: &[i32; 5], width: u64, height: u64, flags: u32) -> i32;
    first "cudaFreeArray" free_array(array: u64) -> i32;
    first "cudaMemcpy2DToArray" copy_to_array(array: u64, x: u64, y: u64, from: *const u8, pitch: u64, width: u64, height: u64, direction: u32) -> i32;
    first "cudaMemcpy2DFromArray" copy_from_array(to: *mut u8, pitch: u64, array: u64, x: u64, y: u64, width: u64, height: u64, direction: u32) -> i32;
    first "cudaStreamSynchronize" wait(stream: u64) -> i32;

    next "glXGetProcAddressARB" procedure(name: *const libc::c_char) -> *mut c_void;
    next "glXSwapBuffers" swap(display: *mut c_void, drawable: u64);
    next "glXQueryDrawable" query_drawable(display: *mut c_void, drawable: u64, which: i32, out: &mut u32);
    next "glXGetCurrentDisplay" current_display() -> *mut c_void;
    next "glXGetCurrentDrawable" current_drawable() -> u64;
    next "glutDisplayFunc" set_display(callback: Option<extern "C" fn()>);
    next "glutGet" glut_get(which: u32) -> i32;
    next "glutGetWindow" current_window() -> i32;
    next "glutPostRedisplay" redisplay();

    graphics "glIsBuffer" is_buffer(name: u32) -> u8;
    graphics "glIsTexture" is_texture(name: u32) -> u8;
    graphics "glGetNamedBufferParameteri64v" buffer_parameter(buffer: u32, which: u32, out: &mut u64);
    graphics "glGetNamedBufferSubData" read_buffer(buffer: u32, offset: u64, size: u64, to: *mut u8);
    graphics "glNamedBufferSubData" write_buffer(buffer: u32, offset: u64, size: u64, from: *const u8);
    graphics "glGetTextureLevelParameteriv" texture_parameter(texture: u32, level: i32, which: u32, out: &mut i32);
    graphics "glGetTextureImage" read_texture(texture: u32, level: i32, format: u32, kind: u32, size: i32, to: *mut u8);
    graphics "glTextureSubImage2D" write_texture(texture: u32, level: i32, x: i32, y: i32, width: i32, height: i32, format: u32, kind: u32, from: *const u8);
    graphics "glPushClientAttrib" save_client_state(parts: u32);
    graphics "glPopClientAttrib" restore_client_state();
    graphics "glPixelStorei" set_storage(which: u32, value: i32);
    graphics "glBindBuffer" bind_buffer(target: u32, buffer: u32);
    graphics "glBindFramebuffer" bind_framebuffer(target: u32, framebuffer: u32);
    graphics "glReadBuffer" choose_read_buffer(which: u32);
    graphics "glReadPixels" read_pixels(x: i32, y: i32, width: u32, height: u32, format: u32, kind: u32, to: *mut u8);
}

/// Does `work` with pixels packed tightly in client memory, whatever the program has set.
pub(crate) fn with_plain_pixels(work: impl FnOnce()) {
    const PIXEL_STORE: u32 = 1;
    const PIXEL_BUFFERS: [u32; 2] = [0x88eb, 0x88ec];
    const ALIGNMENTS: [u32; 2] = [0x0d05, 0x0cf5];
    /// The length of a row, and the rows and the pixels to skip, for packing and for unpacking.
    const OFFSETS: [u32; 6] = [0x0d02, 0x0d03, 0x0d04, 0x0cf2, 0x0cf3, 0x0cf4];
    save_client_state(PIXEL_STORE);
    PIXEL_BUFFERS.into_iter().for_each(|target| bind_buffer(target, 0));
    ALIGNMENTS.into_iter().for_each(|which| set_storage(which, 1));
    OFFSETS.into_iter().for_each(|which| set_storage(which, 0));
    work();
    restore_client_state();
}
