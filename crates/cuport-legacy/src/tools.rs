//! A folder that looks like an old toolkit and an old SDK, in front of today's toolkit.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use cuport_toolkit::{Error, Toolkit, headers, host_compiler, prepend, store};

use crate::{MARK, SAID_VARIABLE};

const FILES: [(&str, &str); 3] = [
    ("sdk/C/common/common.mk", include_str!("../make/common.mk")),
    ("sdk/C/src/group/group/sample/cuport.mk", include_str!("../make/cuport.mk")),
    ("bin/cuport-shell", include_str!("../make/shell")),
];
/// The code behind the stand-ins. Builds are kept by the folder's name, which has to change with it.
const CODE: [&str; 8] = [
    include_str!("dialect.rs"),
    include_str!("flags.rs"),
    include_str!("host.rs"),
    include_str!("limits.rs"),
    include_str!("nvcc.rs"),
    include_str!("rewrite.rs"),
    include_str!("stand_ins.rs"),
    include_str!("tools.rs"),
];
/// The helpers are all in headers, so their libraries are empty.
const HELPERS: [&str; 3] = ["cutil", "shrutil", "paramgl"];
const TOOLKIT_VARIABLES: [&str; 2] = ["CUDA_INSTALL_PATH", "CUDA_DIR"];
const SDK_VARIABLES: [&str; 4] =
    ["NVSDKCOMPUTE_ROOT", "NVIDIA_COMPUTE_SDK_LOCATION", "CUDA_SDK_PATH", "CUDA_SDK"];

/// The stand-ins for one toolkit.
#[derive(Debug, Clone)]
pub struct Tools {
    folder: PathBuf,
    toolkit: Toolkit,
}

fn quoted(path: &Path) -> String {
    format!("'{}'", path.to_string_lossy().replace('\'', r"'\''"))
}

impl Tools {
    /// Makes them below `parent`, unless they are there.
    pub fn new(toolkit: &Toolkit, parent: &Path) -> Result<Self, Error> {
        let (host, include) = (host_compiler()?, headers::unpack(parent)?);
        let own = env::current_exe().map_err(Error::writing(parent))?;
        let mut hasher = DefaultHasher::new();
        (CODE, FILES, toolkit.nvcc(), &host, &include, &own).hash(&mut hasher);
        let name = format!("cuport-tools-{:016x}", hasher.finish());
        let tools = Self { folder: parent.join(&name), toolkit: toolkit.clone() };
        store::folder(parent, &name, |scratch| {
            tools.fill(scratch, &own, &host, &include).map_err(Error::writing(scratch))
        })?;
        Ok(tools)
    }

    fn fill(&self, scratch: &Path, own: &Path, host: &Path, include: &Path) -> io::Result<()> {
        let write = |name: &str, text: &str| {
            let path = scratch.join(name);
            fs::create_dir_all(path.with_file_name(""))?;
            fs::write(&path, text)
                .and_then(|()| fs::set_permissions(&path, Permissions::from_mode(0o755)))
        };
        // The compiler to run follows.
        let call =
            |role: &str| format!("exec {} {MARK} {role} {}", quoted(own), quoted(&self.folder));
        let nvcc = quoted(self.toolkit.nvcc());
        write("bin/nvcc", &format!("#!/bin/sh\n{} {nvcc} \"$@\"\n", call("nvcc")))?;
        write("bin/cuport-lenient", &format!("#!/bin/sh\n{} \"$@\"\n", call("lenient")))?;
        write(
            "host/g++",
            &format!(
                "#!/bin/sh\ncase \" $* \" in *' -E '* | *'.cudafe1.cpp '*) {} {host} \"$@\" ;; esac\nexec {host} \"$@\"\n",
                call("host"),
                host = quoted(host)
            ),
        )?;
        FILES.iter().try_for_each(|(name, text)| write(name, text))?;
        for variant in HELPERS.iter().flat_map(|name| {
            ["", "D", "_x86_64", "_x86_64D", "_i386", "64"]
                .map(|suffix| format!("lib/lib{name}{suffix}.a"))
        }) {
            write(&variant, "!<arch>\n")?;
        }
        let runtime = self.toolkit.cudart();
        let links = [
            (include, "include"),
            (runtime, "lib/libcudart.so"),
            (&runtime.with_file_name("libcudadevrt.a"), "lib/libcudadevrt.a"),
        ];
        links
            .into_iter()
            .chain([(Path::new("lib"), "lib64"), (Path::new("C/common"), "sdk/common")])
            .try_for_each(|(target, name)| symlink(target, scratch.join(name)))?;

        // The wheels have nothing to link `-lcuda` against. Programs get the real one when they run.
        let declarations = Command::new(host)
            .args(["-E", "-P", "-x", "c"])
            .arg(self.toolkit.include().join("cuda.h"))
            .output()?
            .stdout;
        let declarations = String::from_utf8_lossy(&declarations);
        let names: BTreeSet<&str> = declarations
            .split("CUresult ")
            .filter_map(|rest| rest.split_once('('))
            .map(|(name, _)| name.trim())
            .collect();
        let functions = names.iter().filter(|name| {
            name.starts_with("cu") && name.chars().all(|c| c.is_alphanumeric() || c == '_')
        });
        write(
            "driver.c",
            &functions.map(|name| format!("void {name}(void) {{}}\n")).collect::<String>(),
        )?;
        let stub = Command::new(host)
            .current_dir(scratch)
            .args([
                "-shared",
                "-fPIC",
                "-xc",
                "driver.c",
                "-Wl,-soname,libcuda.so.1",
                "-olib/libcuda.so",
            ])
            .status()?;
        stub.success().then_some(()).ok_or(io::Error::other("the C compiler failed"))
    }

    /// The `nvcc` that takes old programs.
    pub fn nvcc(&self) -> PathBuf {
        self.folder.join("bin/nvcc")
    }

    /// The host compiler's last arguments when it links an old program.
    pub fn link_arguments(&self) -> Vec<OsString> {
        let mut arguments: Vec<OsString> = vec!["-L".into(), self.libraries().into()];
        arguments.extend(["-Wl,--as-needed", "-lcuda", "-lpthread", "-ldl"].map(OsString::from));
        [arguments, self.toolkit.link_arguments()].concat()
    }

    /// The folder with the runtime, the driver and the SDK's libraries.
    fn libraries(&self) -> PathBuf {
        self.folder.join("lib")
    }

    /// Has nvcc say each thing once among all calls that share the empty folder `said`.
    pub fn share_remarks(command: &mut Command, said: &Path) {
        command.env(SAID_VARIABLE, said);
    }

    /// Has the compilers of a Makefile do nothing but add to `file` their folder, their arguments and a
    /// line end, each with a zero byte behind it.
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
        let roots = TOOLKIT_VARIABLES
            .map(|name| (name, &self.folder))
            .into_iter()
            .chain(SDK_VARIABLES.map(|name| (name, &sdk)));
        command
            .envs(roots.filter(|(name, _)| {
                env::var_os(name).is_none_or(|path| !Path::new(&path).exists())
            }))
            .env("CUPORT_SDK", &sdk);

        // make looks below these for an include that it cannot find, such as ../../common/common.mk.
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
