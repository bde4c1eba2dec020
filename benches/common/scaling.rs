//! Programs of any size, in the shapes that tend to make a compiler superlinear.

use skvm::{Builder, U32};

/// A size, and ten times that. A program has a few instructions for each unit.
pub const SIZES: [u32; 2] = [500, 5000];

type Body = for<'b> fn(&'b Builder, U32<'b>, u32) -> U32<'b>;

#[derive(Clone, Copy)]
pub struct Shape {
    pub name: &'static str,
    body: Body,
}

pub const SHAPES: [Shape; 9] = [
    Shape { name: "straight line", body: straight_line },
    Shape { name: "many live values", body: many_live_values },
    Shape { name: "many accesses", body: many_accesses },
    Shape { name: "many branches", body: many_branches },
    Shape { name: "many breaks", body: many_breaks },
    Shape { name: "nested branches", body: nested_branches },
    Shape { name: "nested loops", body: nested_loops },
    Shape { name: "many variables", body: many_variables },
    Shape { name: "many barriers", body: many_barriers },
];

impl Shape {
    pub fn record(self, size: u32) -> Builder {
        let b = Builder::new();
        let io = b.varying(4);
        io.store32((self.body)(&b, io.load32(), size));
        b
    }
}

fn straight_line<'b>(_: &'b Builder, x: U32<'b>, size: u32) -> U32<'b> {
    (0..size).fold(x, |y, i| (y * y + i) ^ x >> (i % 32))
}

fn many_live_values<'b>(_: &'b Builder, x: U32<'b>, size: u32) -> U32<'b> {
    let powers: Vec<_> = std::iter::successors(Some(x), |&y| Some(y * x)).take(size as usize).collect();
    powers.iter().rev().fold(x, |sum, &power| (sum + power) >> 1)
}

fn many_accesses<'b>(b: &'b Builder, x: U32<'b>, size: u32) -> U32<'b> {
    let (buffer, uniforms) = (b.buffer(), b.uniforms(0));
    (0..size).fold(x, |sum, i| {
        buffer.index(b.lane_id(), 4 * size).offset(4 * i).store32(sum);
        sum + uniforms.gather32(i) + buffer.gather32(sum)
    })
}

fn many_branches<'b>(b: &'b Builder, x: U32<'b>, size: u32) -> U32<'b> {
    let y = b.var(x);
    for i in 0..size {
        let selector = if i % 2 == 0 { y.get() } else { b.param(0) };
        b.if_else(selector.lt(i), || y.set(y.get() * x), || y.set(y.get() + i));
    }
    y.get()
}

fn many_breaks<'b>(b: &'b Builder, x: U32<'b>, size: u32) -> U32<'b> {
    let y = b.var(x);
    b.block(|done| {
        for i in 0..size {
            y.set(y.get() * x + i);
            done.break_if(y.get().eq(i));
        }
    });
    y.get()
}

fn nested_branches<'b>(b: &'b Builder, x: U32<'b>, size: u32) -> U32<'b> {
    let y = b.var(x);
    let open = |i| {
        let skip = b.begin_block();
        skip.break_if(y.get().eq(i));
        y.set(y.get() * x);
        skip
    };
    for block in (0..size).map(open).collect::<Vec<_>>().into_iter().rev() {
        block.end();
        y.set(y.get() ^ x);
    }
    y.get()
}

fn nested_loops<'b>(b: &'b Builder, x: U32<'b>, size: u32) -> U32<'b> {
    let y = b.var(x);
    let open = |_| {
        let (counter, exit, repeat) = (b.var(b.u32(0)), b.begin_block(), b.begin_loop());
        exit.break_if(counter.get().ge(x));
        counter.set(counter.get() + 1);
        y.set(y.get() + counter.get());
        (repeat, exit)
    };
    for (repeat, exit) in (0..size).map(open).collect::<Vec<_>>().into_iter().rev() {
        repeat.end();
        exit.end();
    }
    y.get()
}

/// Every variable is carried round one loop, and each has a branch of its own in it.
fn many_variables<'b>(b: &'b Builder, x: U32<'b>, size: u32) -> U32<'b> {
    let variables: Vec<_> = (0..size).map(|i| b.var(b.param(0) + i)).collect();
    b.loop_(|exit| {
        for pair in variables.windows(2) {
            b.if_(pair[1].get().lt(x), || pair[0].set(pair[0].get() + pair[1].get()));
        }
        variables[variables.len() - 1].set(x);
        exit.break_if(variables[0].get().gt(b.param(1)));
    });
    variables.iter().fold(x, |sum, variable| sum ^ variable.get())
}

fn many_barriers<'b>(b: &'b Builder, x: U32<'b>, size: u32) -> U32<'b> {
    let shared = b.workgroup_memory(1024);
    (0..size).fold(x, |sum, i| {
        shared.scatter32(b.lane_id(), sum);
        b.barrier();
        sum + shared.gather32(b.lane_id() ^ (i % 256))
    })
}
