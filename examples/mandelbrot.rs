//! Draws the Mandelbrot set in the terminal: a loop that lanes leave at different times, run a row at a time.

use skvm::{Arg, Builder};

const WIDTH: u32 = 78;
const HEIGHT: u32 = 31;
const SHADES: &[u8] = b"   ...,,,:::;;;+++***%%%###@";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let b = Builder::new();
    let (picture, shades) = (b.buffer(), b.constants(SHADES));
    let (column, row) = (b.lane_id(), b.param(0));
    let real = column.to_f32() * (3.0 / WIDTH as f32) - 2.2;
    let imaginary = row.to_f32() * (2.4 / (HEIGHT - 1) as f32) - 1.2;

    // Variables carry values from one trip to the next, and out of the loop.
    let (x, y, steps) = (b.var(real), b.var(imaginary), b.var(b.u32(0)));
    b.loop_(|exit| {
        let (xx, yy) = (x.get() * x.get(), y.get() * y.get());
        exit.break_if((xx + yy).gt(4.0) | steps.get().eq(shades.size() - 1));
        y.set((2.0 * x.get()).mul_add(y.get(), imaginary));
        x.set(xx - yy + real);
        steps.set(steps.get() + 1);
    });
    picture.index(row * (WIDTH + 1) + column, 1).store8(shades.gather8(steps.get()));

    let program = b.done()?;
    let mut text = vec![b'\n'; ((WIDTH + 1) * HEIGHT) as usize];
    let args = [Arg::write(&mut text)];
    let mut runner = program.bind(&args)?;
    (0..HEIGHT).try_for_each(|row| runner.run(WIDTH, [row, 0, 0, 0]))?;
    drop(runner);
    print!("{}", String::from_utf8(text)?);
    Ok(())
}
