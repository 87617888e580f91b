//! The program's device code, which is parsed when it is first needed.
//!
//! For each `__device__` or `__constant__` variable, nvcc emits a host variable that this crate calls
//! its *stand-in*. The stand-in's address names the variable in calls such as `cudaMemcpyToSymbol`, but
//! its bytes have nothing to do with those on the device.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use cuport_finding::Origin;
use cuport_ptx::{Bytes, Decoding, Kernel, LoadError, Memory, Module, Source};

use super::findings::unsupported;
use super::{Device, signal};
use crate::attributes::SHARED;
use crate::error::{Error, Result};
use crate::fatbin;
use crate::process::{Mapping, Pointer};

/// The handles of functions that the driver API looks up start here. The runtime API uses the
/// addresses of their stubs.
const LOOKED_UP: u64 = 1 << 60;

#[derive(Default)]
pub(crate) struct Modules {
    /// A module's handle is its index plus one.
    images: Vec<Image>,
    /// The module and the name of a function, by its handle.
    functions: HashMap<u64, (u64, String)>,
    decoded: HashMap<u64, Function>,
    /// The module and the name of a variable, by the address of its stand-in on the host.
    variables: HashMap<u64, (u64, String)>,
}

#[derive(Default)]
struct Image {
    /// The fatbin that the runtime API registered, from which the module is loaded again after a reset.
    embedded: Option<Pointer>,
    module: Option<Module>,
    /// Where the host expects the address of each managed variable.
    managed: Vec<(Pointer<u64>, String)>,
}

pub(crate) struct Function {
    pub(crate) name: String,
    /// How many earlier modules have a function of this name, as they can for a `static` one.
    pub(crate) occurrence: usize,
    pub(crate) kernel: Kernel,
    /// The dynamic shared memory that a launch may ask for.
    pub(crate) dynamic_limit: u64,
    /// A thread's registers, once ptxas has been asked for them.
    pub(crate) registers: Option<u64>,
    pub(crate) prepared: StagedLaunch,
}

/// What `cuParamSetv` and its like have set for the next launch.
#[derive(Clone, Default)]
pub(crate) struct StagedLaunch {
    pub(crate) arguments: Vec<u8>,
    /// The size of each argument, by its offset.
    pub(crate) sizes: BTreeMap<usize, usize>,
    pub(crate) block: [u32; 3],
    pub(crate) shared: u64,
}

fn load(texts: std::result::Result<Vec<String>, String>, memory: &mut Memory) -> Result<Module> {
    signal::install();
    let pages = |address: u64, size: u64| {
        Mapping::new(Some(address), size).map(|pages| Box::new(pages) as Bytes)
    };
    match Module::load(texts.unwrap_or_else(|what| unsupported(&what)), memory, pages) {
        Ok(module) => Ok(module),
        Err(LoadError::OutOfMemory(_)) => Err(Error::OutOfMemory),
        Err(LoadError::Syntax(error)) => unsupported(&format!("this PTX ({error})")),
    }
}

pub(crate) static DECODING: LazyLock<Decoding> = LazyLock::new(|| Decoding {
    source: |file| match Origin::of(file) {
        Origin::Own => Source::Own,
        Origin::Library => Source::Library,
        Origin::Support => Source::Wrapper,
    },
    jitter: *crate::device::variation::JITTER,
    has_probes: crate::device::replay::is_wanted(),
});

impl Modules {
    pub(crate) fn register(&mut self, embedded: Pointer) -> u64 {
        self.add(Image { embedded: Some(embedded), ..Image::default() })
    }

    fn add(&mut self, image: Image) -> u64 {
        self.images.push(image);
        self.images.len() as u64
    }

    pub(crate) fn register_function(&mut self, handle: u64, module: u64, name: String) {
        self.decoded.remove(&handle);
        self.functions.insert(handle, (module, name));
    }

    pub(crate) fn register_variable(&mut self, stand_in: u64, module: u64, name: String) {
        self.variables.insert(stand_in, (module, name));
    }

    pub(crate) fn register_managed(&mut self, slot: Pointer<u64>, module: u64, name: String) {
        if let Ok(image) = self.image(module) {
            image.managed.push((slot, name));
        }
    }

    /// The name of the variable whose stand-in is at `address`.
    pub(crate) fn stand_in(&self, address: u64) -> Option<&str> {
        self.variables.get(&address).map(|(_, name)| name.as_str())
    }

    pub(crate) fn uses_runtime(&self) -> bool {
        self.images.iter().any(|image| image.embedded.is_some())
    }

    /// Drops the loaded modules and the decoded functions, since a reset has freed their memory.
    pub(crate) fn forget(&mut self) {
        self.images.iter_mut().for_each(|image| image.module = None);
        self.decoded.clear();
    }

    fn image(&mut self, handle: u64) -> Result<&mut Image> {
        self.images.get_mut(handle.wrapping_sub(1) as usize).ok_or(Error::InvalidHandle)
    }

    pub(crate) fn module(&mut self, handle: u64, memory: &mut Memory) -> Result<&Module> {
        let image =
            self.images.get_mut(handle.wrapping_sub(1) as usize).ok_or(Error::InvalidHandle)?;
        if let (None, Some(embedded)) = (&image.module, image.embedded) {
            let module = image.module.insert(load(fatbin::in_memory(embedded), memory)?);
            for (slot, name) in &image.managed {
                let (address, _) = module.variable(name).ok_or(Error::InvalidSymbol)?;
                slot.write(address);
                self.variables.insert(address, (handle, name.clone()));
            }
        }
        image.module.as_ref().ok_or(Error::InvalidHandle)
    }

    /// The function with this handle, which is decoded at its first use.
    pub(crate) fn function(&mut self, handle: u64, memory: &mut Memory) -> Result<&mut Function> {
        if !self.decoded.contains_key(&handle) {
            let (module, name) =
                self.functions.get(&handle).cloned().ok_or(Error::InvalidHandle)?;
            let kernel = self.module(module, memory)?.kernel(&name, *DECODING);
            let kernel = kernel.unwrap_or_else(|| unsupported(fatbin::NO_PTX));
            let dynamic_limit = SHARED.saturating_sub(kernel.shared_size);
            let occurrence =
                self.functions.values().filter(|it| it.0 < module && it.1 == name).count();
            let prepared = StagedLaunch::default();
            let function =
                Function { name, occurrence, kernel, dynamic_limit, registers: None, prepared };
            self.decoded.insert(handle, function);
        }
        self.decoded.get_mut(&handle).ok_or(Error::InvalidHandle)
    }

    /// A function that [`function`](Self::function) has decoded.
    pub(crate) fn decoded(&self, handle: u64) -> Result<&Function> {
        self.decoded.get(&handle).ok_or(Error::InvalidHandle)
    }

    /// The module that contains a function which has been decoded.
    pub(crate) fn around(&self, handle: u64) -> Result<&Module> {
        let image = self
            .functions
            .get(&handle)
            .and_then(|(module, _)| self.images.get(*module as usize - 1));
        image.and_then(|image| image.module.as_ref()).ok_or(Error::InvalidHandle)
    }

    /// Returns the new module's handle.
    pub(crate) fn load(
        &mut self,
        texts: std::result::Result<Vec<String>, String>,
        memory: &mut Memory,
    ) -> Result<u64> {
        Ok(self.add(Image { module: Some(load(texts, memory)?), ..Image::default() }))
    }

    /// Returns the function's handle.
    pub(crate) fn look_up(
        &mut self,
        module: u64,
        name: String,
        memory: &mut Memory,
    ) -> Result<u64> {
        let index = self.module(module, memory)?.kernel_index(&name).ok_or(Error::NotFound)?;
        let handle = LOOKED_UP | module << 24 | index as u64;
        self.functions.insert(handle, (module, name));
        Ok(handle)
    }
}

impl Device {
    pub(crate) fn unload(&mut self, handle: u64) -> Result {
        let module = self.modules.image(handle)?.module.take().ok_or(Error::InvalidHandle)?;
        let Modules { functions, decoded, .. } = &mut self.modules;
        for (function, _) in functions.extract_if(|_, (module, _)| *module == handle) {
            decoded.remove(&function);
        }
        let site = self.here();
        module.unload(&mut self.memory, site);
        Ok(())
    }

    /// The address and the size of the variable that the host knows by `stand_in`.
    pub(crate) fn symbol(&mut self, stand_in: u64) -> Result<(u64, u64)> {
        let Some((module, name)) = self.modules.variables.get(&stand_in).cloned() else {
            self.report_invalid_symbol(stand_in);
            return Err(Error::InvalidSymbol);
        };
        self.modules.module(module, &mut self.memory)?.variable(&name).ok_or(Error::InvalidSymbol)
    }
}
