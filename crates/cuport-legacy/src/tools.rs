//! A folder that looks like an old toolkit and an old SDK, in front of today's toolkit.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use cuport_toolkit::{Error, Install, Library, Toolkit, headers, prepend, program, store};
use include_dir::{Dir, File, include_dir};

use crate::compiler::mends;
use crate::{MARK, SAID_VARIABLE, lenient, libraries, probes};

const FILES: [(&str, &str); 4] = [
    ("scons/site_init.py", include_str!("../make/scons.py")),
    ("sdk/C/common/common.mk", include_str!("../make/common.mk")),
    ("sdk/C/src/group/group/sample/cuport.mk", include_str!("../make/cuport.mk")),
    ("bin/cuport-shell", include_str!("../make/shell")),
];
/// The source of this crate, which is hashed into the name of the tools folder. Builds are cached
/// under that name, so it has to change whenever the stand-ins' behaviour does.
static CODE: [Dir<'_>; 4] = [
    include_dir!("$CARGO_MANIFEST_DIR/src/probes"),
    include_dir!("$CARGO_MANIFEST_DIR/src"),
    include_dir!("$CARGO_MANIFEST_DIR/helpers"),
    include_dir!("$CARGO_MANIFEST_DIR/names"),
];
/// The environment variables that name a program through which CMake starts its compilers and
/// linkers.
const LAUNCHERS: [&str; 4] = [
    "CMAKE_C_COMPILER_LAUNCHER",
    "CMAKE_CXX_COMPILER_LAUNCHER",
    "CMAKE_C_LINKER_LAUNCHER",
    "CMAKE_CXX_LINKER_LAUNCHER",
];
const TOOLKIT_VARIABLES: [&str; 4] =
    ["CUDA_INSTALL_PATH", "CUDA_DIR", "CUDA_PATH", "CUDA_BIN_PATH"];
const SDK_VARIABLES: [&str; 5] = [
    "NVSDKCOMPUTE_ROOT",
    "NVSDKCUDA_ROOT",
    "NVIDIA_COMPUTE_SDK_LOCATION",
    "CUDA_SDK_PATH",
    "CUDA_SDK",
];

/// The folder of stand-ins for one toolkit: scripts in place of nvcc and the host compilers, and
/// the headers, libraries and Makefiles of the old SDK.
#[derive(Debug, Clone)]
pub struct Tools {
    folder: PathBuf,
    toolkit: Toolkit,
    host: PathBuf,
}

fn quoted(path: &Path) -> String {
    format!("'{}'", path.to_string_lossy().replace('\'', r"'\''"))
}

impl Tools {
    /// Makes the folder of stand-ins below `parent`, unless it is there already.
    pub fn new(toolkit: &Toolkit, parent: &Path) -> Result<Self, Error> {
        let host = toolkit.host_compiler(mends::permission())?;
        let include = headers::unpack(parent)?;
        let replaces_gcc =
            program("g++").is_none_or(|own| own != host && toolkit.takes(&own).is_err());
        let own = env::current_exe().map_err(Error::writing(parent))?;
        let mut hasher = DefaultHasher::new();
        let code = Vec::from_iter(CODE.iter().flat_map(Dir::files).map(File::contents));
        (
            code,
            FILES,
            toolkit.nvcc(),
            &host,
            replaces_gcc,
            &include,
            &own,
            ["gfortran", "scons"].map(program),
        )
            .hash(&mut hasher);
        let name = format!("cuport-tools-{:016x}", hasher.finish());
        let tools = Self { folder: parent.join(&name), toolkit: toolkit.clone(), host };
        store::folder(parent, &name, |scratch| {
            let filled = tools.fill(scratch, &own, &include);
            let linked =
                || if replaces_gcc { lenient::replace_gcc(scratch, &tools.host) } else { Ok(()) };
            filled.and_then(|()| linked()).map_err(Error::writing(scratch))
        })?;
        // A library's binaries are installed only on a machine with a GPU. The machine may have got
        // its GPU since the library's headers were installed, so check again.
        for library in Library::ALL {
            if library.include()?.is_dir() && matches!(mends::permission(), Install::Announced(_)) {
                library.obtain(Install::ALOUD)?;
            }
        }
        Ok(tools)
    }

    fn fill(&self, scratch: &Path, own: &Path, include: &Path) -> io::Result<()> {
        let write = |name: &str, text: &str| {
            let path = scratch.join(name);
            fs::create_dir_all(path.with_file_name(""))?;
            fs::write(&path, text)
                .and_then(|()| fs::set_permissions(&path, Permissions::from_mode(0o755)))
        };
        // `call` is the start of a script's command. The script adds the compiler to run and its
        // arguments.
        let call =
            |role: &str| format!("exec {} {MARK} {role} {}", quoted(own), quoted(&self.folder));
        let nvcc = quoted(self.toolkit.nvcc());
        write("bin/nvcc", &format!("#!/bin/sh\n{} {nvcc} \"$@\"\n", call("nvcc")))?;
        write("bin/cuport-lenient", &format!("#!/bin/sh\n{} \"$@\"\n", call("lenient")))?;
        write("steps/cuport-step", &format!("#!/bin/sh\n{} \"$@\"\n", call("step")))?;
        // `cc` and `c++` are left alone, since cargo builds with those.
        for name in ["gcc", "g++"].into_iter().chain(program("gfortran").map(|_| "gfortran")) {
            write(
                &format!("bin/{name}"),
                &format!("#!/bin/sh\n{} {name} \"$@\"\n", call("lenient")),
            )?;
        }
        if let Some(scons) = program("scons") {
            let site = quoted(&self.folder.join("scons"));
            write(
                "bin/scons",
                &format!("#!/bin/sh\nexec {} --site-dir={site} \"$@\"\n", quoted(&scons)),
            )?;
        }
        let (stand_in, host) = (call("host"), quoted(&self.host));
        let cases = format!(
            "case \" $* \" in *' -E '* | *'.cudafe1.cpp '*) {stand_in} {host} \"$@\" ;; esac"
        );
        write("host/g++", &format!("#!/bin/sh\n{cases}\nexec {host} \"$@\"\n"))?;
        FILES.iter().try_for_each(|(name, text)| write(name, text))?;
        let templates = Some(self.toolkit.include().join("cccl")).filter(|it| it.is_dir());
        let templates = templates.unwrap_or(self.toolkit.include().into());
        fs::create_dir(scratch.join("only-cub"))?;
        let links = [
            (&*templates.join("cub"), "only-cub/cub"),
            (&templates.join("thrust"), "thrust"),
            (include, "include"),
            (self.toolkit.include(), "toolkit-include"),
            (&self.toolkit.nvcc().with_file_name("../nvvm"), "nvvm"),
            (Path::new("lib"), "lib64"),
            (Path::new("C/common"), "sdk/common"),
            (Path::new("../../../include"), "sdk/C/common/inc"),
            (Path::new("../../lib"), "sdk/C/lib"),
            (Path::new("../lib"), "sdk/lib"),
        ];
        links.into_iter().try_for_each(|(target, name)| symlink(target, scratch.join(name)))?;
        libraries::make(scratch, &self.host, &self.toolkit)
    }

    /// The `nvcc` that takes old programs.
    pub fn nvcc(&self) -> PathBuf {
        self.folder.join("bin/nvcc")
    }

    /// The C++ compiler that nvcc hands host code to.
    pub fn host_compiler(&self) -> &Path {
        &self.host
    }

    /// The flags with which another parser, such as libclang, finds the same headers as a build
    /// did. `inputs` are the files that the build read, which show the mends that it needed.
    pub fn header_flags(&self, inputs: &[PathBuf]) -> io::Result<Vec<OsString>> {
        let generated = self.folder.join("generated");
        let redirections = inputs
            .iter()
            .filter_map(|file| file.ancestors().find(|above| above.parent() == Some(&generated)));
        let folders = libraries::header_folders(&self.folder)?
            .into_iter()
            .chain(redirections.map(Path::to_owned));
        let brought = inputs.iter().filter(|file| {
            file.ends_with("cuport/microsoft.h") || file.ends_with("cuport/implied.h")
        });
        let builtin = Command::new(&self.host).arg("-print-file-name=include").output()?;
        // The libclang wheel lacks the compiler's built-in headers, such as `stddef.h`, so the host
        // compiler's are used.
        let builtin = PathBuf::from(String::from_utf8_lossy(&builtin.stdout).trim_end());
        let options = (folders.map(|folder| ("-I", folder)))
            .chain([("-isystem", self.toolkit.include().join("cccl")), ("-idirafter", builtin)])
            .chain(brought.map(|file| ("-include", file.clone())));
        Ok(options.flat_map(|(name, path)| [name.into(), path.into()]).collect())
    }

    /// The host compiler's last arguments when it links an old program.
    pub fn link_arguments(&self) -> Result<Vec<OsString>, Error> {
        let mut arguments: Vec<OsString> = vec!["-L".into(), self.libraries().into()];
        arguments
            .extend(["-Wl,--wrap=system"].into_iter().chain(libraries::ALWAYS).map(OsString::from));
        arguments.extend(libraries::implied(&self.host).into_iter().map(OsString::from));
        arguments.extend(self.toolkit.link_arguments());
        for library in Library::ALL {
            arguments.extend(["-Wl,-rpath".into(), "-Xlinker".into(), library.lib()?.into()]);
        }
        Ok(arguments)
    }

    /// The folder with the runtime, the driver and the SDK's libraries.
    fn libraries(&self) -> PathBuf {
        self.folder.join("lib")
    }

    /// Makes the stand-ins that `command` starts print each remark only once. They keep track in
    /// the folder `said`, which has to be empty at first.
    pub fn share_remarks(command: &mut Command, said: &Path) {
        command.env(SAID_VARIABLE, said);
    }

    /// Makes the stand-ins that `command` starts put in the probes with which the emulator finds more.
    pub fn add_probes(command: &mut Command) {
        command.env(probes::VARIABLE, "1");
    }

    /// Makes the compilers that `make` calls compile nothing, and only log each call to `file`. An
    /// entry is the working folder, the arguments and a newline, each followed by a zero byte.
    pub fn only_note_calls(make: &mut Command, file: &Path) {
        make.env("CUPORT_CALLS", file);
    }

    /// Makes the compilers and the Makefiles that `command` starts find the stand-ins.
    pub fn apply(&self, command: &mut Command) {
        let (include, sdk) = (self.toolkit.include(), self.folder.join("sdk"));
        let runtime = self.toolkit.cudart().with_file_name("");
        let lists = [
            ("PATH", self.folder.join("bin")),
            ("CPATH", include.join("cccl")),
            ("CPATH", include.to_owned()),
            ("CPATH", self.folder.join("include")),
            ("LIBRARY_PATH", runtime.clone()),
            ("LIBRARY_PATH", self.libraries()),
            ("LD_RUN_PATH", runtime.clone()),
            ("LD_LIBRARY_PATH", runtime),
        ];
        lists.iter().for_each(|(name, folder)| prepend(command, name, folder.as_os_str()));
        for folder in Library::ALL.iter().filter_map(|library| library.lib().ok()) {
            prepend(command, "LD_RUN_PATH", folder.as_os_str());
        }
        let lenient = self.folder.join("bin/cuport-lenient");
        let for_cmake = LAUNCHERS.map(|name| (name, lenient.as_os_str()));
        // CMake 4 refuses a project that asks for a version before 3.5.
        let for_cmake =
            for_cmake.into_iter().chain([("CMAKE_POLICY_VERSION_MINIMUM", "3.5".as_ref())]);
        command.envs(for_cmake.filter(|(name, _)| env::var_os(name).is_none()));
        let roots = TOOLKIT_VARIABLES
            .map(|name| (name, &self.folder))
            .into_iter()
            .chain(SDK_VARIABLES.map(|name| (name, &sdk)));
        command
            .envs(roots.filter(|(name, _)| {
                env::var_os(name).is_none_or(|path| !Path::new(&path).exists())
            }))
            .env("CUPORT_SDK", &sdk);

        // make searches these folders for an included Makefile that it cannot find. They lie at
        // several depths, so that a path such as `../../common/common.mk` leads to cuport's.
        let folders = [
            "C/src/group/group/sample",
            "C/src/group/group",
            "C/src/group",
            "C/src",
            "C",
            "C/common",
        ]
        .map(|below| format!("-I{} ", sdk.join(below).display().to_string().replace(' ', "\\ ")));
        let earlier = env::var("MAKEFLAGS").unwrap_or_default();
        command
            .env("MAKEFLAGS", format!("{earlier} {}SHELL=cuport-shell", folders.concat()))
            .env("MAKEFILES", "cuport.mk");
    }
}
