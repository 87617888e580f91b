//! Translates the flags that nvcc no longer takes.

use std::ffi::OsString;

use cuport_toolkit::DEVICE_FLAGS;

/// The oldest architecture that nvcc still has.
const OLDEST: u32 = 75;
const ARCHITECTURES: [&str; 7] =
    ["arch", "code", "gencode", "gpu-architecture", "gpu-code", "generate-code", "gpu-name"];
/// The flags that are dropped together with their value. cuport itself picks the host compiler, the
/// runtime and the word size.
const DROPPED_WITH_VALUE: [&str; 12] = [
    "po",
    "Xopencc",
    "opencc-options",
    "host-compilation",
    "ccbin",
    "compiler-bindir",
    "m",
    "machine",
    "ext",
    "int",
    "dir",
    "cudart",
];
const DROPPED: [&str; 11] = [
    "deviceemu",
    "device-emulation",
    "m32",
    "malign-double",
    "multicore",
    "no-align-double",
    "nvvm",
    "open64",
    "ext-all",
    "lcudartemu",
    "lcudart_static",
];

pub(crate) struct Translated {
    pub(crate) arguments: Vec<OsString>,
    /// The flags that were left out or replaced.
    pub(crate) changed: Vec<String>,
    pub(crate) links: bool,
}

pub(crate) fn translate(given: &[OsString]) -> Translated {
    let (mut arguments, mut changed, mut given) =
        (Vec::<OsString>::new(), Vec::new(), given.iter());
    let mut has_architecture = false;
    while let Some(argument) = given.next() {
        let text = argument.to_string_lossy();
        let flag = if text.starts_with('-') { text.trim_start_matches('-') } else { "" };
        let (name, joined) = flag.split_once('=').map_or((flag, false), |(name, _)| (name, true));
        let passes_on = name.starts_with('X') || name.ends_with("-options") || name == "o";
        let takes_value =
            ARCHITECTURES.contains(&name) || DROPPED_WITH_VALUE.contains(&name) || passes_on;
        let value = if takes_value && !joined { given.next() } else { None };
        let whole = value.map_or(text.to_string(), |value| format!("{text} {}", value.display()));
        let is_old = whole
            .split(|c: char| !c.is_ascii_digit())
            .filter_map(|digits| digits.parse().ok())
            .any(|number: u32| number < OLDEST);
        if ["ccbin", "compiler-bindir"].contains(&name) {
            // The flag is dropped without a remark, since builds name the system's compiler as a
            // matter of course.
        } else if DROPPED.contains(&name)
            || DROPPED_WITH_VALUE.contains(&name)
            || (ARCHITECTURES.contains(&name) && is_old)
        {
            changed.push(whole);
        } else if name == "cubin" {
            // PTX can take the place of a cubin: the driver loads it from a file of any name, and
            // for any GPU.
            changed.push(whole);
            arguments.push("-ptx".into());
        } else if passes_on && whole.contains("-m32") {
            arguments.extend(
                [argument]
                    .into_iter()
                    .chain(value)
                    .map(|word| word.to_string_lossy().replace("-m32", "-m64").into()),
            );
            changed.push("-m32".into());
        } else {
            has_architecture |= ARCHITECTURES.contains(&name);
            arguments.extend([argument].into_iter().chain(value).cloned());
        }
    }
    let has = |flags: &[&str]| {
        arguments.iter().any(|argument| {
            flags.iter().any(|flag| {
                argument.to_string_lossy().trim_start_matches('-') == *flag && argument != flag
            })
        })
    };
    let modes =
        "c dc dw compile device-c ptx E M MM cuda fatbin lib preprocess generate-dependencies";
    let links = !has(&Vec::from_iter(modes.split(' ')));
    let [architecture, readable, lines] = DEVICE_FLAGS;
    let added = [
        (architecture, !has_architecture),
        (readable, true),
        (lines, !has(&["G", "device-debug"])),
    ];
    arguments.splice(..0, added.iter().filter(|(_, wanted)| *wanted).map(|(flag, _)| flag.into()));
    Translated { arguments, changed, links }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_flags_go_with_their_values_and_new_ones_stay() {
        let words = |text: &str| text.split(' ').map(OsString::from).collect::<Vec<_>>();
        let old = translate(&words(
            "-arch sm_13 -po maxrregcount=16 -gencode=arch=compute_20,code=sm_20 -Xcompiler -m32 -deviceemu -c a.cu",
        ));
        assert_eq!(old.arguments[3..], words("-Xcompiler -m64 -c a.cu"));
        assert!(old.changed.len() == 5 && !old.links);
        let new = translate(&words("-arch=sm_90 -Xptxas -v -o m c"));
        assert_eq!(new.arguments[2..], words("-arch=sm_90 -Xptxas -v -o m c"));
        assert!(new.changed.is_empty() && new.links);
    }
}
