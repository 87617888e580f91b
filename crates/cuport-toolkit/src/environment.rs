use std::env;
use std::ffi::{OsStr, OsString};
use std::process::Command;

/// Puts `item` first in the list of paths that `command` gets in the variable `name`.
pub fn prepend(command: &mut Command, name: &str, item: &OsStr) {
    let set = command
        .get_envs()
        .find(|(known, _)| *known == name)
        .map(|(_, value)| value.map(OsString::from));
    let mut list = item.to_owned();
    if let Some(rest) = set.unwrap_or_else(|| env::var_os(name)).filter(|rest| !rest.is_empty()) {
        list.extend([":".into(), rest]);
    }
    command.env(name, list);
}
