//! SPIR-V's image instructions, with values worked out on paper. The sources are in `tests/spirv/shaders/images`.

use std::collections::HashSet;

use skvm::image::{AddressMode, Border, CompareOp, Dim, Filter, ImageLayout, ImageView, Sampler};
use skvm::pixel::Format;
use skvm::spirv::{Bindings, ComputePipeline, FragmentShader, Module, Port, Shader};
use skvm::{Arg, BackendChoice, Builder, Options};

macro_rules! shader {
    ($name:literal) => {
        Shader::new(
            &Module::parse(include_bytes!(concat!("../spirv/shaders/images/", $name, ".spv"))).unwrap(),
        )
        .unwrap()
    };
}

/// Each texel of an image over these is its own index.
static COUNTING: [f32; 64] = {
    let (mut texels, mut i) = ([0.0; 64], 0);
    while i < texels.len() {
        texels[i] = i as f32;
        i += 1;
    }
    texels
};

fn floats(dim: Dim, size: [u32; 3]) -> ImageLayout {
    ImageLayout::new(Format::R32_SFLOAT, dim, size)
}

fn counting(layout: ImageLayout) -> ImageView<'static> {
    ImageView::new(&layout, Arg::read(&COUNTING)).unwrap()
}

fn pipelines(shaders: [Shader; 2]) -> impl Iterator<Item = ComputePipeline> {
    shaders.into_iter().flat_map(|shader| {
        let compile =
            move |backend| ComputePipeline::with_options(&shader, &Options::new().backend(backend)).unwrap();
        BackendChoice::available().into_iter().map(compile)
    })
}

/// The vectors that one workgroup leaves at binding 0.
fn results<const N: usize>(pipeline: &ComputePipeline, bindings: &Bindings<'_>) -> [[f32; 4]; N] {
    let mut results = [[-1.0; 4]; N];
    let mut bindings = bindings.clone();
    pipeline.dispatch([1; 3], bindings.buffer(0, 0, Arg::write(&mut results))).unwrap();
    results
}

fn sample_bindings() -> Bindings<'static> {
    let plane = floats(Dim::D2, [4, 4, 1]).levels(3);
    let (rows, cubes) = (floats(Dim::D1, [4, 1, 1]).layers(3), floats(Dim::Cube, [1; 3]).layers(12));
    let mut bindings = Bindings::new();
    for (binding, layout) in (1..).zip([plane.clone(), rows, floats(Dim::D3, [2, 3, 4]), cubes, plane]) {
        bindings.image(0, binding, &counting(layout)).sampler(0, binding, Sampler::new());
    }
    bindings
}

#[test]
fn sampling_gathers_and_queries() {
    let want = [
        [9.0, 18.0, 7.0, 9.0],
        [18.0, 19.0, 19.0, 11.0],
        [11.0, 22.0, 9.0, 5.0],
        [9.0, 10.0, 6.0, 5.0],
        [4.0, 5.0, 1.0, 0.0],
        [5.0, 7.0, 8.0, 1.0],
        [1.0; 4],
        [1.0, 1.0, 0.0, 0.0],
        [1.0, 0.0, 1.0, 1.0],
        [2.0, 2.0, 4.0, 3.0],
        [1.0, 1.0, 2.0, 3.0],
        [2.0, 3.0, 4.0, 0.0],
    ];
    pipelines([shader!("sample"), shader!("sample.opt")])
        .for_each(|pipeline| assert_eq!(results(&pipeline, &sample_bindings()), want));
}

#[test]
fn one_pipeline_follows_what_is_bound() {
    let pipeline = ComputePipeline::new(&shader!("sample")).unwrap();
    let (mut wider, mut linear) = (sample_bindings(), sample_bindings());
    wider.image(0, 1, &counting(floats(Dim::D2, [8, 4, 1]).levels(2)));
    linear.sampler(0, 1, Sampler::new().filter(Filter::Linear));
    let firsts =
        [&sample_bindings(), &wider, &linear, &wider].map(|bindings| results::<1>(&pipeline, bindings)[0]);
    assert_eq!(
        firsts.map(|first| [first[0], first[1]]),
        [[9.0, 18.0], [19.0, 37.0], [9.0, 17.75], [19.0, 37.0]]
    );

    let key = |bindings| pipeline.shader().image_key(bindings).unwrap();
    let plain = sample_bindings();
    assert!(key(&plain) == key(&wider) && key(&plain) != key(&linear));
    let specialized = pipeline.shader().with_images(&plain).unwrap();
    assert_eq!(
        [&wider, &linear, &Bindings::new()].map(|other| specialized.suits(other)),
        [true, false, false]
    );
}

#[test]
fn a_samplers_numbers_are_data() {
    let (layout, texels) = crate::sampling::pyramid(Dim::D2);
    let view = ImageView::new(&layout, Arg::read(&texels)).unwrap();
    let base = Sampler::new().mipmap(Filter::Linear).address(AddressMode::ClampToBorder);
    let sampler = |[bias, min, max, red]: [f32; 4]| {
        base.lod_bias(bias)
            .lod_range(min, max)
            .anisotropy(2.0 + red)
            .border(Border::Custom([red.to_bits(); 4]))
    };
    // The shader asks for level 1, inside the image and then outside it, of one sampler and of an array of two.
    let cases = [([0.5, 0.25, 3.0, 7.0], 1.5), ([-1.0, 0.25, 3.0, 8.0], 0.25), ([9.0, 1.0, 2.75, 9.0], 2.75)];
    for backend in BackendChoice::available() {
        let pipeline =
            ComputePipeline::with_options(&shader!("numbers"), &Options::new().backend(backend)).unwrap();
        let mut keys = HashSet::new();
        for [(first, first_level), (second, second_level)] in
            [0, 1, 2].map(|i| [cases[i], cases[(i + 1) % 3]])
        {
            let mut bindings = Bindings::new();
            bindings.image(0, 1, &view).sampler(0, 2, sampler(first));
            bindings.sampler_array(0, 3, &[sampler(first), sampler(second)]);
            let want = [
                [first_level, first[3], first_level, first[3]],
                [first_level, first[3], second_level, second[3]],
            ];
            assert_eq!(results(&pipeline, &bindings), want);
            keys.insert(pipeline.shader().image_key(&bindings).unwrap());
        }
        assert_eq!(keys.len(), 1);
    }
}

#[test]
fn storage_images_and_texel_buffers() {
    for pipeline in pipelines([shader!("storage"), shader!("storage.opt")]) {
        let (mut pixels, mut samples, mut faces) =
            ([[1u8, 2, 3, 4], [5, 6, 7, 8]], [-1i32; 128], [0.5f32; 6]);
        let (mut counters, pairs) = ([100u32, 7, 8, 7], [[0i8, -3], [0, 4], [0, -5]]);
        let mut bindings = Bindings::new();
        let images = [
            (ImageLayout::new(Format::R8G8B8A8_UNORM, Dim::D2, [2, 1, 1]), Arg::write(&mut pixels)),
            (
                ImageLayout::new(Format::R32_SINT, Dim::D2, [1; 3]).layers(2).samples(64),
                Arg::write(&mut samples),
            ),
            (floats(Dim::Cube, [1; 3]), Arg::write(&mut faces)),
            (ImageLayout::new(Format::R32_UINT, Dim::D1, [4, 1, 1]), Arg::write(&mut counters)),
            (ImageLayout::new(Format::R8G8_SINT, Dim::D1, [3, 1, 1]), Arg::read(&pairs)),
        ];
        for (binding, (layout, texels)) in (1..).zip(images) {
            bindings.image(0, binding, &ImageView::new(&layout, texels).unwrap());
        }
        assert_eq!(
            results(&pipeline, &bindings),
            [-1.0, -1.0, -2.0, -3.0].map(|least| [least, 64.0, 2.0, 4.0])
        );
        drop(bindings);
        assert_eq!(pixels, [[2, 3, 4, 1], [6, 7, 8, 5]]);
        assert_eq!(samples[123..], [-1, -1, -1, -2, -3]);
        assert_eq!(faces, [0.5, -3.0, 4.0, -5.0, 0.0, 0.5]);
        assert_eq!(counters, [140, 100, 8, 120]);
    }
}

#[test]
fn arrays_of_images_and_samplers() {
    let images = [floats(Dim::D2, [2, 2, 1]), floats(Dim::D2, [4, 4, 1]).levels(2), floats(Dim::D3, [2; 3])]
        .map(counting);
    let samplers = [Sampler::new(), Sampler::new().address(AddressMode::ClampToEdge)];
    let mut bindings = Bindings::new();
    bindings.image_array(0, 1, &images).sampler_array(0, 2, &samplers);
    bindings.image_array(0, 3, &[&images[1]; 3].map(Clone::clone)).sampler_array(0, 3, &samplers);
    let want = [[0.0, 0.0, 5.0], [3.0, 0.0, 15.0], [5.0, 7.0, 0.0], [15.0, 0.0, 0.0], [0.0; 3], [0.0; 3]];
    for pipeline in pipelines([shader!("bindless"), shader!("bindless.opt")]) {
        assert_eq!(results(&pipeline, &bindings), want.map(|[x, y, z]| [x, y, z, 4.0]));
    }
}

#[test]
fn a_borrowed_image_serves_as_an_array_of_one() {
    let image = counting(floats(Dim::D2, [2, 2, 1]));
    let (mut copied, mut borrowed) = (Bindings::new(), Bindings::new());
    let clamping = Sampler::new().address(AddressMode::ClampToEdge);
    for (image_binding, sampler_binding) in [(1, 2), (3, 3)] {
        copied.image(0, image_binding, &image).sampler(0, sampler_binding, clamping);
        borrowed.image_ref(0, image_binding, &image).sampler(0, sampler_binding, clamping);
    }
    let pipeline = ComputePipeline::new(&shader!("bindless")).unwrap();
    let want = results::<6>(&pipeline, &copied);
    assert_eq!(want[1][0], 3.0);
    assert_eq!(results(&pipeline, &borrowed), want);
}

#[test]
fn neither_the_length_of_an_array_nor_where_each_kind_is_needs_compiling() {
    let images = [floats(Dim::D2, [2, 2, 1]), floats(Dim::D2, [4, 4, 1]).levels(2)].map(counting);
    let samplers = [Sampler::new(), Sampler::new().address(AddressMode::ClampToEdge)];
    let [short, long] = [&[0, 1][..], &[0, 0, 1, 0, 1]].map(|picks| {
        let images = Vec::from_iter(picks.iter().map(|&i| images[i].clone()));
        let samplers = Vec::from_iter(picks.iter().map(|&i| samplers[i]));
        let mut bindings = Bindings::new();
        for (image, sampler) in [(1, 2), (3, 3)] {
            bindings.image_array(0, image, &images).sampler_array(0, sampler, &samplers);
        }
        bindings
    });
    let shader = shader!("bindless");
    assert_eq!(shader.image_key(&short).unwrap(), shader.image_key(&long).unwrap());
    let pipeline = ComputePipeline::new(&shader).unwrap();
    let firsts = |bindings| results::<6>(&pipeline, bindings).map(|result| result[0]);
    assert_eq!(firsts(&short), [0.0, 3.0, 5.0, 15.0, 0.0, 0.0]);
    assert_eq!(firsts(&long), [0.0, 0.0, 0.0, 0.0, 5.0, 5.0]);
}

#[test]
fn a_null_view_suits_every_kind_of_binding() {
    let mut bindings = Bindings::new();
    for binding in 1..=5 {
        bindings.image(0, binding, &ImageView::null()).sampler(0, binding, Sampler::new());
    }
    for pipeline in pipelines([shader!("sample"), shader!("sample.opt")]) {
        assert_eq!(results(&pipeline, &bindings), [[0.0; 4]; 12]);
    }
    for pipeline in pipelines([shader!("storage"), shader!("storage.opt")]) {
        assert_eq!(results(&pipeline, &bindings), [[0.0; 4]; 4]);
    }
    let images = [ImageView::null(), counting(floats(Dim::D2, [4, 4, 1]))];
    bindings.image_array(0, 1, &images).image_array(0, 3, &images);
    for pipeline in pipelines([shader!("bindless"), shader!("bindless.opt")]) {
        let want = [[0.0, 0.0], [0.0, 5.0], [5.0, 0.0], [5.0, 0.0]];
        assert_eq!(results(&pipeline, &bindings), want.map(|[x, z]| [x, 0.0, z, 4.0]));
    }
}

#[test]
fn a_mismatched_image_can_count_as_null() {
    let pipeline = ComputePipeline::new(&shader!("sample")).unwrap();
    let mut bindings = sample_bindings();
    bindings.image(0, 3, &counting(floats(Dim::D2, [4, 4, 1]))).mismatched_images_are_null();
    let results = results::<12>(&pipeline, &bindings);
    assert_eq!((results[2], results[11]), ([11.0, 0.0, 9.0, 5.0], [0.0; 4]));
}

#[test]
fn reflection_gives_the_declared_format() {
    let shader = shader!("storage");
    let formats = Vec::from_iter(shader.interface().bindings().map(|binding| binding.declared_format()));
    let [sint, float, uint] = [Format::R32_SINT, Format::R32_SFLOAT, Format::R32_UINT].map(Some);
    assert_eq!(formats, [None, None, sint, float, uint, None]);
}

#[test]
fn lanes_choose_between_variables() {
    let mut bindings = Bindings::new();
    bindings.image(0, 1, &counting(floats(Dim::D2, [2, 2, 1]))).image(
        0,
        2,
        &counting(floats(Dim::D2, [7, 2, 1])),
    );
    for pipeline in pipelines([shader!("chosen"), shader!("chosen.opt")]) {
        assert_eq!(results(&pipeline, &bindings), [[3.0, 0.0, 0.0, 1.0], [8.0, 0.0, 0.0, 1.0]]);
    }
}

#[test]
fn unsuitable_images_are_refused_by_name() {
    let pipeline = ComputePipeline::new(&shader!("sample")).unwrap();
    let refusal = |bindings: &Bindings<'_>| pipeline.dispatch([1; 3], bindings).unwrap_err().to_string();
    let with = |layout| refusal(sample_bindings().image(0, 1, &counting(layout)));
    let storage = ComputePipeline::new(&shader!("storage")).unwrap();
    let (square, cube) = (counting(floats(Dim::D2, [1; 3])), counting(floats(Dim::Cube, [1; 3])));
    let integers = |format, dim| counting(ImageLayout::new(format, dim, [1; 3]));
    let (mut read_only, mut out) = (Bindings::new(), [0u32; 4]);
    read_only.buffer(0, 0, Arg::write(&mut out)).image(0, 1, &square).image(
        0,
        2,
        &integers(Format::R32_SINT, Dim::D2),
    );
    read_only.image(0, 3, &cube).image(0, 4, &integers(Format::R32_UINT, Dim::D1)).image(
        0,
        5,
        &integers(Format::R8_SINT, Dim::D1),
    );
    let mut narrow = read_only.clone();
    narrow.image(0, 4, &integers(Format::R16_UINT, Dim::D1));
    let [read_only, narrow] =
        [read_only, narrow].map(|bindings| storage.dispatch([1; 3], &bindings).unwrap_err().to_string());
    for (message, why) in [
        (refusal(&Bindings::new()), "binding 1 (`plane`), but nothing is bound there"),
        (refusal(Bindings::new().image(0, 1, &square)), "(`plane`): an image is bound, but no sampler"),
        (refusal(sample_bindings().image_array(0, 1, &[])), "an empty array"),
        (with(floats(Dim::D3, [1; 3])), "(`plane`): the image's `Dim`"),
        (with(ImageLayout::new(Format::R8_UINT, Dim::D2, [1; 3])), "takes floats, but"),
        (read_only, "(`unformatted`): the shader writes it, but it is read-only"),
        (narrow, "(`counters`): the image's texels are not the size"),
    ] {
        assert!(message.contains(why), "{message:?} lacks {why:?}");
    }
}

/// The first `N` outputs of each lane of a quad at (2, 2) in view 1, across which location 0 goes up by a quarter.
fn shade_quad<const N: usize>(
    shader: &Shader,
    bindings: &Bindings<'_>,
    backend: BackendChoice,
    helper: u32,
) -> [[f32; N]; 4] {
    let (b, shader) = (Builder::new(), FragmentShader::new(&shader.with_images(bindings).unwrap()).unwrap());
    let (output, resources) = (b.varying(4 * N as u32), shader.declare(&b));
    let step = |axis: u32| (b.lane_id() >> axis & 1).to_f32();
    let input = |port, _| match port {
        _ if !shader.inputs().contains(&port) => unreachable!("{port:?}"),
        Port::FragCoord(axis) => (step(axis) + 2.5).as_u32(),
        Port::Location { component, .. } => (step(component) * 0.25).as_u32(),
        _ => b.u32(1),
    };
    let written = shader.emit(&resources, b.lane_id().ne(helper), &input).unwrap();
    output.store_words(&Vec::from_iter(shader.outputs()[..N].iter().map(|&port| written.get(port).unwrap())));
    let mut outputs = [[0.0; N]; 4];
    let args = [vec![Arg::write(outputs.as_flattened_mut())], shader.args(bindings).unwrap()].concat();
    b.compile(&Options::new().backend(backend)).unwrap().eval(4, &args).unwrap();
    outputs
}

#[test]
fn a_quad_gives_levels_and_its_helpers_write_nothing() {
    let (layout, levels) = crate::sampling::pyramid(Dim::D2);
    // An input attachment is read in the view's layer, or else in its last.
    for (layers, first_texel) in [(3, 10.0 + 16.0), (1, 10.0)] {
        for backend in BackendChoice::available() {
            let (mut marks, mut bindings) = ([0u32; 6], Bindings::new());
            let marks_layout = ImageLayout::new(Format::R32_UINT, Dim::D2, [3, 2, 1]);
            bindings.image(0, 1, &ImageView::new(&layout, Arg::read(&levels)).unwrap());
            bindings.sampler(0, 1, Sampler::new().mipmap(Filter::Linear));
            bindings.image(0, 2, &counting(floats(Dim::D2, [4, 4, 1]).layers(layers)));
            bindings.image(0, 3, &ImageView::new(&marks_layout, Arg::write(&mut marks)).unwrap());
            let unspecialized = FragmentShader::new(&shader!("quads")).unwrap();
            assert!(unspecialized.uses_quads());
            assert!(unspecialized.args(&bindings).unwrap_err().to_string().contains("with_images"));

            // A step is four texels.
            let [first, _, _, last] = shade_quad(unspecialized.shader(), &bindings, backend, 1);
            let want =
                [first_texel, first_texel + 5.0].map(|earlier| [2.0, 2.5, 1.0, 3.0, 4.0, 6.0, earlier]);
            assert_eq!(([first, last], marks), (want, [5, 0, 3, 5, 5, 0]));
        }
    }
}

#[test]
fn the_forms_that_dxc_writes() {
    let (layout, levels) = crate::sampling::pyramid(Dim::D2);
    let pyramid = ImageView::new(&layout, Arg::read(&levels)).unwrap();
    for backend in BackendChoice::available() {
        let (mut texels, mut appended, mut counter) = ([0f32; 2], [0f32; 4], [0u32]);
        let mut bindings = Bindings::new();
        bindings.image_array(0, 0, &[counting(floats(Dim::D2, [4, 4, 1])), pyramid.clone()]);
        bindings.sampler(0, 1, Sampler::new().mipmap(Filter::Linear).compare(CompareOp::Less));
        bindings.image(0, 2, &ImageView::new(&floats(Dim::D2, [2, 1, 1]), Arg::write(&mut texels)).unwrap());
        bindings.buffer(0, 3, Arg::write(&mut appended)).buffer(0, 4, Arg::write(&mut counter));
        bindings.buffer(0, 5, Arg::read(&[0x4020_0000, 0, 0, 0, 0x4100_0000, 1u32]));
        // The right-hand lanes are clipped.
        let [upper, _, lower, _] = shade_quad(&shader!("dxc"), &bindings, backend, 4);
        assert_eq!([upper, lower], [[2.0, 0.0, 10.0, 8.0], [2.0, 1.0, 14.0, 8.0]]);
        assert_eq!((texels, appended, counter), ([8.0, 0.0], [10.0, 14.0, 0.0, 0.0], [2]));
    }
}

#[test]
fn compute_shaders_take_derivatives_in_quads_or_in_fours() {
    let (layout, levels) = crate::sampling::pyramid(Dim::D2);
    let mut bindings = Bindings::new();
    bindings.image(0, 1, &ImageView::new(&layout, Arg::read(&levels)).unwrap()).sampler(0, 1, Sampler::new());
    // Workgroups are 6×4×2, and side by side along x.
    let value = |index: usize| {
        let [x, y, z] = [index / 48 * 6 + index % 6, index / 6 % 4, index / 24 % 2].map(|id| id as f32);
        x * x * (y + 1.0) + 100.0 * y * y + 1000.0 * z
    };
    let groups = [
        ([shader!("derivatives_quads"), shader!("derivatives_quads.opt")], 6),
        ([shader!("derivatives_linear"), shader!("derivatives_linear.opt")], 2),
    ];
    for (shaders, row) in groups {
        let expected = |index: usize| {
            let (x, y) = (index % 2, index / row % 2 * row);
            let step = |from: usize, distance: usize| value(from + distance) - value(from);
            let first = index - x - y;
            [
                [step(index - x, 1), step(index - y, row), step(first, 1), step(first, row)],
                [value(index), 2.0, 3.0, 2.0],
            ]
        };
        for pipeline in pipelines(shaders) {
            let (mut results, mut bindings) = (vec![[[-1f32; 4]; 2]; 96], bindings.clone());
            pipeline.dispatch([2, 1, 1], bindings.buffer(0, 0, Arg::write(&mut results))).unwrap();
            assert_eq!(results, Vec::from_iter((0..96).map(expected)));
        }
    }
}

/// Binding 0 has levels whose texels are their level's number, and bindings 1 and 2 count their texels.
fn check_on_a_pyramid<const N: usize>(shaders: [Shader; 2], want: [[f32; N]; 2]) {
    let (layout, levels) = crate::sampling::pyramid(Dim::D2);
    let mut bindings = Bindings::new();
    let sampler = Sampler::new().mipmap(Filter::Linear).compare(CompareOp::Less);
    bindings.image(0, 0, &ImageView::new(&layout, Arg::read(&levels)).unwrap()).sampler(0, 0, sampler);
    bindings.image(0, 1, &counting(floats(Dim::D2, [4, 4, 1]).levels(2))).sampler(0, 1, sampler);
    bindings.image(0, 2, &counting(floats(Dim::D2, [4, 4, 1])));
    for shader in shaders {
        assert!(FragmentShader::new(&shader).unwrap().uses_quads());
        for backend in BackendChoice::available() {
            let [first, _, _, last] = shade_quad(&shader, &bindings, backend, 4);
            assert_eq!([first, last], want);
        }
    }
}

#[test]
fn sparse_reads_find_every_texel_resident() {
    let want = [2.0, 1.0, 3.0, 6.0, 10.0, 1.0, 1.0, 7.0, 8.0];
    check_on_a_pyramid([shader!("sparse"), shader!("sparse.opt")], [want; 2]);
}

#[test]
fn gathers_take_a_bias_or_a_level() {
    let want = [1.0, 3.0].map(|explicit| [2.0, 1.0, explicit, 4.0, 19.0, 18.0, 16.0, 17.0]);
    check_on_a_pyramid([shader!("gather_levels"), shader!("gather_levels.opt")], want);
}

#[test]
#[cfg(feature = "jit")]
fn only_the_first_loads_of_a_fragment_shaders_image_prefetch() {
    let program = FragmentShader::new(&shader!("quads")).unwrap().record().unwrap();
    let listing = program.dump(skvm::Tier::Assembly, skvm::Target::X86_64).unwrap();
    // Four loads of the sampled image have two each. Its other lookups, and the input attachment, have none.
    assert_eq!(listing.matches("prefetcht0").count(), 8);
}
