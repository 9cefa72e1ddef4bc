//! Control-flow graphs: basic blocks in the order of the code, joined by fall-through, direct jumps and direct calls.
//!
//! Code is swept from its start and never followed, so no file can send the recovery round a loop. It stops at
//! `most` blocks, or after [`READ_PER_BLOCK`] times as many instructions. An indirect jump or call has no edge.

mod class;

use std::{collections::HashMap, sync::LazyLock};

pub use class::Class;
use iced_x86::OpKind;

use crate::{
    Result, big2015,
    opcodes::{MNEMONICS, sweep},
};

/// Compiled code has about five instructions a block. The rest is room for padding and for data among the code.
const READ_PER_BLOCK: usize = 64;

static CLASSES: LazyLock<Vec<Class>> = LazyLock::new(|| MNEMONICS.iter().map(|name| Class::of(name)).collect());

/// A run of instructions that is entered only at its start and left only at its end.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Block {
    /// Its instructions, counted by [`Class`].
    pub counts: [u32; Class::COUNT],
    /// Its operands that are plain numbers.
    pub constants: u32,
    /// The blocks that it falls into and that it jumps to or calls, where the graph has them.
    pub successors: [Option<usize>; 2],
}

/// An instruction, whose target is an address or a label.
struct Step<T> {
    address: u64,
    class: Class,
    constants: u32,
    target: Option<T>,
    may_be_padding: bool,
}

/// The first `most` blocks of a PE file's executable sections.
pub fn control_flow(bytes: &[u8], most: usize) -> Result<Vec<Block>> {
    use OpKind::*;
    let steps = sweep(bytes)?.map(|instruction| {
        let code = instruction.mnemonic();
        let is_direct = matches!(instruction.op0_kind(), NearBranch16 | NearBranch32 | NearBranch64);
        // From `Immediate8` to `Immediate32to64`, the kinds are all immediates.
        let constants = instruction.op_kinds().filter(|kind| (Immediate8..=Immediate32to64).contains(kind));
        (!instruction.is_invalid()).then(|| Step {
            address: instruction.ip(),
            class: CLASSES[code as usize],
            constants: constants.count() as u32,
            target: is_direct.then(|| instruction.near_branch_target()),
            may_be_padding: is_filler(&MNEMONICS[code as usize]),
        })
    });
    Ok(connect(&gather(steps, most), |&address| Some(address), most))
}

/// The first `most` blocks of an IDA listing.
pub fn listing_control_flow(lines: impl Iterator<Item = impl AsRef<[u8]>>, most: usize) -> Vec<Block> {
    let mut labels: HashMap<Vec<u8>, u64> = HashMap::new();
    let steps = lines.filter_map(|line| {
        let (line, address) = (line.as_ref(), big2015::address(line.as_ref())?);
        let Some((mnemonic, operands)) = big2015::instruction(line) else {
            if labels.len() < most.saturating_mul(READ_PER_BLOCK) {
                labels.insert(big2015::label(line)?.into(), address);
            }
            return None;
        };
        let (class, operands) = (Class::of(mnemonic), operands.collect::<Vec<_>>());
        Some(Some(Step {
            address,
            class,
            constants: operands.iter().filter(|word| word[0].is_ascii_digit() || word[0] == b'-').count() as u32,
            target: operands.last().filter(|_| class.transfers()).map(|label| label.to_vec()),
            may_be_padding: is_filler(mnemonic),
        }))
    });
    let steps = gather(steps, most);
    connect(&steps, |label| labels.get(label).copied(), most)
}

fn is_filler(mnemonic: &str) -> bool {
    matches!(mnemonic, "nop" | "int3")
}

/// Enough instructions for `most` blocks, without the padding between functions. `None` stands for undecodable bytes.
fn gather<T>(read: impl Iterator<Item = Option<Step<T>>>, most: usize) -> Vec<Step<T>> {
    let (mut steps, mut ended) = (Vec::<Step<T>>::new(), 0);
    for step in read.take(most.saturating_mul(READ_PER_BLOCK)).flatten() {
        if step.may_be_padding && steps.last().is_none_or(|last| !last.class.falls_through()) {
            continue;
        }
        ended += usize::from(step.class.ends_block());
        steps.push(step);
        if ended == most {
            break;
        }
    }
    steps
}

fn connect<T>(steps: &[Step<T>], address_of: impl Fn(&T) -> Option<u64>, most: usize) -> Vec<Block> {
    let mut by_address: Vec<(u64, usize)> = steps.iter().map(|step| step.address).zip(0..).collect();
    by_address.sort_unstable();
    let target = |step: &Step<T>| {
        let address = address_of(step.target.as_ref().filter(|_| step.class.transfers())?)?;
        let &(found, index) = by_address.get(by_address.partition_point(|&(other, _)| other < address))?;
        (found == address).then_some(index)
    };
    let after_ends = (1..steps.len()).filter(|&index| steps[index - 1].class.ends_block());
    let mut starts: Vec<usize> = after_ends.chain(steps.iter().filter_map(target)).chain([0, steps.len()]).collect();
    starts.sort_unstable();
    starts.dedup();

    let count = most.min(starts.len() - 1);
    let describe = |index: usize| {
        let (mut block, last) = (Block::default(), &steps[starts[index + 1] - 1]);
        for step in &steps[starts[index]..starts[index + 1]] {
            block.counts[step.class as usize] += 1;
            block.constants += step.constants;
        }
        let next = last.class.falls_through().then_some(index + 1);
        let far = target(last).and_then(|step| starts.binary_search(&step).ok()).filter(|&far| Some(far) != next);
        block.successors = [next, far].map(|successor| successor.filter(|&successor| successor < count));
        block
    };
    (0..count).map(describe).collect()
}
