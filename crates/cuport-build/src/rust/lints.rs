//! Finds the lint levels under which the host's build compiles a kernel module, so that the build
//! for a GPU can apply them too. Without them, `#![forbid(unsafe_code)]` would not reach the code
//! that only a GPU compiles.

use std::path::{Path, PathBuf};
use std::{env, fs};

use cuport_toolkit::cargo::Metadata;
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::{Attribute, Item, Meta, Token};
use toml::{Table, Value};

const LEVELS: [(&str, &str); 4] =
    [("allow", "-A"), ("warn", "-W"), ("deny", "-D"), ("forbid", "-F")];

/// The lints that never stop the build for a GPU. They judge a crate as a whole, or depend on the
/// compiler's version or on the prelude, so they would fire on code that is right on the host.
pub(super) const ONLY_WARNINGS: [&str; 13] = [
    "unused",
    "unused_qualifications",
    "missing_docs",
    "missing_copy_implementations",
    "missing_debug_implementations",
    "unreachable_pub",
    "private_interfaces",
    "private_bounds",
    "unnameable_types",
    "unexpected_cfgs",
    "unknown_lints",
    "renamed_and_removed_lints",
    "unfulfilled_lint_expectations",
];

/// The lint levels of a package.
#[derive(Default)]
pub(super) struct Lints {
    /// The attributes that stand for `[lints]` and for the flags in `RUSTFLAGS`.
    of_package: Vec<String>,
    /// The root file of each of its crates.
    roots: Vec<(PathBuf, syn::File)>,
}

impl Lints {
    /// Reads the lints of the package whose build script this is. A file that does not parse is
    /// left out, since the host's build reports that.
    pub(super) fn read(metadata: &Metadata, package: &str) -> Self {
        let table = |path: &Path| {
            crate::watch(path);
            fs::read_to_string(path).ok()?.parse::<Table>().ok()
        };
        let mut lints = table("Cargo.toml".as_ref()).and_then(|mut own| own.remove("lints"));
        if lints.as_ref().is_some_and(|lints| lints.get("workspace").is_some()) {
            let root = metadata.workspace_manifest().and_then(|path| table(&path));
            lints = root.and_then(|root| root.get("workspace")?.get("lints").cloned());
        }
        let mut of_package = of_table(lints.as_ref().and_then(|lints| lints.get("rust")));
        of_package.extend(of_flags(&env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default()));
        let parse = |path: PathBuf| {
            let file = syn::parse_file(&fs::read_to_string(&path).ok()?).ok();
            if file.is_none() {
                crate::watch(&path);
            }
            Some((path, file?))
        };
        Self {
            of_package,
            roots: metadata.crate_roots(package).into_iter().filter_map(parse).collect(),
        }
    }

    /// The attributes that give `module` its levels, the outermost first. They come from the
    /// package, from the first crate that declares the module, and from that declaration.
    pub(super) fn of_module(&self, module: &str) -> Vec<String> {
        let mut found = self.of_package.clone();
        for (path, root) in &self.roots {
            crate::watch(path);
            let declarations = root.items.iter().filter_map(|item| match item {
                Item::Mod(declared) if declared.ident == module => Some(&declared.attrs),
                _ => None,
            });
            let declarations = Vec::from_iter(declarations);
            if !declarations.is_empty() {
                let all = root.attrs.iter().chain(declarations.into_iter().flatten());
                found.extend(all.filter_map(|Attribute { meta, .. }| levels(meta)));
                break;
            }
        }
        found.into_iter().map(|level| format!("#[{level}]")).collect()
    }
}

/// The levels in a `[lints.rust]` table, in the order in which cargo gives them to rustc.
fn of_table(table: Option<&Value>) -> Vec<String> {
    let entries = table.and_then(Value::as_table).into_iter().flatten();
    let mut levels = Vec::from_iter(entries.filter_map(|(name, setting)| {
        let priority = setting.get("priority").and_then(Value::as_integer).unwrap_or(0);
        Some((priority, level(setting.get("level").unwrap_or(setting).as_str()?, name)?))
    }));
    levels.reverse();
    levels.sort_by_key(|&(priority, _)| priority);
    levels.into_iter().map(|(_, level)| level).collect()
}

/// The levels that rustc's `flags` set, such as `-F unsafe-code` or `--deny=warnings`.
fn of_flags(flags: &str) -> Vec<String> {
    let (mut words, mut found) = (flags.split('\x1f'), Vec::new());
    while let Some(word) = words.next() {
        for (name, short) in LEVELS {
            let rest = word.strip_prefix(short).or(word.strip_prefix(&format!("--{name}")));
            let lint =
                rest.and_then(|rest| if rest.is_empty() { words.next() } else { Some(rest) });
            found.extend(lint.and_then(|lint| level(name, lint.trim_start_matches('='))));
        }
    }
    found
}

/// The text of an attribute, without its brackets, or `None` if `lint` cannot be a lint's name.
fn level(level: &str, lint: &str) -> Option<String> {
    let lint: syn::Path = syn::parse_str(&lint.replace('-', "_")).ok()?;
    let (level, _) = LEVELS.iter().find(|(name, _)| *name == level)?;
    Some(format!("{level}({})", lint.to_token_stream()))
}

/// The part of an attribute that sets lint levels, if any does.
fn levels(attribute: &Meta) -> Option<String> {
    let name = attribute.path().get_ident()?;
    if name == "expect" || LEVELS.iter().any(|(level, _)| name == level) {
        return Some(attribute.to_token_stream().to_string());
    }
    let list = attribute.require_list().ok().filter(|_| name == "cfg_attr")?;
    let parts = list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated).ok()?;
    let condition = parts.first()?;
    let kept = Vec::from_iter(parts.iter().skip(1).filter_map(levels));
    Some(format!("cfg_attr({}, {})", condition.to_token_stream(), kept.join(", ")))
        .filter(|_| !kept.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levels_come_from_the_table_and_the_flags_in_cargo_s_order() {
        let table =
            "unsafe-code = 'forbid'\nunused = { level = 'deny', priority = -1 }\n'a)] b' = 'deny'";
        let table = Value::Table(table.parse().unwrap());
        assert_eq!(of_table(Some(&table)), ["deny(unused)", "forbid(unsafe_code)"]);
        let flags = "-F\x1funsafe-code\x1f-Copt-level=1\x1f-Dwarnings\x1f--allow=unused";
        assert_eq!(of_flags(flags), ["forbid(unsafe_code)", "deny(warnings)", "allow(unused)"]);
    }

    #[test]
    fn only_the_levels_of_an_attribute_are_kept() {
        let kept =
            |text: &str| levels(&syn::parse_str(text).unwrap()).map(|it| it.replace(' ', ""));
        assert_eq!(
            kept("cfg_attr(not(test), no_std, forbid(unsafe_code))").unwrap(),
            "cfg_attr(not(test),forbid(unsafe_code))"
        );
        assert_eq!([kept("cfg_attr(docsrs, feature(doc_cfg))"), kept("doc = \"a\"")], [None, None]);
    }
}
