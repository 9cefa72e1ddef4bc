//! Sorts of instruction, by mnemonic. IDA's spellings and our decoder's are both listed.

/// What an instruction does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Class {
    /// A jump that may not be taken.
    Branch,
    Jump,
    Call,
    /// A return, a halt or a trap.
    Termination,
    Arithmetic,
    /// Bit operations and shifts.
    Logic,
    Compare,
    Move,
    Stack,
    Other,
}

impl Class {
    /// How many there are.
    pub const COUNT: usize = Self::Other as usize + 1;

    pub(super) fn of(mnemonic: &str) -> Self {
        // `vaddps` is `addps` with another encoding.
        let name = mnemonic.strip_prefix('v').unwrap_or(mnemonic);
        let starts = |stems: &str| stems.split(' ').any(|stem| name.starts_with(stem));
        match name {
            "jmp" => Self::Jump,
            "call" => Self::Call,
            "hlt" | "int3" | "ud2" => Self::Termination,
            "enter" | "leave" => Self::Stack,
            _ if starts("j loop") => Self::Branch,
            _ if starts("mov cmov lea xchg lods stos fld fst") => Self::Move,
            _ if starts("push pop") && name != "popcnt" => Self::Stack,
            _ if starts("ret iret") => Self::Termination,
            _ if starts("cmp test bt scas comis ucomis fcom fucom pcmp") => Self::Compare,
            _ if starts("add adc sub sbb inc dec neg mul imul div idiv fadd fsub fmul fdiv padd psub pmul") => {
                Self::Arithmetic
            }
            _ if starts("and or xor not shl shr sal sar rol ror rcl rcr pand por pxor") => Self::Logic,
            _ => Self::Other,
        }
    }

    /// Whether it may send control to an address that it names.
    pub(super) fn transfers(self) -> bool {
        matches!(self, Self::Branch | Self::Jump | Self::Call)
    }

    pub(super) fn ends_block(self) -> bool {
        self.transfers() || self == Self::Termination
    }

    pub(super) fn falls_through(self) -> bool {
        !matches!(self, Self::Jump | Self::Termination)
    }
}
