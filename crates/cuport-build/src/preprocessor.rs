//! Picks out nvcc's preprocessor flags. They decide what a header declares, so bindgen has to get
//! them too.

/// The short and the long name of each flag, in the order in which nvcc hands the flags to the
/// preprocessor. Because of that order, `-D` wins over `-U` whichever was given first.
const OPTIONS: [(&str, &str); 6] = [
    (HOST, "--compiler-options"),
    ("-I", "--include-path"),
    ("-isystem", "--system-include"),
    ("-U", "--undefine-macro"),
    ("-D", "--define-macro"),
    ("-include", "--pre-include"),
];
const HOST: &str = "-Xcompiler";

/// Returns each preprocessor option in `flags` as clang's name for it and its value.
pub(crate) fn options(flags: &[String]) -> Vec<(&'static str, String)> {
    let mut given = named(flags);
    given.sort_by_key(|(name, _)| OPTIONS.iter().position(|(short, _)| short == name));
    let mut found = Vec::new();
    let mut for_host = Vec::new();
    for (name, list) in given {
        for value in items(list) {
            match name {
                HOST => for_host.extend(value.split_whitespace().map(str::to_owned)),
                _ => found.push((name, value)),
            }
        }
    }
    let for_host = named(&for_host).into_iter().filter(|&(name, _)| name != HOST);
    for_host.map(|(name, value)| (name, value.to_owned())).chain(found).collect()
}

/// The flags that [`options`] does not stand for. Those for the host compiler are all among them.
pub(crate) fn others(flags: &[String]) -> impl Iterator<Item = &String> {
    let mut is_value = false;
    flags.iter().filter(move |flag| {
        let names = OPTIONS[1..].iter().flat_map(|&(short, long)| [long, short]);
        let rest = names.into_iter().find_map(|name| flag.strip_prefix(name));
        let is_kept = !is_value && rest.is_none();
        is_value = !is_value && rest == Some("");
        is_kept
    })
}

/// The folders that are searched for headers.
pub(crate) fn folders(flags: &[String]) -> Vec<String> {
    let found = options(flags).into_iter().filter(|(name, _)| ["-I", "-isystem"].contains(name));
    found.map(|(_, folder)| folder).collect()
}

/// Returns the short name and the value of each flag that is in `OPTIONS`. The value is either the
/// next flag, or is joined to the name with `=`, a space or nothing.
fn named(flags: &[String]) -> Vec<(&'static str, &str)> {
    let (mut flags, mut found) = (flags.iter(), Vec::new());
    while let Some(flag) = flags.next() {
        let known = OPTIONS.iter().find_map(|&(short, long)| {
            Some((short, flag.strip_prefix(long).or(flag.strip_prefix(short))?))
        });
        match known {
            Some((name, "")) => found.extend(flags.next().map(|value| (name, &**value))),
            Some((name, rest)) => found.push((name, rest.strip_prefix('=').unwrap_or(rest).trim())),
            None => {}
        }
    }
    found
}

/// nvcc splits a value at each comma that is neither escaped nor in quotes.
fn items(list: &str) -> Vec<String> {
    let (mut items, mut item, mut is_quoted) = (Vec::new(), String::new(), false);
    let mut characters = list.chars();
    while let Some(character) = characters.next() {
        is_quoted ^= character == '"';
        match character {
            '\\' => item.extend(characters.next()),
            ',' if !is_quoted => items.push(std::mem::take(&mut item)),
            _ => item.push(character),
        }
    }
    items.into_iter().chain([item]).filter(|item| !item.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected options are those that `nvcc --dryrun` shows.
    #[test]
    fn each_spelling_is_read_as_nvcc_reads_it() {
        let flags = r#"-DA=1,B|-UA|-D C=3|-D|E|-D=F|-DG=a\,b|-DH="x,y"|--define-macro=J|-O3|-lm|-Ia b,c|--include-path|d|-isystem=e|-include|f.h|-Xcompiler|-DK,-O1 -U L"#;
        let flags: Vec<String> = flags.split('|').map(str::to_owned).collect();
        let found: Vec<String> =
            options(&flags).into_iter().map(|(name, value)| name.to_owned() + &value).collect();
        assert_eq!(
            found.join("|"),
            r#"-DK|-UL|-Ia b|-Ic|-Id|-isysteme|-UA|-DA=1|-DB|-DC=3|-DE|-DF|-DG=a,b|-DH="x,y"|-DJ|-includef.h"#
        );
        assert_eq!(folders(&flags), ["a b", "c", "d", "e"]);
    }
}
