//! Loads C++ kernels when they are first launched.

use std::collections::HashMap;
use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaFunction, CudaModule, DriverError};
use cuport_syntax::ptx::{Item, Module, Space};

/// The modules and kernels that have been loaded, by the address of their PTX.
#[derive(Default)]
pub(crate) struct Modules {
    whole: HashMap<usize, Arc<CudaModule>>,
    functions: HashMap<(usize, &'static str), CudaFunction>,
}

impl Modules {
    pub(crate) fn function(
        &mut self,
        context: &Arc<CudaContext>,
        ptx: &'static str,
        entry: &'static str,
    ) -> Result<CudaFunction, DriverError> {
        let key = ptx.as_ptr().addr();
        if let Some(known) = self.functions.get(&(key, entry)) {
            return Ok(known.clone());
        }
        let module = match (self.whole.get(&key), alone(ptx, entry)) {
            (Some(module), _) => module.clone(),
            (None, Some(part)) => context.load_module(part.into())?,
            (None, None) => {
                self.whole.entry(key).insert_entry(context.load_module(ptx.into())?).get().clone()
            }
        };
        Ok(self
            .functions
            .entry((key, entry))
            .insert_entry(module.load_function(entry)?)
            .get()
            .clone())
    }
}

/// Returns `ptx` without any kernel but `entry`, because the driver compiles all that it is given,
/// which takes seconds for a few templates. Returns `None` if the PTX has `.global` or `.const`
/// variables: the kernels may share those, so they have to stay in one module.
fn alone(ptx: &str, entry: &str) -> Option<String> {
    let mut module = Module::parse(ptx).ok()?;
    module.items.retain(|item| {
        !matches!(item, Item::Function(it) if it.signature.is_kernel && it.signature.name != entry)
    });
    module.variables().all(|it| it.space == Space::Shared).then(|| module.to_string())
}
