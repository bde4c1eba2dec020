//! Entry points, specialization, reflection, bindings and dispatch.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use skvm::Arg;
use skvm::spirv::{
    BindingCount, BindingKind, Bindings, ComputePipeline, DataKind, DispatchError, ErrorKind, Module, Shader,
    ShaderStage, SpecValue, Specialization,
};

use crate::harness::{bytes, each_layout, each_pipeline, in_order, module};

fn saxpy() -> ComputePipeline {
    ComputePipeline::new(&Shader::new(&module("api/saxpy")).unwrap()).unwrap()
}

#[test]
fn every_invocation_runs_once_with_its_own_ids() {
    let grids = [
        ([1, 1, 1], [5, 2, 3]),
        ([8, 2, 1], [3, 2, 2]),
        ([24, 3, 2], [2, 1, 2]),
        ([3, 5, 2], [4, 2, 1]),
        ([24, 8, 2], [3, 2, 2]),
        ([8, 4, 1], [130, 1, 1]),
        ([4, 6, 1], [3, 2, 1]),
        ([40, 1, 1], [120, 1, 1]),
    ];
    for (name, (size, groups)) in ["api/ids", "api/ids_with_barrier", "api/ids_in_tiles"]
        .into_iter()
        .flat_map(|name| grids.map(|grid| (name, grid)))
    {
        let [width, height, depth] = [0, 1, 2].map(|axis| size[axis] * groups[axis]);
        let record = |index: u32| {
            let id = [index % width, index / width % height, index / width / height];
            let ([gx, gy, gz], [x, y, z]) =
                ([0, 1, 2].map(|axis| id[axis] / size[axis]), [0, 1, 2].map(|axis| id[axis] % size[axis]));
            [gx, gy, gz, 1, x, y, z, (z * size[1] + y) * size[0] + x]
        };
        let expected: Vec<u32> = (0..width * height * depth).flat_map(record).collect();

        let constants = Specialization::new().set(0, size[0]).set(1, size[1]).set(2, size[2]);
        each_pipeline(name, &constants, |pipeline| {
            for threads in [1, 3] {
                let mut buffers = [vec![0; expected.len()]];
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
                pool.install(|| pipeline.dispatch(groups, &in_order(&mut buffers))).unwrap();
                assert!(buffers[0] == expected, "on {threads} threads");
            }
            let mut buffers = [vec![0; expected.len()]];
            let bindings = in_order(&mut buffers);
            let dispatch = pipeline.bind(groups, &bindings).unwrap();
            for start in (0..dispatch.workgroup_count()).step_by(7) {
                dispatch.run_range(start..start + 7).unwrap();
            }
            drop(dispatch);
            assert!(buffers[0] == expected, "in ranges");
        });
    }
}

#[test]
fn only_a_shader_that_may_diverge_leaves_rows_for_tiles_or_workgroups() {
    let cases = [
        ("api/ids", 8u32, "a multiple of 8"),
        ("api/ids_in_tiles", 8, "a multiple of 32"),
        ("api/ids_in_tiles", 4, "exactly 32"),
    ];
    for (name, width, lanes) in cases {
        each_pipeline(name, &Specialization::new().set(0, width).set(1, 8u32).set(2, 1u32), |pipeline| {
            let (mut records, counts) = ([0u32; 8], [1u32; 3]);
            let args = [skvm::Arg::write(&mut records), skvm::Arg::read(&counts)];
            let error = pipeline.program().eval(1, &args).unwrap_err().to_string();
            assert!(error.contains(lanes), "{error}");
        });
    }
}

#[test]
fn a_base_moves_the_ids_but_not_the_count() {
    let (size, base, groups) = ([8, 2, 1], [2, 1, 3], [2, 2, 1]);
    let constants = Specialization::new().set(0, size[0]).set(1, size[1]).set(2, size[2]);
    // The shader's index is `(z * 4 + y) * 16 + x`, since it still sees two workgroups along x and y.
    let mut expected = vec![0; 8 * 320];
    for (x, y) in (16..32).flat_map(|x| (2..6).map(move |y| (x, y))) {
        let record = [x / 8, y / 2, 3, 1, x % 8, y % 2, 0, y % 2 * 8 + x % 8];
        expected[8 * ((3 * 4 + y) * 16 + x) as usize..][..8].copy_from_slice(&record);
    }
    for name in ["api/ids", "api/ids_with_barrier"] {
        each_pipeline(name, &constants, |pipeline| {
            let mut buffers = [vec![0; expected.len()]];
            let bindings = in_order(&mut buffers);
            pipeline.bind(groups, &bindings).unwrap().starting_at(base).unwrap().run().unwrap();
            for base in [[(1 << 28) - 2, 0, 0], [0, 0, u32::MAX]] {
                let moved = pipeline.bind(groups, &bindings).unwrap().starting_at(base);
                assert!(matches!(moved, Err(DispatchError::GridTooLarge { .. })));
            }
            assert!(buffers[0] == expected);
        });
    }
}

#[test]
fn empty_and_enormous_grids() {
    let (pipeline, mut buffers) = (saxpy(), [vec![1f32.to_bits(); 4], vec![0; 4]]);
    let mut bindings = in_order(&mut buffers);
    bindings.push_constants(&1f32);
    for groups in [[0, 1, 1], [1, 0, 1], [1, 1, 0]] {
        pipeline.dispatch(groups, &bindings).unwrap();
    }
    for groups in [[1 << 29, 1, 1], [1, 1 << 31, 1], [1 << 28, 1 << 30, 1 << 30]] {
        assert!(matches!(pipeline.dispatch(groups, &bindings), Err(DispatchError::GridTooLarge { .. })));
    }
    assert_eq!(buffers[1], [0; 4]);
}

/// Sets the flag a moment after the dispatch starts, and returns how that ended.
fn cancelled(
    pipeline: &ComputePipeline,
    groups: [u32; 3],
    bindings: &Bindings<'_>,
) -> Result<(), DispatchError> {
    let flag = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(Duration::from_millis(10));
            flag.store(true, Ordering::Relaxed);
        });
        pipeline.bind(groups, bindings)?.cancel_on(&flag).run()
    })
}

#[test]
fn endless_loops_and_grids_can_be_cancelled() {
    each_pipeline("api/endless", &Specialization::new(), |pipeline| {
        assert_eq!(
            cancelled(pipeline, [4, 1, 1], &in_order(&mut [vec![0; 2]])),
            Err(DispatchError::Cancelled)
        );
    });
    each_pipeline("api/saxpy", &Specialization::new(), |pipeline| {
        let outcome = cancelled(
            pipeline,
            [1 << 28, 1 << 16, 1 << 16],
            in_order(&mut [vec![], vec![]]).push_constants(&0),
        );
        assert_eq!(outcome, Err(DispatchError::Cancelled));
    });
}

#[test]
fn errors_name_the_binding() {
    let (pipeline, words) = (saxpy(), [0u32; 4]);
    let message = |bindings: &Bindings<'_>| pipeline.dispatch([1; 3], bindings).unwrap_err().to_string();
    let mut bindings = Bindings::new();
    bindings.buffer(0, 0, Arg::read(&words)).buffer(1, 1, Arg::read(&words));
    assert_eq!(message(&bindings), "the shader uses set 0, binding 1 (`Y`), but nothing is bound there");
    assert_eq!(
        message(bindings.buffer(0, 1, Arg::read(&words))),
        "the shader reads push constants, but none were given"
    );
    assert_eq!(
        message(bindings.push_constants(&0)),
        "set 0, binding 1 (`Y`): the shader writes it, but it is read-only"
    );
}

#[test]
fn each_entry_point_needs_only_its_own_bindings() {
    let module = module("api/entry_points");
    let listed: Vec<_> = module.entry_points().iter().map(|entry| (entry.name(), entry.stage())).collect();
    assert_eq!(listed, [("first", ShaderStage::Compute), ("second", ShaderStage::Compute)]);

    // The second halves a denormal, which must stay one.
    for (name, binding, expected) in [("first", 0, 0.5f32.to_bits()), ("second", 1, 3)] {
        let shader = Shader::specialized(&module, Some(name), &Specialization::new()).unwrap();
        let mut word = [6u32];
        let pipeline = ComputePipeline::new(&shader).unwrap();
        pipeline.dispatch([1; 3], Bindings::new().buffer(0, binding, Arg::write(&mut word))).unwrap();
        assert_eq!(word, [expected]);
    }
    let message = |name| Shader::specialized(&module, name, &Specialization::new()).unwrap_err().to_string();
    let listing = "the module has `first` (GLCompute), `second` (GLCompute)";
    assert_eq!(message(None), format!("several entry points match; {listing}"));
    assert_eq!(message(Some("main")), format!("no entry point is named `main`; {listing}"));
}

#[test]
fn either_byte_order() {
    let mut swapped = bytes("api/saxpy");
    swapped.chunks_mut(4).for_each(<[u8]>::reverse);
    let shader = Shader::new(&Module::parse(&swapped).unwrap()).unwrap();
    assert_eq!(shader.interface().to_string(), saxpy().shader().interface().to_string());
    assert_eq!(ComputePipeline::new(&shader).unwrap().program().to_string(), saxpy().program().to_string());
}

#[test]
fn specialization_sets_lengths_branches_and_derived_constants() {
    let cases: Vec<_> = (0..9).map(|x| [x, 0, 0, 0]).collect();
    each_layout("api/specialized", &Specialization::new(), |run| {
        run.check(&cases, Bindings::new(), |[x, ..], _, put| {
            put.uint(if x < 2 { x + 1 } else { 0 }).int(-1).float(1.5).long(3).int(-2);
        });
    });
    let constants = Specialization::new()
        .set(0, 3)
        .set(1, 4)
        .set(2, true)
        .set(3, 1u64 << 40)
        .set(4, SpecValue::Bits(0x180));
    each_layout("api/specialized", &constants.set(77, false), |run| {
        run.check(&cases, Bindings::new(), |[x, ..], _, put| {
            put.uint(if x < 7 { x + 1 } else { 0 }).int(-1).float(4.0).long(3 << 40).int(-128).uint(7);
        });
    });
}

#[test]
fn a_specialization_must_fit_its_constant() {
    let module = module("api/specialized");
    assert_eq!(module.spec_ids(), [0, 1, 2, 3, 4, 100]);
    let error = |id, value: SpecValue| {
        Shader::specialized(&module, None, &Specialization::new().set(id, value)).unwrap_err()
    };
    assert_eq!(
        error(0, 0.5.into()).kind().to_string(),
        "specialization constant 0 is i32, which can't hold 0.5"
    );
    assert!(matches!(error(4, 256.into()).kind(), ErrorKind::Specialization { spec_id: 4, .. }));
    assert!(matches!(error(1, 1e40.into()).kind(), ErrorKind::Specialization { spec_id: 1, .. }));
    assert!(matches!(error(2, 2.into()).kind(), ErrorKind::Specialization { spec_id: 2, .. }));
    assert!(error(0, 0.into()).to_string().contains("an array's length"));
}

#[test]
fn an_error_names_the_constants_behind_it() {
    let outcome = |constants: Specialization| {
        let shader = Shader::specialized(&module("api/defaults"), None, &constants);
        shader.and_then(|shader| ComputePipeline::new(&shader)).map(drop).map_err(|error| error.to_string())
    };
    let with_head = |head: i32| Specialization::new().set(0, head);
    assert_eq!(outcome(with_head(8)), Ok(()));
    for (constants, ending) in [
        (
            Specialization::new(),
            "is 0, and must be from 1 to 2³² - 1; it depends on specialization constant 0 (`HEAD`), which is left at its default",
        ),
        (
            with_head(-8),
            "is -2, and must be from 1 to 2³² - 1; it depends on specialization constant 0 (`HEAD`), which is set to -8",
        ),
        (
            with_head(1 << 24),
            "`workgroup_bytes`, which is 1048576; it depends on specialization constant 0 (`HEAD`), which is set to 16777216",
        ),
        (
            with_head(8).set(2, 0),
            "zero: [0, 1, 1]; it depends on specialization constant 2, which is set to 0",
        ),
    ] {
        let message = outcome(constants).unwrap_err();
        assert!(message.ends_with(ending), "{message}");
    }
}

#[test]
fn reflection_gives_names_and_layouts() {
    let shader = Shader::new(&module("api/reflection")).unwrap();
    let interface = shader.interface();
    let expected = "\
Compute shader `main`, in workgroups of 2×3×1
  input LocalInvocationIndex: u32
  0:7 StorageBuffer outputs[], written
    +0 count: i32
    +8 values: [vec2<f32>], stride 8
  1:4 UniformBuffer scene
    +0 view: mat4<vec4<f32>>
    +64 skew: mat2<vec3<f32>>
    +112 lights: [struct Light; 2], stride 16
  push constants
    +8 index: u32
";
    similar_asserts::assert_eq!(interface.to_string(), expected);

    let outputs = interface.binding("Output").unwrap();
    assert_eq!(
        (outputs.kind(), outputs.count(), outputs.ty().size()),
        (BindingKind::StorageBuffer, BindingCount::Runtime, Some(8))
    );
    let scene = interface.binding("scene").unwrap().ty();
    let (skew, light) =
        (scene.field("skew").unwrap().ty(), scene.field("lights").unwrap().ty().element().unwrap());
    assert_eq!(
        (skew.stride(), skew.element().unwrap().stride(), scene.size()),
        (Some(4), Some(16), Some(144))
    );
    let power = light.field("power").unwrap();
    assert_eq!((power.offset(), power.ty().kind()), (12, DataKind::Float(32)));
    assert!(interface.binding("Unused").is_none());
}
