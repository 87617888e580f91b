//! nvcc, driven through cc with flags that do not depend on cargo's profile.

use std::ffi::OsString;
use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};

use cuport_legacy::Tools;
use cuport_toolkit::{Toolkit, host_compiler, store};

use crate::{Error, signatures};

pub(crate) struct Nvcc {
    libraries: Vec<OsString>,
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
        let (host, tools) = (host_compiler()?, Tools::new(toolkit, out)?);
        let mut build = cc::Build::new();
        // `cuda` selects the static runtime, so `cudart` has to follow it. Cargo's metadata would
        // link the runtime into the port too, which has to start where there is none.
        build.cuda(true).cudart("none").cargo_metadata(false).compiler(tools.nvcc());
        build.no_default_flags(true).inherit_rustflags(false).debug(false).warnings(false);
        let (link, compile): (Vec<&String>, _) =
            flags.iter().partition(|flag| flag.starts_with("-l") || flag.starts_with("-L"));
        build.flag("-O2").include(legacy).flags(compile);
        let libraries =
            link.into_iter().map(OsString::from).chain(tools.link_arguments()).collect();
        Ok(Self { libraries, host, build })
    }

    /// Compiles `sources`, and returns the arguments that link them into a program.
    pub(crate) fn link_arguments(
        &self,
        sources: &[impl AsRef<Path>],
    ) -> Result<Vec<OsString>, Error> {
        let mut arguments = Vec::new();
        // One by one: given several, cc makes device code that has to be linked.
        for source in sources {
            arguments.extend(
                self.build
                    .clone()
                    .file(source)
                    .try_compile_intermediates()?
                    .into_iter()
                    .map(OsString::from),
            );
        }
        Ok([arguments, self.libraries.clone()].concat())
    }

    pub(crate) fn program(&self, source: &Path, output: &Path) -> Result<(), Error> {
        let mut link = Command::new(&self.host);
        run(link.args(self.link_arguments(&[source])?).arg("-o").arg(output), source)
    }

    /// Writes the PTX of `source`, with the signatures of its kernels in front.
    pub(crate) fn ptx(&self, source: &Path, output: &Path) -> Result<(), Error> {
        let compile = |file: &Path| {
            let (mut nvcc, bare) =
                (self.build.try_get_compiler()?.to_command(), output.with_extension("bare"));
            run(nvcc.arg("--ptx").arg(file).arg("-o").arg(&bare), source)?;
            fs::read_to_string(&bare).map_err(Error::at(&bare))
        };
        let ptx = compile(source)?;
        let (mut table, probes) = (signatures::table(&ptx), signatures::probes(&ptx));
        if !probes.is_empty() {
            let (probe, source) =
                (output.with_extension("cu"), path::absolute(source).map_err(Error::at(source))?);
            store::write(
                &probe,
                format!("#include \"{}\"\n{probes}", source.display()).as_bytes(),
            )?;
            table += &signatures::table(&compile(&probe)?);
        }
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
