//! Every instruction that is emitted, apart from branches to labels: a method, its opcode and its syntax.
//!
//! A group's header gives the operands and where they go in the word. A method is named for its mnemonic, and
//! works on vectors of words unless its suffix says otherwise. The tests check each row against an assembler.

use super::assembler::Assembler;
use super::operands::*;

macro_rules! forms {
    ($($operands:tt => $fields:expr, { $($name:ident $opcode:literal $syntax:tt;)* })*) => {
        impl Assembler {
            $($(forms!(@method $name $operands $opcode | $fields, $syntax);)*)*

            /// Emits each form once, with operands from `samples`.
            #[cfg(test)]
            pub fn every_form(&mut self, samples: &mut super::tests::Samples) {
                $($(forms!(@call self.$name $operands samples);)*)*
            }
        }
    };
    (@method $name:ident ($($operand:ident: $type:ty),*) $word:expr, $syntax:literal) => {
        forms!(@method $name ($($operand: $type),*) $word, ($syntax));
    };
    (@method $name:ident ($($operand:ident: $type:ty),*) $word:expr, ($($syntax:tt)*)) => {
        #[inline(never)]
        pub fn $name(&mut self, $($operand: $type),*) {
            self.put($word);
            if self.wants_listing() {
                self.list_line(format_args!($($syntax)*));
            }
        }
    };
    (@call $asm:ident.$name:ident ($($operand:ident: $type:ty),*) $samples:ident) => {
        $asm.$name($($samples.next::<$type>()),*)
    };
}

pub(super) type Unary = fn(&mut Assembler, V, V);
pub(super) type Binary = fn(&mut Assembler, V, V, V);
pub(super) type ByElement = fn(&mut Assembler, V, V, Element);

forms! {
    (d: V, n: V, m: V) => fields([d.0, n.0, m.0, 0]), {
        fadd      0x4E20_D400 "fadd {d}.4s, {n}.4s, {m}.4s";
        fsub      0x4EA0_D400 "fsub {d}.4s, {n}.4s, {m}.4s";
        fmul      0x6E20_DC00 "fmul {d}.4s, {n}.4s, {m}.4s";
        fdiv      0x6E20_FC00 "fdiv {d}.4s, {n}.4s, {m}.4s";
        fmla      0x4E20_CC00 "fmla {d}.4s, {n}.4s, {m}.4s";
        fmls      0x4EA0_CC00 "fmls {d}.4s, {n}.4s, {m}.4s";
        fmin      0x4EA0_F400 "fmin {d}.4s, {n}.4s, {m}.4s";
        fmax      0x4E20_F400 "fmax {d}.4s, {n}.4s, {m}.4s";
        fminnm    0x4EA0_C400 "fminnm {d}.4s, {n}.4s, {m}.4s";
        fmaxnm    0x4E20_C400 "fmaxnm {d}.4s, {n}.4s, {m}.4s";
        fcmeq     0x4E20_E400 "fcmeq {d}.4s, {n}.4s, {m}.4s";
        fcmge     0x6E20_E400 "fcmge {d}.4s, {n}.4s, {m}.4s";
        fcmgt     0x6EA0_E400 "fcmgt {d}.4s, {n}.4s, {m}.4s";
        fadd_2d   0x4E60_D400 "fadd {d}.2d, {n}.2d, {m}.2d";
        fsub_2d   0x4EE0_D400 "fsub {d}.2d, {n}.2d, {m}.2d";
        fmul_2d   0x6E60_DC00 "fmul {d}.2d, {n}.2d, {m}.2d";
        fdiv_2d   0x6E60_FC00 "fdiv {d}.2d, {n}.2d, {m}.2d";
        fmla_2d   0x4E60_CC00 "fmla {d}.2d, {n}.2d, {m}.2d";
        fcmeq_2d  0x4E60_E400 "fcmeq {d}.2d, {n}.2d, {m}.2d";
        fcmge_2d  0x6E60_E400 "fcmge {d}.2d, {n}.2d, {m}.2d";
        fcmgt_2d  0x6EE0_E400 "fcmgt {d}.2d, {n}.2d, {m}.2d";

        add       0x4EA0_8400 "add {d}.4s, {n}.4s, {m}.4s";
        sub       0x6EA0_8400 "sub {d}.4s, {n}.4s, {m}.4s";
        mul       0x4EA0_9C00 "mul {d}.4s, {n}.4s, {m}.4s";
        smin      0x4EA0_6C00 "smin {d}.4s, {n}.4s, {m}.4s";
        smax      0x4EA0_6400 "smax {d}.4s, {n}.4s, {m}.4s";
        umin      0x6EA0_6C00 "umin {d}.4s, {n}.4s, {m}.4s";
        umax      0x6EA0_6400 "umax {d}.4s, {n}.4s, {m}.4s";
        ushl      0x6EA0_4400 "ushl {d}.4s, {n}.4s, {m}.4s";
        sshl      0x4EA0_4400 "sshl {d}.4s, {n}.4s, {m}.4s";
        cmeq      0x6EA0_8C00 "cmeq {d}.4s, {n}.4s, {m}.4s";
        cmgt      0x4EA0_3400 "cmgt {d}.4s, {n}.4s, {m}.4s";
        cmhs      0x6EA0_3C00 "cmhs {d}.4s, {n}.4s, {m}.4s";
        umull_2d  0x2EA0_C000 "umull {d}.2d, {n}.2s, {m}.2s";
        umull2_2d 0x6EA0_C000 "umull2 {d}.2d, {n}.4s, {m}.4s";
        umull     0x2E60_C000 "umull {d}.4s, {n}.4h, {m}.4h";
        umull2    0x6E60_C000 "umull2 {d}.4s, {n}.8h, {m}.8h";
        addhn_4h  0x0E60_4000 "addhn {d}.4h, {n}.4s, {m}.4s";
        add_8h    0x4E60_8400 "add {d}.8h, {n}.8h, {m}.8h";
        sub_8h    0x6E60_8400 "sub {d}.8h, {n}.8h, {m}.8h";
        mul_8h    0x4E60_9C00 "mul {d}.8h, {n}.8h, {m}.8h";
        umin_8h   0x6E60_6C00 "umin {d}.8h, {n}.8h, {m}.8h";
        umax_8h   0x6E60_6400 "umax {d}.8h, {n}.8h, {m}.8h";
        cmeq_8h   0x6E60_8C00 "cmeq {d}.8h, {n}.8h, {m}.8h";
        cmgt_8h   0x4E60_3400 "cmgt {d}.8h, {n}.8h, {m}.8h";
        uqadd_8h  0x6E60_0C00 "uqadd {d}.8h, {n}.8h, {m}.8h";
        uqadd_16b 0x6E20_0C00 "uqadd {d}.16b, {n}.16b, {m}.16b";

        and       0x4E20_1C00 "and {d}.16b, {n}.16b, {m}.16b";
        bic       0x4E60_1C00 "bic {d}.16b, {n}.16b, {m}.16b";
        orr       0x4EA0_1C00 "orr {d}.16b, {n}.16b, {m}.16b";
        eor       0x6E20_1C00 "eor {d}.16b, {n}.16b, {m}.16b";
        bsl       0x6E60_1C00 "bsl {d}.16b, {n}.16b, {m}.16b";
        bit       0x6EA0_1C00 "bit {d}.16b, {n}.16b, {m}.16b";
        bif       0x6EE0_1C00 "bif {d}.16b, {n}.16b, {m}.16b";

        zip1      0x4E80_3800 "zip1 {d}.4s, {n}.4s, {m}.4s";
        zip2      0x4E80_7800 "zip2 {d}.4s, {n}.4s, {m}.4s";
        uzp1      0x4E80_1800 "uzp1 {d}.4s, {n}.4s, {m}.4s";
        uzp2      0x4E80_5800 "uzp2 {d}.4s, {n}.4s, {m}.4s";
        trn1      0x4E80_2800 "trn1 {d}.4s, {n}.4s, {m}.4s";
        trn2      0x4E80_6800 "trn2 {d}.4s, {n}.4s, {m}.4s";
        zip1_2d   0x4EC0_3800 "zip1 {d}.2d, {n}.2d, {m}.2d";
        zip2_2d   0x4EC0_7800 "zip2 {d}.2d, {n}.2d, {m}.2d";
        uzp1_8h   0x4E40_1800 "uzp1 {d}.8h, {n}.8h, {m}.8h";
        uzp2_8h   0x4E40_5800 "uzp2 {d}.8h, {n}.8h, {m}.8h";
        tbl       0x4E00_0000 "tbl {d}.16b, {{{n}.16b}}, {m}.16b";
        tbl_two   0x4E00_2000 ("tbl {d}.16b, {{{n}.16b, v{}.16b}}, {m}.16b", (n.0 + 1) % 32);
    }
    (d: V, n: V) => fields([d.0, n.0, 0, 0]), {
        fneg      0x6EA0_F800 "fneg {d}.4s, {n}.4s";
        fsqrt     0x6EA1_F800 "fsqrt {d}.4s, {n}.4s";
        frintm    0x4E21_9800 "frintm {d}.4s, {n}.4s";
        frintp    0x4EA1_8800 "frintp {d}.4s, {n}.4s";
        frintz    0x4EA1_9800 "frintz {d}.4s, {n}.4s";
        frintn    0x4E21_8800 "frintn {d}.4s, {n}.4s";
        fsqrt_2d  0x6EE1_F800 "fsqrt {d}.2d, {n}.2d";
        frintm_2d 0x4E61_9800 "frintm {d}.2d, {n}.2d";
        frintp_2d 0x4EE1_8800 "frintp {d}.2d, {n}.2d";
        frintz_2d 0x4EE1_9800 "frintz {d}.2d, {n}.2d";
        frintn_2d 0x4E61_8800 "frintn {d}.2d, {n}.2d";
        scvtf     0x4E21_D800 "scvtf {d}.4s, {n}.4s";
        fcvtzs    0x4EA1_B800 "fcvtzs {d}.4s, {n}.4s";
        fcvtns    0x4E21_A800 "fcvtns {d}.4s, {n}.4s";
        fcvtn_4h  0x0E21_6800 "fcvtn {d}.4h, {n}.4s";
        fcvtn_2s  0x0E61_6800 "fcvtn {d}.2s, {n}.2d";
        fcvtl     0x0E21_7800 "fcvtl {d}.4s, {n}.4h";
        fcvtl_2d  0x0E61_7800 "fcvtl {d}.2d, {n}.2s";
        neg       0x6EA0_B800 "neg {d}.4s, {n}.4s";
        xtn_8b    0x0E21_2800 "xtn {d}.8b, {n}.8h";
        xtn_4h    0x0E61_2800 "xtn {d}.4h, {n}.4s";
        xtn_2s    0x0EA1_2800 "xtn {d}.2s, {n}.2d";
        uxtl_8h   0x2F08_A400 "uxtl {d}.8h, {n}.8b";
        uxtl      0x2F10_A400 "uxtl {d}.4s, {n}.4h";
        uxtl2     0x6F10_A400 "uxtl2 {d}.4s, {n}.8h";
        uxtl_2d   0x2F20_A400 "uxtl {d}.2d, {n}.2s";
        umaxv     0x6EB0_A800 ("umaxv s{}, {n}.4s", d.0);
        addv_8h   0x4E71_B800 ("addv h{}, {n}.8h", d.0);
    }
    (d: V, n: V) => fields([d.0, n.0, n.0, 0]), {
        mov       0x4EA0_1C00 "mov {d}.16b, {n}.16b";
    }
    (d: V, pattern: Pattern) => fields([d.0, 0, 0, 0]) | pattern.bits(), {
        movi      0x4F00_0400 ("{}", pattern.syntax(d));
    }
    (d: V, n: V, m: Element) =>
        fields([d.0, n.0, m.register.0, 0]) | u32::from(m.lane & 1) << 21 | u32::from(m.lane >> 1) << 11, {
        fmul_by   0x4F80_9000 "fmul {d}.4s, {n}.4s, {m}";
        fmla_by   0x4F80_1000 "fmla {d}.4s, {n}.4s, {m}";
        fmls_by   0x4F80_5000 "fmls {d}.4s, {n}.4s, {m}";
        mul_by    0x4F80_8000 "mul {d}.4s, {n}.4s, {m}";
    }
    (d: V, n: V, shift: Imm<0, 31>) => fields([d.0, n.0, 0, 0]) | shift.get() << 16, {
        shl       0x4F20_5400 "shl {d}.4s, {n}.4s, {shift}";
    }
    (d: V, n: V, shift: Imm<1, 31>) => fields([d.0, n.0, 0, 0]) | (32 - shift.get()) << 16, {
        ushr      0x6F20_0400 "ushr {d}.4s, {n}.4s, {shift}";
        sshr      0x4F20_0400 "sshr {d}.4s, {n}.4s, {shift}";
    }
    (d: V, n: V, shift: Imm<1, 15>) => fields([d.0, n.0, 0, 0]) | shift.get() << 16, {
        shl_8h    0x4F10_5400 "shl {d}.8h, {n}.8h, {shift}";
    }
    (d: V, n: V, shift: Imm<1, 15>) => fields([d.0, n.0, 0, 0]) | (16 - shift.get()) << 16, {
        ushr_8h   0x6F10_0400 "ushr {d}.8h, {n}.8h, {shift}";
        sshr_8h   0x4F10_0400 "sshr {d}.8h, {n}.8h, {shift}";
    }

    (d: V, n: Element) => fields([d.0, n.register.0, 8 * n.lane, 0]), {
        dup       0x4E04_0400 "dup {d}.4s, {n}";
    }
    (d: V, n: X) => fields([d.0, n.0, 0, 0]), {
        dup_w     0x4E04_0C00 "dup {d}.4s, w{n}";
    }
    (d: X, n: Element) => fields([d.0, n.register.0, 8 * n.lane, 0]), {
        umov      0x0E04_3C00 "umov w{d}, {n}";
    }
    (d: X, n: V) => fields([d.0, n.0, 0, 0]), {
        fmov_w    0x1E26_0000 ("fmov w{d}, s{}", n.0);
        fmov_x    0x9E66_0000 ("fmov x{d}, d{}", n.0);
    }

    (d: X, n: X, m: X) => fields([d.0, n.0, m.0, 0]), {
        add_w     0x0B00_0000 "add w{d}, w{n}, w{m}";
        sub_w     0x4B00_0000 "sub w{d}, w{n}, w{m}";
        mul_w     0x1B00_7C00 "mul w{d}, w{n}, w{m}";
        udiv_w    0x1AC0_0800 "udiv w{d}, w{n}, w{m}";
        lsl_w     0x1AC0_2000 "lsl w{d}, w{n}, w{m}";
        lsr_w     0x1AC0_2400 "lsr w{d}, w{n}, w{m}";
        asr_w     0x1AC0_2800 "asr w{d}, w{n}, w{m}";
        and_w     0x0A00_0000 "and w{d}, w{n}, w{m}";
        bic_w     0x0A20_0000 "bic w{d}, w{n}, w{m}";
        orr_w     0x2A00_0000 "orr w{d}, w{n}, w{m}";
        eor_w     0x4A00_0000 "eor w{d}, w{n}, w{m}";
        add_x     0x8B00_0000 "add x{d}, x{n}, x{m}";
        sub_x     0xCB00_0000 "sub x{d}, x{n}, x{m}";
        and_x     0x8A00_0000 "and x{d}, x{n}, x{m}";
        orr_x     0xAA00_0000 "orr x{d}, x{n}, x{m}";
        eor_x     0xCA00_0000 "eor x{d}, x{n}, x{m}";
        umull_x   0x9BA0_7C00 "umull x{d}, w{n}, w{m}";
    }
    (d: X, n: X, m: X, a: X) => fields([d.0, n.0, m.0, a.0]), {
        umaddl    0x9BA0_0000 "umaddl x{d}, w{n}, w{m}, x{a}";
    }
    (d: X, n: X, m: X, shift: Imm<0, 4>) => fields([d.0, n.0, m.0, 0]) | shift.get() << 10, {
        add_index 0x8B20_4000 "add x{d}, x{n}, w{m}, uxtw {shift}";
        sub_index 0xCB20_4000 "sub x{d}, x{n}, w{m}, uxtw {shift}";
    }
    (d: X, n: X) => fields([d.0, n.0, 0, 0]), {
        rbit_w    0x5AC0_0000 "rbit w{d}, w{n}";
        clz_w     0x5AC0_1000 "clz w{d}, w{n}";
        high_word 0xD360_FC00 "lsr x{d}, x{n}, #32";
        ldar_w    0x88DF_FC00 "ldar w{d}, [x{n}]";
        ldaxr_w   0x885F_FC00 "ldaxr w{d}, [x{n}]";
        ldar_x    0xC8DF_FC00 "ldar x{d}, [x{n}]";
        ldaxr_x   0xC85F_FC00 "ldaxr x{d}, [x{n}]";
        ldrsw     0xB980_0000 "ldrsw x{d}, [x{n}]";
    }
    (status: X, t: X, n: X) => fields([t.0, n.0, status.0, 0]), {
        stlxr_w   0x8800_FC00 "stlxr w{status}, w{t}, [x{n}]";
        stlxr_x   0xC800_FC00 "stlxr w{status}, x{t}, [x{n}]";
    }
    (d: X, m: X) => fields([d.0, 0, m.0, 0]), {
        mov_w     0x2A00_03E0 "mov w{d}, w{m}";
        neg_x     0xCB00_03E0 "neg x{d}, x{m}";
    }
    (d: X, n: X, value: Imm<0, 4095>) => fields([d.0, n.0, 0, 0]) | value.get() << 10, {
        add_w_imm 0x1100_0000 "add w{d}, w{n}, {value}";
        sub_w_imm 0x5100_0000 "sub w{d}, w{n}, {value}";
        add_x_imm 0x9100_0000 "add x{d}, x{n}, {value}";
        add_pages 0x9140_0000 "add x{d}, x{n}, {value}, lsl #12";
    }
    (d: X, n: X, mask: Bitmask) => fields([d.0, n.0, 0, 0]) | mask.bits, {
        and_w_imm 0x1200_0000 "and w{d}, w{n}, {mask}";
        orr_w_imm 0x3200_0000 "orr w{d}, w{n}, {mask}";
        eor_w_imm 0x5200_0000 "eor w{d}, w{n}, {mask}";
    }
    (d: X, n: X, shift: Imm<0, 31>) => fields([d.0, n.0, 0, 0]) | shift.get() << 16, {
        lsr_w_imm 0x5300_7C00 "lsr w{d}, w{n}, {shift}";
        asr_w_imm 0x1300_7C00 "asr w{d}, w{n}, {shift}";
    }
    (d: X, n: X, shift: Imm<0, 31>) =>
        fields([d.0, n.0, 0, 0]) | ((32 - shift.get()) % 32) << 16 | (31 - shift.get()) << 10, {
        lsl_w_imm 0x5300_0000 "lsl w{d}, w{n}, {shift}";
    }
    (d: X, n: X, shift: Imm<1, 31>) => fields([d.0, n.0, 0, 0]) | (64 - shift.get()) << 16, {
        ubfiz     0xD340_7C00 "ubfiz x{d}, x{n}, {shift}, #32";
    }
    (d: X, value: Imm<0, 0xFFFF>) => fields([d.0, 0, 0, 0]) | value.get() << 5, {
        movz      0x5280_0000 "movz w{d}, {value}";
        movn      0x1280_0000 "movn w{d}, {value}";
        movz_high 0x52A0_0000 "movz w{d}, {value}, lsl #16";
        movk_high 0x72A0_0000 "movk w{d}, {value}, lsl #16";
    }

    (n: X, m: X) => fields([0, n.0, m.0, 0]), {
        cmp_w     0x6B00_001F "cmp w{n}, w{m}";
        cmp_x     0xEB00_001F "cmp x{n}, x{m}";
    }
    (n: X, value: Imm<0, 4095>) => fields([0, n.0, 0, 0]) | value.get() << 10, {
        cmp_w_imm 0x7100_001F "cmp w{n}, {value}";
        cmp_x_imm 0xF100_001F "cmp x{n}, {value}";
        cmn_x_imm 0xB100_001F "cmn x{n}, {value}";
    }
    (d: X, n: X, m: X, cond: Cond) => fields([d.0, n.0, m.0, 0]) | (cond as u32) << 12, {
        csel_w    0x1A80_0000 "csel w{d}, w{n}, w{m}, {cond}";
        csel_x    0x9A80_0000 "csel x{d}, x{n}, x{m}, {cond}";
    }
    (d: X, n: X, cond: Cond) => fields([d.0, n.0, n.0, 0]) | (cond as u32 ^ 1) << 12, {
        cinc_w    0x1A80_0400 "cinc w{d}, w{n}, {cond}";
    }
    (d: X, cond: Cond) => fields([d.0, 0, 0, 0]) | (cond as u32 ^ 1) << 12, {
        csetm_w   0x5A9F_03E0 "csetm w{d}, {cond}";
    }
    (n: X) => fields([0, n.0, 0, 0]), {
        br        0xD61F_0000 "br x{n}";
    }
    () => 0, {
        ret       0xD65F_03C0 "ret";
        nop       0xD503_201F "nop";
        dmb_ish   0xD503_3BBF "dmb ish";
    }

    (t: X, at: Offset<1>) => fields([t.0, 0, 0, 0]) | at.bits(), {
        ldrb      0x3940_0000 "ldrb w{t}, {at}";
        strb      0x3900_0000 "strb w{t}, {at}";
    }
    (t: X, at: Offset<2>) => fields([t.0, 0, 0, 0]) | at.bits(), {
        ldrh      0x7940_0000 "ldrh w{t}, {at}";
        strh      0x7900_0000 "strh w{t}, {at}";
    }
    (t: X, at: Offset<4>) => fields([t.0, 0, 0, 0]) | at.bits(), {
        ldr_w     0xB940_0000 "ldr w{t}, {at}";
        str_w     0xB900_0000 "str w{t}, {at}";
    }
    (t: X, at: Offset<8>) => fields([t.0, 0, 0, 0]) | at.bits(), {
        ldr_x     0xF940_0000 "ldr x{t}, {at}";
        str_x     0xF900_0000 "str x{t}, {at}";
    }
    (t: V, at: Offset<8>) => fields([t.0, 0, 0, 0]) | at.bits(), {
        ldr_d     0xFD40_0000 ("ldr d{}, {at}", t.0);
        str_d     0xFD00_0000 ("str d{}, {at}", t.0);
    }
    (t: V, at: Offset<16>) => fields([t.0, 0, 0, 0]) | at.bits(), {
        ldr_q     0x3DC0_0000 ("ldr q{}, {at}", t.0);
        str_q     0x3D80_0000 ("str q{}, {at}", t.0);
    }
    (t: [V; 2], at: Offset<16, 64>) => fields([t[0].0, 0, 0, t[1].0]) | at.bits(), {
        ldp_q     0xAD40_0000 ("ldp q{}, q{}, {at}", t[0].0, t[1].0);
        stp_q     0xAD00_0000 ("stp q{}, q{}, {at}", t[0].0, t[1].0);
    }
    (t: [V; 2]) => fields([t[0].0, 0, 0, t[1].0]), {
        push_d    0x6DBF_03E0 ("stp d{}, d{}, [sp, #-16]!", t[0].0, t[1].0);
        pop_d     0x6CC1_03E0 ("ldp d{}, d{}, [sp], #16", t[0].0, t[1].0);
    }
    (t: [X; 2]) => fields([t[0].0, 0, 0, t[1].0]), {
        push_x    0xA9BF_03E0 ("stp x{}, x{}, [sp, #-16]!", t[0], t[1]);
        pop_x     0xA8C1_03E0 ("ldp x{}, x{}, [sp], #16", t[0], t[1]);
    }
    (records: Records, at: Cursor) => records.bits() | at.bits(), {
        ld        0x0C40_0000 "ld{records}, {at}";
        st        0x0C00_0000 "st{records}, {at}";
    }
}
