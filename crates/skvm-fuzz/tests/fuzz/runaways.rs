//! Dispatches and draws that would take for ever, or nearly. A test cancels them, and a benchmark times that.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use skvm::pixel::Format;
use skvm::spirv::{Bindings, ComputePipeline, DispatchError, Module, Shader, Specialization};
use skvm::{Arg, Options};
use skvm_raster::{Attachment, Draw, Indices, MAX_SIZE, Pass, Pipeline, Renderer};

use self::Runaway::{Dispatch, Instances, Restarts};
use self::Work::*;

/// What each invocation does: see `shaders/work.glsl`.
#[derive(Clone, Copy)]
pub enum Work {
    Nothing,
    EndlessLoop,
    NoLoop,
    LargeArray,
    EndlessBarriers,
    ManyBarriers,
}

#[derive(Clone, Copy)]
pub enum Runaway {
    /// The work, the invocations in a workgroup, and the grid.
    Dispatch(Work, u32, [u32; 3]),
    /// As many instances as there can be, of triangles that are degenerate or else cover the largest framebuffer.
    Instances { vertices: u32, vertex: Work, fragment: Option<Work> },
    /// The same, of one triangle after a great many indices that restart.
    Restarts,
}

const MOST: u32 = i32::MAX as u32;

pub const ALL: &[(&str, Runaway)] = &[
    ("a huge grid of tiny workgroups", Dispatch(Nothing, 1, [1, MOST, MOST])),
    ("huge rows", Dispatch(Nothing, 1, [MOST, MOST, 1])),
    ("an endless loop", Dispatch(EndlessLoop, 64, [64, 1, 1])),
    ("barriers in an endless loop", Dispatch(EndlessBarriers, 4096, [64, 1, 1])),
    ("a long shader with no loop", Dispatch(NoLoop, 4096, [4096, MOST, 1])),
    ("many barriers with no loop", Dispatch(ManyBarriers, 4096, [4096, MOST, 1])),
    ("a megabyte for each invocation", Dispatch(LargeArray, 4096, [4096, MOST, 1])),
    ("a huge instance count", Instances { vertices: 3, vertex: Nothing, fragment: None }),
    ("a huge vertex count", Instances { vertices: u32::MAX, vertex: Nothing, fragment: None }),
    ("a huge count of restarts", Restarts),
    ("an endless vertex shader", Instances { vertices: 3, vertex: EndlessLoop, fragment: None }),
    ("a long vertex shader", Instances { vertices: u32::MAX, vertex: NoLoop, fragment: None }),
    ("endless overdraw", Instances { vertices: 3, vertex: Nothing, fragment: Some(Nothing) }),
    ("an endless fragment shader", Instances { vertices: 3, vertex: Nothing, fragment: Some(EndlessLoop) }),
    ("a long fragment shader", Instances { vertices: 3, vertex: Nothing, fragment: Some(NoLoop) }),
];

/// Runs until the flag is set, and returns whether it ended with a cancellation error.
pub type Run<'a> = &'a mut (dyn FnMut(&AtomicBool) -> bool + Send);

impl Runaway {
    /// Compiles it, and calls `user` with a function that runs it.
    pub fn compile(self, options: &Options, user: impl FnOnce(Run<'_>)) {
        let mut bindings = Bindings::new();
        bindings.buffer(0, 0, Arg::read(&[0u32; 16])).buffer(0, 1, Arg::write::<u32>(&mut []));
        let (vertices, vertex, fragment) = match self {
            Dispatch(work, size, groups) => {
                let shader = shader(include_bytes!("shaders/runaway.comp.spv"), work, size);
                let pipeline = ComputePipeline::with_options(&shader, options).unwrap();
                return user(&mut |cancel| {
                    let dispatch = pipeline.bind(groups, &bindings).unwrap();
                    dispatch.cancel_on(cancel).run() == Err(DispatchError::Cancelled)
                });
            }
            Instances { vertices, vertex, fragment } => (Some(vertices), vertex, fragment),
            Restarts => (None, Nothing, None),
        };
        let vertex = shader(include_bytes!("shaders/runaway.vert.spv"), vertex, fragment.map_or(0, |_| 4));
        let fragment = shader(include_bytes!("shaders/runaway.frag.spv"), fragment.unwrap_or(Nothing), 0);
        let pipeline = Pipeline::new(&vertex, &fragment).unwrap().primitive_restart(true);
        let indices = [vec![u8::MAX; 1 << 20], vec![0; 3]].concat();
        let draw = match vertices {
            Some(vertices) => Draw::new(&pipeline, 0..vertices),
            None => Draw::indexed(&pipeline, Indices::U8(&indices)),
        };
        let pass = Pass::new(MAX_SIZE, MAX_SIZE).color(0, Attachment::transient(Format::R8_UNORM));
        let pass = pass.draw(draw.instances(0..u32::MAX).bindings(&bindings));
        let mut renderer = Renderer::with_options(options);
        renderer.prepare(&pass).unwrap();
        user(&mut |cancel| {
            matches!(renderer.render_until(&pass, cancel), Err(skvm_raster::Error::Cancelled))
        });
    }
}

fn shader(spirv: &[u8], work: Work, size: u32) -> Shader {
    let constants = Specialization::new().set(0, work as u32).set(1, size);
    Shader::specialized(&Module::parse(spirv).unwrap(), None, &constants).unwrap()
}

/// Runs it on some threads, cancels it after a `delay`, and returns how much longer it went on.
///
/// # Panics
/// If it doesn't end with a cancellation error.
pub fn cancel(run: Run<'_>, threads: usize, delay: Duration) -> Duration {
    let (pool, flag) =
        (rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap(), AtomicBool::new(false));
    std::thread::scope(|scope| {
        let cancelled_at = scope.spawn(|| {
            std::thread::sleep(delay);
            let now = Instant::now();
            flag.store(true, Ordering::Relaxed);
            now
        });
        assert!(pool.install(|| run(&flag)), "it didn't say that it was cancelled");
        Instant::now() - cancelled_at.join().unwrap()
    })
}
