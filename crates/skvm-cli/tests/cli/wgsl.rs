//! The WGSL that naga alone gets wrong, refuses or crashes on.

use crate::Folder;

const OUTPUT: &str = "@group(0) @binding(0) var<storage, read_write> o: array<u32>;";
const MAIN: &str = "@compute @workgroup_size(1) fn main()";

#[test]
fn a_pointer_to_a_member_or_an_element_refers_to_the_original() {
    let text = format!(
        "{OUTPUT}
        struct Inner {{ list: array<u32, 3>, m: mat2x2f }}
        struct Outer {{ first: u32, inner: Inner }}
        var<private> shared_state: Outer;
        fn add(p: ptr<function, u32>, n: u32) -> u32 {{ *p += n; return *p; }}
        fn add_both(p: ptr<function, u32>, q: ptr<function, u32>) {{ *p += 1; *q += 10; }}
        fn forward(p: ptr<function, Inner>, i: u32) {{ add(&(*p).list[i], 100); }}
        fn set_column(p: ptr<function, vec2f>) {{ (*p).y = 7; }}
        fn bump(p: ptr<private, u32>) {{ *p += 5; }}
        @compute @workgroup_size(2) fn main(@builtin(local_invocation_index) lane: u32) {{
            var s: Outer;
            var i = lane;
            let early = &s.inner.list[i];
            i = 2;
            for (var k = 0; k < 2; k++) {{ add(early, 1000); }}
            add_both(&s.inner.list[lane], &s.inner.list[0]);
            forward(&s.inner, i);
            set_column(&s.inner.m[lane]);
            bump(&shared_state.inner.list[lane]);
            let first = add(&s.first, add(&s.first, 1));
            var results = array(first, s.inner.list[0], s.inner.list[1], s.inner.list[2], u32(s.inner.m[1].y),
                                shared_state.inner.list[1]);
            for (var k = 0u; k < 6; k++) {{ o[6 * lane + k] = results[k]; }}
        }}"
    );
    for flags in ["--backend interp", "--sanitize"] {
        let printed =
            Folder::with("s.wgsl", &text).succeeds(&format!("run s.wgsl --set o=zeros:48 --print o {flags}"));
        assert_eq!(printed, "o = [2, 2011, 0, 100, 0, 0, 2, 10, 2001, 100, 7, 5]\n");
    }
}

#[test]
fn directives_may_be_spelled_in_any_way() {
    for directives in [
        "enable subgroups;",
        "enable subgroups,;",
        "enable f16,subgroups;",
        "enable\tsubgroups , f16 ;",
        "enable f16; enable subgroups; enable subgroups, subgroups;",
        "/* a /* nested */ ; */ enable\n  f16, // ;\n  subgroups /* b */,\n;",
        "diagnostic(off, derivative_uniformity); requires unrestricted_pointer_parameters, subgroup_id;",
    ] {
        let text =
            format!("{directives} {OUTPUT} {MAIN} {{ let subgroups = 3u; o[0] = subgroupAdd(subgroups); }}");
        let printed = Folder::with("s.wgsl", text).succeeds("run s.wgsl --set o=0 --print o");
        assert_eq!(printed, "o = [3]\n", "{directives}");
    }
    Folder::with("s.wgsl", "enable subgroups, teleport;").fails("run s.wgsl", "`teleport`");
}

#[test]
fn a_uniform_matrix_with_two_rows_stays_whole() {
    let text = format!(
        "{OUTPUT}
        struct Inner {{ n: mat2x2f }}
        struct U {{ m: mat3x2f, k: f32, list: array<Inner, 2> }}
        @group(0) @binding(1) var<uniform> u: U;
        @group(0) @binding(2) var<storage> index: u32;
        @group(0) @binding(3) var<uniform> bare: mat4x2f;
        {MAIN} {{
            let copy = u;
            o[0] = u32(u.m[index].x + copy.k + u.list[index].n[1].y + (bare * vec4f(1)).y);
        }}"
    );
    let folder = Folder::with("s.wgsl", text);
    let printed = folder.succeeds(
        "run s.wgsl --set o=0 --set index=1 --set m=1,2,3,4,5,6 --set u.m_col2=7,8 --set k=10 \
         --set u.list[1].n=0,0,0,100 --set bare=0,0,0,0,0,0,0,1000 --print o --print u.m",
    );
    assert_eq!(printed, "o = [1113]\nu.m = [[1.0, 2.0], [3.0, 4.0], [7.0, 8.0]]\n");
    let interface = folder.succeeds("dump s.wgsl --tier interface");
    for line in ["0:1 UniformBuffer u", "0:2 StorageBuffer index", "0:3 UniformBuffer bare"] {
        assert!(interface.contains(line), "{interface}");
    }
}

#[test]
fn the_first_line_of_an_error_has_its_line_and_its_cause() {
    for (line, flags, cause) in [
        (format!("{MAIN} {{ o[0] = o[0] / n; }}"), "--spec n=0", "division by zero"),
        (format!("{MAIN} {{ o[0] = 6 / n; }}"), "--spec 7=0", "division by zero"),
        (format!("override m = 6 / n; {MAIN} {{ o[0] = m; }}"), "--spec n=0", "division by zero"),
        ("@compute @workgroup_size(n) fn main() {}".into(), "--spec n=0", "workgroup"),
        (format!("override m: u32; {MAIN} {{ o[0] = m; }}"), "--groups 1", "missing value"),
        ("fn f(p: ptr<workgroup, u32>) {}".into(), "--groups 1", "can't be passed"),
        ("fn f() -> u32 {}".into(), "--groups 1", "return"),
    ] {
        let text = format!("{OUTPUT}\n@id(7)\noverride n: u32 = 2;\n{line}");
        let outcome = Folder::with("s.wgsl", text).skvm(&format!("run s.wgsl {flags}"));
        let first = outcome.err.lines().next().unwrap().to_lowercase();
        assert!(first.starts_with("error: s.wgsl:4: ") && first.contains(cause), "{outcome:?}");
    }
}

#[test]
fn deep_sources_compile_or_are_refused() {
    let chain = |count: usize| format!("{OUTPUT} {MAIN} {{ let x = o[0]; o[0] = x{}; }}", "+x".repeat(count));
    assert_eq!(
        Folder::with("s.wgsl", chain(2999)).succeeds("run s.wgsl --set o=1 --print o"),
        "o = [3000]\n"
    );
    // Windows gives the main thread only 1 MiB of stack.
    let cases = String::from_iter((1..=1000).map(|n| format!("else if x == {n} {{ o[0] = {}; }}", 2 * n)));
    let text = format!("{OUTPUT} {MAIN} {{ let x = o[0]; if x == 0 {{}} {cases} }}");
    assert_eq!(Folder::with("s.wgsl", text).succeeds("run s.wgsl --set o=999 --print o"), "o = [1998]\n");

    let glsl = |body: &str| format!("#version 450\n{body}");
    let doublings = String::from_iter((0..20).map(|n| format!("#define A{} A{n} A{n}\n", n + 1)));
    for (name, text) in [
        ("s.wgsl", chain(50_000)),
        ("s.wgsl", format!("{MAIN} {{ if true {{}} {} }}", "else if true { let a = 1; }".repeat(20_000))),
        ("s.comp", glsl(&format!("void main() {{ int x = {}", "(".repeat(50_000)))),
        ("s.comp", glsl(&format!("#if {}1\n#endif", "!".repeat(50_000)))),
        ("s.comp", glsl(&format!("#define A0 do\n{doublings}void main() {{ A20"))),
    ] {
        Folder::with(name, text).fails(&format!("run {name}"), "nests or chains more than");
    }
}

#[test]
fn buffers_of_64_bit_numbers_go_in_and_out() {
    let text = format!(
        "@group(0) @binding(0) var<storage, read_write> v: array<u64>;
        @group(0) @binding(1) var<storage, read_write> w: i64;
        {MAIN} {{ v[0] += 1; w -= 1; }}"
    );
    let folder = Folder::with("s.wgsl", text);
    folder.succeeds("run s.wgsl --set v=0xfffffffffffffffd --set w=0 --out v=v.npy");
    let printed =
        folder.succeeds("run s.wgsl --set v=v.npy --set w=-9223372036854775807 --print v --print w");
    assert_eq!(printed, "v = [18446744073709551615]\nw = -9223372036854775808\n");
}

#[test]
fn atomics_may_have_64_bits() {
    let text = "@group(0) @binding(0) var<storage, read_write> v: array<atomic<u64>, 2>;
        @group(0) @binding(1) var<storage, read_write> least: atomic<i64>;
        @compute @workgroup_size(4) fn main(@builtin(local_invocation_index) lane: u32) {
            atomicMax(&v[0], u64(lane) << 32);
            atomicAdd(&v[1], u64(0xffffffffu));
            atomicMin(&least, -(i64(lane) << 40));
        }";
    let printed =
        Folder::with("s.wgsl", text).succeeds("run s.wgsl --set v=7,4 --set least=0 --print v --print least");
    assert_eq!(printed, "v = [12884901888, 17179869184]\nleast = -3298534883328\n");
}
