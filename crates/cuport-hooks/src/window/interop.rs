//! The runtime's calls that share OpenGL's buffers and textures, old and new.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::foreign;
use super::resource::{INVALID_HANDLE, INVALID_VALUE, Resource, Result};

/// The old `cudaGL*` calls identify a buffer by its 32-bit OpenGL name, which serves as its handle
/// here. The handles of the `cudaGraphics*` calls start above that range.
const FIRST_HANDLE: u64 = 1 << 32;
/// `GL_TEXTURE_2D` and `GL_TEXTURE_RECTANGLE`.
const FLAT: [u32; 2] = [0x0de1, 0x84f5];

struct Registered {
    resources: BTreeMap<u64, Resource>,
    handles: u64,
}

static REGISTERED: Mutex<Registered> =
    Mutex::new(Registered { resources: BTreeMap::new(), handles: 0 });

impl Registered {
    fn get(&mut self, handle: impl Into<u64>) -> Result<&mut Resource> {
        self.resources.get_mut(&handle.into()).ok_or(INVALID_HANDLE)
    }

    fn add(&mut self, out: Option<&mut u64>, resource: Resource) -> Result {
        self.handles += 1;
        put(out, FIRST_HANDLE + self.handles)?;
        self.resources.insert(FIRST_HANDLE + self.handles, resource);
        Ok(())
    }

    fn remove(&mut self, handle: impl Into<u64>) -> Result {
        self.resources.remove(&handle.into()).ok_or(INVALID_HANDLE)?.release()
    }

    /// Registers a buffer for the old calls. It replaces an earlier registration, since programs
    /// register a buffer again after resizing it.
    fn add_buffer(&mut self, buffer: u32) -> Result {
        let old = self.resources.insert(buffer.into(), Resource::new(buffer, false, 0)?);
        old.map_or(Ok(()), |mut old| old.release())
    }

    fn map_buffer(&mut self, out: Option<&mut u64>, buffer: u32) -> Result {
        let resource = self.get(buffer)?;
        resource.map().and_then(|()| put(out, resource.pointer()?[0]))
    }

    fn each(
        &mut self,
        count: i32,
        handles: *const u64,
        work: impl Fn(&mut Resource) -> Result,
    ) -> Result {
        let count =
            usize::try_from(count).ok().filter(|_| !handles.is_null()).ok_or(INVALID_VALUE)?;
        // SAFETY: the program passes as many handles as it says.
        let handles = unsafe { std::slice::from_raw_parts(handles, count) };
        handles.iter().try_for_each(|&handle| work(self.get(handle)?))
    }
}

fn put(out: Option<&mut u64>, value: u64) -> Result {
    out.map(|out| *out = value).ok_or(INVALID_VALUE)
}

macro_rules! export {
    ($($name:ident($($parameters:tt)*) => $body:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($parameters)*) -> i32 {
            let body: &mut dyn FnMut(&mut Registered) -> Result = &mut $body;
            body(&mut REGISTERED.lock().unwrap_or_else(PoisonError::into_inner)).err().unwrap_or(0)
        }
    )*};
}

export! {
    cudaGLRegisterBufferObject(buffer: u32) => |all| all.add_buffer(buffer);
    cudaGLUnregisterBufferObject(buffer: u32) => |all| all.remove(buffer);
    cudaGLSetBufferObjectMapFlags(buffer: u32, flags: u32) => |all| all.get(buffer).map(|found| found.flags = flags);
    cudaGLMapBufferObject(mut out: Option<&mut u64>, buffer: u32) => |all| all.map_buffer(out.take(), buffer);
    cudaGLMapBufferObjectAsync(mut out: Option<&mut u64>, buffer: u32) => |all| all.map_buffer(out.take(), buffer);
    cudaGLUnmapBufferObject(buffer: u32) => |all| all.get(buffer)?.unmap(0);
    cudaGLUnmapBufferObjectAsync(buffer: u32, stream: u64) => |all| all.get(buffer)?.unmap(stream);

    cudaGraphicsGLRegisterBuffer(mut out: Option<&mut u64>, buffer: u32, flags: u32) => |all| all.add(out.take(), Resource::new(buffer, false, flags)?);
    cudaGraphicsGLRegisterImage(mut out: Option<&mut u64>, texture: u32, target: u32, flags: u32) => |all| match FLAT.contains(&target) {
        true => all.add(out.take(), Resource::new(texture, true, flags)?),
        false => foreign::give_up("`cudaGraphicsGLRegisterImage` of anything but a 2D or rectangle texture"),
    };
    cudaGraphicsUnregisterResource(handle: u64) => |all| all.remove(handle);
    cudaGraphicsResourceSetMapFlags(handle: u64, flags: u32) => |all| all.get(handle).map(|found| found.flags = flags);
    cudaGraphicsMapResources(count: i32, handles: *const u64) => |all| all.each(count, handles, Resource::map);
    cudaGraphicsUnmapResources(count: i32, handles: *const u64, stream: u64) => |all| all.each(count, handles, |found| found.unmap(stream));
    cudaGraphicsResourceGetMappedPointer(mut out: Option<&mut u64>, mut size: Option<&mut u64>, handle: u64) => |all| {
        let [address, length] = all.get(handle)?.pointer()?;
        size.take().into_iter().for_each(|size| *size = length);
        put(out.take(), address)
    };
    cudaGraphicsSubResourceGetMappedArray(mut out: Option<&mut u64>, handle: u64, layer: u32, level: u32) => |all| match (layer, level) {
        (0, 0) => put(out.take(), all.get(handle)?.array()?),
        _ => foreign::give_up("`cudaGraphicsSubResourceGetMappedArray` of a layer or a level above 0"),
    };
}
