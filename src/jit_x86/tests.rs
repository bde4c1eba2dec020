//! Checks every form's bytes against the GNU assembler's.
//!
//! `resources/x86-forms.txt` has a line for each sample: the assembler's bytes, a tab, and the source. To add a
//! form, run this test with `UPDATE_EXPECTED=1`, which needs `as` and `objcopy` on `PATH`.

use std::process::Command;

use super::assembler::Assembler;
use super::forms::{self, Field, Form};
use super::operands::{Condition, Gpr, Mem, Operand, RDX};

const RECORDED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/resources/x86-forms.txt");

/// Between them these have every special case of ModRM and SIB, and each extension bit alone.
const ADDRESSES: [Mem; 8] = [
    Mem { base: Some(Gpr(7)), index: None, displacement: 0 },
    Mem { base: Some(Gpr(5)), index: None, displacement: 0 },
    Mem { base: Some(Gpr(12)), index: None, displacement: -128 },
    Mem { base: Some(Gpr(13)), index: None, displacement: 128 },
    Mem { base: Some(Gpr(2)), index: Some((12, 4)), displacement: 0 },
    Mem { base: Some(Gpr(13)), index: Some((0, 1)), displacement: 0 },
    Mem { base: Some(Gpr(8)), index: Some((15, 2)), displacement: -0x1234_5678 },
    Mem { base: None, index: Some((9, 8)), displacement: 16 },
];

/// Registers for ModRM.reg, VEX.vvvv, ModRM.r/m and a trailing byte. `rax` has shorter forms that we don't use.
const REGISTERS: [[u8; 4]; 4] = [[1, 2, 3, 5], [14, 6, 7, 15], [6, 11, 13, 0], [10, 1, 8, 9]];

fn operands(form: &Form, [reg, vvvv, rm, is4]: [u8; 4], memory: Option<Mem>) -> Option<Vec<Operand>> {
    let operand = |field: &Field| match (field, memory) {
        (Field::Reg(_), _) => Some(Operand::Register(reg)),
        (Field::Vvvv(_), _) => Some(Operand::Register(vvvv)),
        (Field::Is4, _) => Some(Operand::Register(is4)),
        (Field::Rm(..) | Field::RmRegister(_), None) => Some(Operand::Register(rm)),
        (Field::Rm(..) | Field::Memory(_) | Field::Address, Some(mem)) => Some(mem.into()),
        (Field::Vsib, Some(mem)) => Some(mem.indexed(rm, 4).into()),
        (Field::Imm8, _) => Some(3.into()),
        (Field::SignedImm8, _) => Some((-5).into()),
        (Field::Imm32, _) => Some((-0x0102_0304).into()),
        _ => None,
    };
    form.fields.iter().map(operand).collect()
}

/// The source and bytes of whatever `emit` adds.
fn sample(emit: impl FnOnce(&mut Assembler)) -> (String, Vec<u8>) {
    let mut assembler = Assembler::new(16, true);
    emit(&mut assembler);
    let generated = assembler.finish();
    (generated.listing.lines().skip(1).map(str::trim).collect::<Vec<_>>().join("; "), generated.bytes)
}

fn samples() -> Vec<(String, Vec<u8>)> {
    let mut samples = Vec::new();
    for form in forms::ALL {
        let in_memory = REGISTERS.into_iter().cycle().zip(ADDRESSES.map(Some));
        let choices = REGISTERS.into_iter().map(|registers| (registers, None)).chain(in_memory);
        for operands in choices.filter_map(|(registers, memory)| operands(form, registers, memory)) {
            let (source, bytes) = sample(|assembler| assembler.emit(form, &operands));
            // Two registers can be encoded either way round; this asks for the way that the form has.
            let direction = if let [Field::Reg(_), Field::Rm(..)] = form.fields { "{load} " } else { "" };
            samples.push((format!("{direction}{source}"), bytes));
        }
    }
    samples.dedup();

    for register in [Gpr(0), Gpr(5), Gpr(11)] {
        samples.push(sample(|assembler| assembler.move_immediate(register, 0x8000_0001)));
        samples.push(sample(|assembler| assembler.push(register)));
        samples.push(sample(|assembler| assembler.pop(register)));
    }
    samples.push(sample(Assembler::ret));
    samples.push(sample(|assembler| {
        let (first, second) = (assembler.constant([7; 8]), assembler.constant([0, 1, 2, 3, 4, 5, 6, 7]));
        assembler.emit(forms::VSHUFPS, &[Operand::Register(1), Operand::Register(9), second, 3.into()]);
        assembler.emit(forms::VMOVUPS, &[Operand::Register(8), first]);
    }));
    use Condition::*;
    for condition in [Always, Equal, NotEqual, Below, AboveOrEqual, Above, BelowOrEqual, Greater, LessOrEqual]
    {
        let (source, bytes) = sample(|assembler| {
            let label = assembler.new_label();
            assembler.jump(condition, label);
            assembler.address_of(label);
            assembler.bind(label);
        });
        samples.push((format!("{{disp32}} {source}"), bytes));
    }
    samples
}

/// The assembler's bytes for each source. Each gets a slot, whose last byte says how much of it is used.
fn assemble(sources: &[&str]) -> Vec<Vec<u8>> {
    const SLOT: usize = 128;
    let mut text = String::from(".intel_syntax noprefix\n");
    for (index, source) in sources.iter().enumerate() {
        let source = source.replace(".L0", &format!(".L{index}"));
        text += &format!(".balign {SLOT}, 0\n1: {source}\n2: .org 1b + {SLOT} - 1, 0\n.byte 2b - 1b\n");
    }
    let path = std::env::temp_dir().join(format!("skvm-x86-forms-{}", std::process::id()));
    let [source, object] = ["s", "o"].map(|extension| path.with_extension(extension));
    std::fs::write(&source, text).unwrap();
    assert!(Command::new("as").arg(&source).arg("-o").arg(&object).status().unwrap().success());
    assert!(
        Command::new("objcopy")
            .args(["-O", "binary", "-j", ".text"])
            .arg(&object)
            .status()
            .unwrap()
            .success()
    );
    let bytes = std::fs::read(&object).unwrap();
    [source, object].into_iter().for_each(|file| std::fs::remove_file(file).unwrap());
    bytes.chunks(SLOT).map(|slot| slot[..slot[SLOT - 1].into()].to_vec()).collect()
}

fn table<'a>(rows: impl Iterator<Item = (&'a str, &'a Vec<u8>)>) -> String {
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    rows.map(|(source, bytes)| format!("{}\t{source}\n", hex(bytes))).collect()
}

#[test]
fn every_form_has_the_assemblers_bytes() {
    let samples = samples();
    let sources: Vec<&str> = samples.iter().map(|(source, _)| source.as_str()).collect();
    if std::env::var_os("UPDATE_EXPECTED").is_some() {
        std::fs::write(RECORDED, table(sources.iter().copied().zip(&assemble(&sources)))).unwrap();
    }
    let ours = table(samples.iter().map(|(source, bytes)| (source.as_str(), bytes)));
    similar_asserts::assert_eq!(assembler: std::fs::read_to_string(RECORDED).unwrap(), ours: ours);
}

#[test]
fn rdx_is_loaded_again_after_anything_that_may_have_changed_it() {
    const SOURCE: Mem = Mem { base: Some(Gpr(7)), index: None, displacement: 64 };
    let loads = |between: &dyn Fn(&mut Assembler)| {
        let (listing, _) = sample(|assembler| {
            assembler.load_rdx(SOURCE);
            between(assembler);
            assembler.load_rdx(SOURCE);
        });
        listing.matches("mov rdx, qword ptr [rdi+64]").count()
    };
    let (rax, rcx) = (Operand::Register(0), Operand::Register(1));
    assert_eq!(loads(&|asm| asm.emit(forms::MOV, &[rax, RDX.at(0).into()])), 1);
    assert_eq!(loads(&|asm| asm.emit(forms::VMOVUPS, &[Operand::Register(2), rcx])), 1, "ymm2 isn't rdx");
    assert_eq!(loads(&|asm| asm.emit(forms::XOR, &[RDX.into(), rax])), 2);
    assert_eq!(loads(&|asm| asm.emit(forms::MUL, &[rcx])), 2);
    assert_eq!(loads(&|asm| asm.emit(forms::DIV, &[rcx])), 2);
    assert_eq!(loads(&|asm| asm.emit(forms::VMOVUPS_128_STORE, &[SOURCE.into(), rax])), 2);
    assert_eq!(loads(&|asm| asm.move_immediate(RDX, 1)), 2);
    assert_eq!(loads(&|asm| asm.load_rdx(SOURCE.plus(16))), 2);
    assert_eq!(loads(&|asm| _ = asm.here()), 2);
}
