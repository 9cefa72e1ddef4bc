//! Control-flow graphs.

use kinless_features::{
    Block, Class, Error, control_flow, listing_control_flow,
    synthetic::{COFF_HEADER, PeBuilder},
};
use rand::Rng;

use crate::{program, random};

const CODE: &[u8] = b"\xb9\x05\0\0\0\x49\x75\xfd\xe8\x04\0\0\0\xc3\xcc\xcc\xcc\x31\xc0\xff\xe0";
/// The same code, as IDA lists it.
const LISTING: &[u8] = b"\
.text:00401000\t\t\t; \xa9 a comment:\r
.text:00401000 B9 05 00 00 00\t\tmov     ecx, 5\r
.text:00401005\r
.text:00401005\t\t\tloc_401005:\t\t; CODE XREF: start+6\x19j\r
.text:00401005 49\t\t\tdec     ecx\r
.text:00401006 75 FD\t\t\tjnz     short loc_401005 ; 3 more\r
.text:00401008 E8 04 00 00 00\t\tcall    _leave\r
.text:0040100D C3\t\t\tretn\r
.text:0040100E CC CC CC\t\t\talign 4\r
.text:00401011\t\t\t_leave\t proc near\r
.text:00401011 31 C0\t\t\txor     eax, eax\r
.text:00401013 FF E0\t\t\tjmp     eax\r
.data:00402000 68 69 00\t\tgreeting db 'hi',0\r
";

fn block(classes: &[Class], constants: u32, successors: [Option<usize>; 2]) -> Block {
    let mut block = Block { constants, successors, ..Block::default() };
    classes.iter().for_each(|&class| block.counts[class as usize] += 1);
    block
}

#[test]
fn a_file_and_its_listing_give_the_graph_drawn_by_hand() {
    let by_hand = [
        block(&[Class::Move], 1, [Some(1), None]),
        block(&[Class::Arithmetic, Class::Branch], 0, [Some(2), Some(1)]),
        block(&[Class::Call], 0, [Some(3), Some(4)]),
        block(&[Class::Termination], 0, [None, None]),
        block(&[Class::Logic, Class::Jump], 0, [None, None]),
    ];
    assert_eq!(control_flow(&PeBuilder::new(CODE).x86().build(), 99).unwrap(), by_hand);
    assert_eq!(listing_control_flow(LISTING.split(|&byte| byte == b'\n'), 99), by_hand);
}

#[test]
fn edges_to_blocks_past_the_limit_are_dropped() {
    let graph = control_flow(&PeBuilder::new(CODE).x86().build(), 3).unwrap();
    assert_eq!((graph.len(), graph[2].successors), (3, [None, None]));
}

#[test]
fn packed_endless_and_foreign_code_is_bounded_or_refused() {
    let mut packed = vec![0; 1 << 20];
    random(1).fill_bytes(&mut packed);
    let graph = control_flow(&PeBuilder::new(&packed).build(), 500).unwrap();
    assert_eq!(graph.len(), 500);
    assert!(graph.iter().flat_map(|block| block.successors).flatten().all(|successor| successor < 500));

    let straight = control_flow(&PeBuilder::new(&[0x50; 1 << 20]).build(), 10).unwrap();
    assert_eq!((straight.len(), straight[0].counts[Class::Stack as usize]), (1, 640));
    let endless = listing_control_flow(std::iter::repeat(".text:00401000 EB FE jmp short $"), 10);
    assert_eq!(endless.len(), 10);

    let mut arm = program().build();
    arm[COFF_HEADER + 1] = 0xaa;
    assert!(matches!(control_flow(&arm, 1), Err(Error::NotX86(_))));
}
