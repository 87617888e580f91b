//! Probes a device function's variables that are declared without a value, and the structs that a kernel's parameters
//! point to.

use super::outline::{BUILT_IN, Function};
use super::source::{Source, is_among, numbers};

pub(super) fn probe(source: &mut Source<'_>, function: &Function<'_>) {
    for declared in function.declarators.iter().filter(|it| it.is_local) {
        let name = source.at(declared.span.start);
        let rest = declared.span.end..declared.statement.end;
        if !matches!(source.at(rest.start), "," | ";")
            || source.words(rest.clone()).any(|it| it == name)
        {
            continue;
        }
        let call = format!("cuportUnset<0, {}>({name})", numbers(name));
        if source.before(declared.statement.start) != "(" {
            source.insert_after(rest.end, format!(" {call};"));
        } else if is_among(source.at(declared.statement.start), BUILT_IN)
            && declared.span.len() == 1
        {
            source.insert_after(declared.span.start, format!(" = ({call}, {name})"));
        }
    }
    let has_pack =
        function.parameters.iter().any(|it| source.words(it.clone()).any(|word| word == "."));
    for (index, parameter) in
        function.parameters.iter().enumerate().filter(|_| function.is_kernel && !has_pack)
    {
        let last = parameter.end - 1;
        let has =
            |words: &str| source.outer(parameter.clone()).any(|it| is_among(source.at(it), words));
        if has("*")
            && !has(BUILT_IN)
            && !has("= ( <")
            && source.is_name(last)
            && !is_among(source.at(last), "const __restrict__")
        {
            source.insert_after(
                function.body.start,
                format!(" cuportPointee<{index}>({}, 0);", source.at(last)),
            );
        }
    }
}
