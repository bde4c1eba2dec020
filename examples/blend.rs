//! Blends premultiplied pixels, and prints the program at every tier down to machine code.

use skvm::{Arg, Builder, Target, Tier};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Describe what happens to one pixel.
    let b = Builder::new();
    let (src, dst) = (b.varying(4), b.varying(4));
    let [s, d] = [src, dst]
        .map(|pixel| [0, 8, 16, 24].map(|shift| pixel.load32().extract(shift, 0xFF).unorm_to_f32(8)));
    let [red, green, blue, alpha] = [0, 1, 2, 3].map(|i| d[i].mul_add(1.0 - s[3], s[i]).to_unorm(8));
    dst.store32(red.pack(green, 8).pack(blue.pack(alpha, 8), 16));

    for tier in [Tier::Builder, Tier::Optimized, Tier::Program, Tier::Assembly] {
        println!("{tier:?}: {}", b.dump(tier, Target::X86_64)?);
    }

    // Compile it once, and run it on any number of them.
    let program = b.done()?;
    let reds = [0x0000_0000u32, 0x8000_0080, 0xFF00_00FF];
    let mut blues = [0xFFFF_0000u32; 3];
    program.eval(3, &[Arg::read(&reds), Arg::write(&mut blues)])?;
    println!("{:?} gave {blues:08X?}", program.backend());
    Ok(())
}
