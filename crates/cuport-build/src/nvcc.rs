//! nvcc, driven through cc with flags that do not depend on cargo's profile.

use std::ffi::OsString;
use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};

use cuport_legacy::Tools;
use cuport_syntax::ptx::Module;
use cuport_toolkit::{Toolkit, store};

use crate::signatures::{self, Kernel};
use crate::{Error, layouts};

pub(crate) struct Nvcc {
    /// The linker's flags for the program's own libraries, and those for CUDA's.
    libraries: [Vec<OsString>; 2],
    out: PathBuf,
    host: PathBuf,
    build: cc::Build,
}

impl Nvcc {
    pub(crate) fn new(
        toolkit: &Toolkit,
        out: &Path,
        legacy: &Path,
        flags: &[String],
    ) -> Result<Self, Error> {
        let tools = Tools::new(toolkit, out)?;
        let mut build = cc::Build::new();
        // cc's `cuda(true)` selects the static runtime, so `cudart("none")` has to come after it.
        // Cargo metadata is off because it would link the runtime into the port too, and the port
        // has to start on a machine without one.
        build.cuda(true).cudart("none").cargo_metadata(false).compiler(tools.nvcc());
        build.no_default_flags(true).inherit_rustflags(false).debug(false).warnings(false);
        // What is built here runs on a GPU too, also if cargo was started by `cuport exec`.
        build.env(cuport_legacy::PROBES_VARIABLE, "0");
        let (link, compile): (Vec<&String>, _) =
            flags.iter().partition(|flag| flag.starts_with("-l") || flag.starts_with("-L"));
        build.flag("-O2").include(legacy).flags(compile);
        // The linker does not run in the crate's folder.
        let resolved =
            |flag: &String| match flag.strip_prefix("-L").and_then(|it| path::absolute(it).ok()) {
                Some(folder) => vec![
                    "-L".into(),
                    folder.clone().into(),
                    "-Wl,-rpath".into(),
                    "-Xlinker".into(),
                    folder.into(),
                ],
                None => vec![OsString::from(flag)],
            };
        let libraries = [link.into_iter().flat_map(resolved).collect(), tools.link_arguments()?];
        Ok(Self { libraries, out: out.into(), host: tools.host_compiler().into(), build })
    }

    /// Compiles `sources`, and returns the arguments that link them into a program.
    pub(crate) fn link_arguments(
        &self,
        sources: &[impl AsRef<Path>],
    ) -> Result<Vec<OsString>, Error> {
        Ok([self.objects(sources)?, self.libraries.concat()].concat())
    }

    /// What a library's caller needs besides the port. CUDA's runtime is not among that.
    pub(crate) fn beside_caller(&self) -> Result<Vec<OsString>, Error> {
        let source = self.out.join("backend.c");
        store::write(&source, include_bytes!("backend.c"))?;
        let rest = ["-Wl,--wrap=main", "-lstdc++", "-lm", "-lc"].map(OsString::from).into();
        Ok([self.objects(&[source])?, self.libraries[0].clone(), rest].concat())
    }

    pub(crate) fn objects(&self, sources: &[impl AsRef<Path>]) -> Result<Vec<OsString>, Error> {
        let (fortran, sources): (Vec<PathBuf>, _) = sources
            .iter()
            .map(|it| it.as_ref().to_owned())
            .partition(|it| cuport_legacy::is_fortran(it));
        let mut arguments =
            cuport_legacy::compile_fortran(&fortran, &self.out).map_err(Error::Fortran)?;
        // Each file is compiled separately. Given several files, cc makes relocatable device code,
        // which would need a device link step.
        for source in sources {
            let objects = self.build.clone().file(source).try_compile_intermediates()?;
            arguments.extend(objects.into_iter().map(OsString::from));
        }
        Ok(arguments)
    }

    pub(crate) fn program(&self, source: &Path, output: &Path) -> Result<(), Error> {
        let mut link = Command::new(&self.host);
        run(link.args(self.link_arguments(&[source])?).arg("-o").arg(output), source)
    }

    /// Writes the PTX of `source` to `output`, with the signatures of its kernels as comments at
    /// the top. The layouts of the kernels' parameters go into a `.layouts.rs` file beside it.
    pub(crate) fn ptx(&self, source: &Path, output: &Path) -> Result<(), Error> {
        let (bare, probe) = (output.with_extension("bare"), output.with_extension("cu"));
        let nvcc = |file: &Path| -> Result<Command, Error> {
            let mut nvcc = self.build.try_get_compiler()?.to_command();
            nvcc.arg("--ptx").arg(file).arg("-o").arg(&bare);
            Ok(nvcc)
        };
        let compile = |file: &Path| {
            run(&mut nvcc(file)?, source)?;
            fs::read_to_string(&bare).map_err(Error::at(&bare))
        };
        let whole = path::absolute(source).map_err(Error::at(source))?;
        let write_probe = |[before, after]: [&str; 2]| {
            let text = format!("{before}#include \"{}\"\n{after}", whole.display());
            store::write(&probe, text.as_bytes())
        };

        let ptx = compile(source)?;
        let module = Module::parse(&ptx)?;
        let mut kernels = Vec::from_iter(signatures::kernels(&module));
        let probes = signatures::probes(&module);
        if !probes.is_empty() {
            write_probe(["", &probes])?;
            let probed = compile(&probe)?;
            kernels.extend(
                signatures::kernels(&Module::parse(&probed)?)
                    .filter(|it| !it.entry.starts_with("_Z")),
            );
        }
        let layouts = layouts::table(source, &kernels, |around| {
            write_probe(around).ok()?;
            // `-G` defines `__CUDACC_DEBUG__`, which is removed so that the source compiles as it
            // does without `-G`. nvcc's messages are dropped, since the first compilation has shown
            // them.
            let ran = nvcc(&probe).ok()?.args(["-G", "-U__CUDACC_DEBUG__"]).output().ok()?;
            ran.status.success().then(|| fs::read_to_string(&bare).ok())?
        });
        store::write(&output.with_extension("layouts.rs"), layouts.as_bytes())?;
        let table: String = kernels.iter().map(Kernel::line).collect();
        Ok(store::write(output, (table + &ptx).as_bytes())?)
    }
}

fn run(command: &mut Command, source: &Path) -> Result<(), Error> {
    // A build script's stdout belongs to cargo.
    let status = command.stdout(Stdio::from(std::io::stderr())).status();
    match status.map_err(Error::at(command.get_program().as_ref()))?.success() {
        true => Ok(()),
        false => Err(Error::Compile(source.to_owned())),
    }
}
