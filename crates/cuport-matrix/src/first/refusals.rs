//! Further cases, for the program's error paths. Each has the first case's arguments with one mistake, and is kept
//! if the program refuses those.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;
use toml::{Table, Value};

use super::{FirstCase, FirstRun, was_stopped};
use crate::error::Error;
use crate::plan::Job;
use crate::process::End;

/// A program that runs for longer than this has not refused its arguments.
const MOST_SECONDS: f64 = 2.0;
/// Each kind of mistake is tried on at most this many arguments.
const MOST_TRIES: usize = 3;

/// What a refusal prints if no port can match it: a path from `__FILE__`, which changes when the sources are copied
/// into the project, or CUDA's words for a launch that it has refused.
static UNMATCHABLE: LazyLock<Regex> = LazyLock::new(|| {
    let path = r"/\w[\w.-]*\.(cuh?|cc?|cpp|cxx|h|hpp)\b";
    Regex::new(&format!("(?i-u){path}|was not launched|invalid (configuration )?argument"))
        .expect("a valid pattern")
});

const HEAD: &str = "format = 1\n";

/// Each kind of mistake, with the lists of arguments that have it.
fn mistakes(
    arguments: &[String],
    inputs: &BTreeSet<&str>,
) -> [(&'static str, Vec<Vec<String>>); 4] {
    let replaced = |is_wanted: &dyn Fn(&str) -> bool, new: &str| {
        let one = |(index, argument): (usize, &String)| {
            let (flag, value) = argument.split_at(argument.find('=').map_or(0, |sign| sign + 1));
            let mut all = arguments.to_vec();
            all[index] = format!("{flag}{new}");
            is_wanted(value).then_some(all)
        };
        arguments.iter().enumerate().filter_map(one).take(MOST_TRIES).collect()
    };
    let first = |count: usize| vec![arguments[..count].to_vec()];
    [
        ("no-arguments", if arguments.is_empty() { Vec::new() } else { first(0) }),
        (
            "one-argument-less",
            if arguments.len() < 2 { Vec::new() } else { first(arguments.len() - 1) },
        ),
        ("missing-file", replaced(&|value| inputs.contains(value), "missing")),
        ("zero", replaced(&|value| value.parse::<u64>().is_ok_and(|it| it > 0), "0")),
    ]
}

impl FirstRun {
    /// Whether the program ends by itself on the only case of `spec`, with a message and before it launches a kernel.
    fn refuses(&self, spec: &str, has_to_fail: bool) -> bool {
        let run = |(_, job): (_, Job)| Job { timeout_seconds: MOST_SECONDS, ..job }.execute();
        self.plan(spec).and_then(run).is_ok_and(|run| {
            let output = &run.output;
            matches!(output.end, End::Status(status) if status != 0 || !has_to_fail)
                && run.has_launched != Some(true)
                && output.findings.is_empty()
                && !was_stopped(output)
                && !output.stdout.is_empty()
                && !UNMATCHABLE.is_match(&output.stdout)
        })
    }

    /// The cases in which the program refuses a mistake in the arguments of `first`. Their `spec` is what has to be
    /// appended to `matrix.toml`.
    pub fn refusals(&self, first: &str) -> Result<Vec<FirstCase>, Error> {
        let (case, job) = self.plan(first)?;
        let names = job.stage.inputs.iter().filter_map(|path| path.file_name()?.to_str());
        let table = first.parse::<Table>().map_err(|cause| Error(cause.to_string()))?;
        let kept = ["inputs", "stdin-file", "frames"].map(|key| {
            let value = table["case"][0].get(key).filter(|it| it.as_array() != Some(&Vec::new()));
            value.map_or(String::new(), |value| format!("{key} = {value}\n"))
        });
        let refusal = |(name, lists): (&str, Vec<Vec<String>>)| {
            let spec = |arguments: Vec<String>| {
                let (arguments, kept) = (Value::from(arguments), kept.concat());
                format!(
                    "{HEAD}\n[[case]]\nname = \"{name}\"\nargs = {arguments}\n{kept}stderr = true\n"
                )
            };
            // A program that ends well with a size of zero has often done something undefined on the way.
            lists
                .into_iter()
                .map(spec)
                .find(|spec| self.refuses(spec, name == "zero"))
                .map(|spec| self.record(spec))
        };
        let all = mistakes(&case.args, &names.collect()).into_par_iter().filter_map(refusal);
        let mut all = all.collect::<Result<Vec<FirstCase>, Error>>()?;
        all.retain(|case| case.snapshot.is_ok());
        all.iter_mut().for_each(|case| case.spec.replace_range(..HEAD.len(), ""));
        Ok(all)
    }
}
