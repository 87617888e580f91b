//! Takes apart the instructions in a function's body, as LLVM and `cuport-kernel` write them.

/// One PTX instruction.
pub(super) struct Instruction<'a> {
    /// The predicate that guards it, with its `!` if it has one.
    pub(super) guard: Option<&'a str>,
    pub(super) opcode: &'a str,
    /// The text between the commas. The members of a vector are separate operands here, and the
    /// first and the last keep their brace.
    pub(super) operands: Vec<&'a str>,
}

impl<'a> Instruction<'a> {
    /// The instructions on one line. Inline assembly puts several there.
    pub(super) fn all(line: &'a str) -> impl Iterator<Item = Self> {
        let code = line.split("//").next().unwrap_or_default();
        code.split_inclusive(';').filter_map(|statement| {
            let text = statement.strip_suffix(';')?.trim_start_matches(['{', '}', ' ', '\t']);
            let word = |text: &'a str| text.split_once([' ', '\t']).unwrap_or((text, ""));
            let guarded = text.strip_prefix('@').map(word);
            let (opcode, operands) = word(guarded.map_or(text, |(_, rest)| rest.trim_start()));
            opcode.starts_with(char::is_alphabetic).then(|| Self {
                guard: guarded.map(|(guard, _)| guard),
                opcode,
                operands: operands.split(',').map(str::trim).collect(),
            })
        })
    }

    /// The opcode without its modifiers, such as `add` for `add.rn.f32`.
    pub(super) fn name(&self) -> &'a str {
        self.opcode.split('.').next().unwrap_or_default()
    }

    /// The last modifier, which is the type of the sources.
    pub(super) fn ty(&self) -> &'a str {
        self.opcode.rsplit('.').next().unwrap_or_default()
    }

    /// The number of operands at the start that the instruction writes.
    fn results(&self) -> usize {
        match self.operands[0].chars().next() {
            Some('[') => 0,
            Some('{') => 1 + self.operands.iter().take_while(|it| !it.ends_with('}')).count(),
            _ => usize::from(!matches!(self.name(), "bra" | "brx" | "bar")),
        }
    }

    /// The registers that it writes.
    pub(super) fn written(&self) -> impl Iterator<Item = &'a str> {
        self.operands.iter().take(self.results()).flat_map(|operand| registers(operand))
    }

    /// The registers that it reads.
    pub(super) fn read(&self) -> impl Iterator<Item = &'a str> {
        self.operands.iter().skip(self.results()).flat_map(|operand| registers(operand))
    }
}

/// Whether `word` is one of LLVM's registers, such as `%rd5`, and not a special one like `%clock`.
pub(super) fn is_register(word: &str) -> bool {
    let stem = word.trim_end_matches(|letter: char| letter.is_ascii_digit());
    ["%p", "%r", "%rs", "%rd"].contains(&stem)
}

fn registers(operand: &str) -> impl Iterator<Item = &str> {
    super::items::words(operand).filter(|word| is_register(word))
}
