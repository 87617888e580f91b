//! Which of LLVM's registers an instruction reads and writes.

use cuport_syntax::ptx::{Instruction, Operand};

/// Whether `word` is one of LLVM's registers, such as `%rd5`, and not a special one like `%clock`.
pub(super) fn is_register(word: &str) -> bool {
    let stem = word.trim_end_matches(|letter: char| letter.is_ascii_digit());
    ["%p", "%r", "%rs", "%rd"].contains(&stem)
}

fn result<'i, 'a>(instruction: &'i Instruction<'a>) -> Option<&'i Operand<'a>> {
    let has_result = !matches!(instruction.name(), "bra" | "brx" | "bar");
    instruction.operands.first().filter(|it| has_result && !matches!(it, Operand::Address(_)))
}

pub(super) fn written<'a>(instruction: &Instruction<'a>) -> impl Iterator<Item = &'a str> {
    result(instruction).into_iter().flat_map(Operand::names).filter(|it| is_register(it))
}

pub(super) fn read<'a>(instruction: &Instruction<'a>) -> impl Iterator<Item = &'a str> {
    let sources = instruction.operands.iter().skip(result(instruction).iter().len());
    sources.flat_map(Operand::names).filter(|it| is_register(it))
}

/// The operands after the first, if that is a single register. Otherwise there are none.
pub(super) fn sources<'i, 'a>(instruction: &'i Instruction<'a>) -> &'i [Operand<'a>] {
    match &instruction.operands[..] {
        [Operand::Name(..), sources @ ..] => sources,
        _ => &[],
    }
}
