//! Copies the types of a program into a header that bindgen can read. Old programs declare them
//! among kernels and launches, which only nvcc understands.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, ensure};
use cuport_legacy::{Declaration, Tools};
use cuport_toolkit::{Install, Toolkit, store};

use super::original::Original;
use crate::compile::Flags;

const HEAD: &str = "// The legacy program's types, without their functions, for bindgen and for the port's kernels.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>
#include <vector_types.h>
";

pub(super) struct Types {
    pub(super) header: String,
    pub(super) names: Vec<String>,
    /// The types that are left out of the header because they do not compile by themselves, such as
    /// a struct with a member whose type comes from a library.
    left_out: Vec<String>,
}

impl Types {
    pub(super) fn summary(&self) -> String {
        let bound = if self.names.is_empty() { "no types".into() } else { self.names.join(", ") };
        match self.left_out.is_empty() {
            true => bound,
            false => format!("{bound} (not plain data, so left out: {})", self.left_out.join(", ")),
        }
    }
}

/// bindgen lays out a class with virtual functions wrongly once another is derived from it. It writes Rust that
/// does not compile for a template that has a base, or that takes a type from another scope.
fn misleads_bindgen(declaration: &str) -> bool {
    let has = |wanted: &str| {
        declaration.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == wanted)
    };
    let is_label = |before: &str| {
        ["public", "protected", "private"].iter().any(|it| before.trim_end().ends_with(it))
    };
    let template = declaration.split_once("template").filter(|_| has("template"));
    has("virtual")
        || template.is_some_and(|(_, rest)| rest.rsplit(':').skip(1).any(|it| !is_label(it)))
}

pub(super) fn extract(original: &Original, flags: &Flags) -> anyhow::Result<Types> {
    let toolkit = Toolkit::find(Install::Never)?;
    let (tools, scratch) = (Tools::new(&toolkit, &store::cache()?)?, tempfile::tempdir()?);
    let is_own =
        |file: &Path| file.canonicalize().is_ok_and(|file| original.sources.contains(&file));
    let (mut found, mut seen) = (Vec::<Declaration>::new(), HashSet::new());
    for unit in &original.units {
        let mut nvcc = Command::new(tools.nvcc());
        nvcc.args(original.header_folders.iter().flat_map(|folder| [Path::new("-I"), folder]));
        let output = nvcc
            .args(flags.defines.iter().flat_map(|define| ["-D", define]))
            .arg("-E")
            .arg(unit)
            .output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        found.extend(
            cuport_legacy::declarations(&output.stdout, is_own)
                .into_iter()
                .filter(|new| seen.insert(new.text.clone())),
        );
    }

    // The first declaration with an error is removed, until the rest compile. A `#line` directive
    // gives each declaration its index as a file name, so an error message says which one failed.
    let trial = scratch.path().join("types.cpp");
    let mut left_out = Vec::from_iter(
        found.extract_if(.., |it| misleads_bindgen(&it.text)).flat_map(|it| it.names),
    );
    loop {
        let numbered = found
            .iter()
            .enumerate()
            .map(|(index, it)| format!("#line 1 \"#{index}\"\n{}\n", it.text));
        fs::write(&trial, HEAD.to_owned() + &numbered.collect::<String>())?;
        let output = Command::new(tools.host_compiler())
            .args(["-fsyntax-only", "-w", "-std=c++17", "-I"])
            .arg(toolkit.include())
            .arg(&trial)
            .env("LC_ALL", "C")
            .output()?;
        if output.status.success() {
            break;
        }
        let messages = String::from_utf8_lossy(&output.stderr);
        let first = messages
            .lines()
            .filter(|line| line.contains("error:"))
            .find_map(|line| line.strip_prefix('#')?.split(':').next()?.parse().ok());
        let first =
            first.with_context(|| format!("the program's types do not compile:\n{messages}"))?;
        left_out.extend(found.remove(first).names);
    }
    let mut names: Vec<String> = found.iter().flat_map(|it| it.names.clone()).collect();
    names.dedup();
    left_out.retain(|name| !names.contains(name));
    let header = found.iter().fold(HEAD.to_owned(), |header, it| header + "\n" + &it.text + "\n");
    Ok(Types { header, names, left_out })
}
