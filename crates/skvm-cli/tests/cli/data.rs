//! Buffers in and out, by their types.

use crate::Folder;

fn folder() -> Folder {
    Folder::with(
        "s.wgsl",
        "struct Motion { steps: u32, by: vec3f }
        @group(0) @binding(0) var<storage, read_write> points: array<vec3f>;
        @group(1) @binding(2) var<uniform> motion: Motion;
        @compute @workgroup_size(2) fn main(@builtin(global_invocation_id) id: vec3u) {
            points[id.x] += f32(motion.steps) * motion.by;
        }",
    )
}

#[test]
fn numbers_skip_padding_and_members_go_by_name() {
    let printed = folder().succeeds(
        "run s.wgsl --buffer points=f32:1,2,3,4,5,6 --set steps=2 --set motion.by=0.5,0,-1 \
         --print points --print 1:2 --print points[1]",
    );
    let expected = "points = [[2.0, 2.0, 1.0], [5.0, 5.0, 4.0]]\n1:2.steps = 2\n1:2.by = [0.5, 0.0, -1.0]\n";
    assert_eq!(printed, format!("{expected}points[1] = [5.0, 5.0, 4.0]\n"));
}

#[test]
fn npy_files_go_out_and_come_back() {
    let folder = folder();
    folder.succeeds("run s.wgsl --buffer points=1,2,3,4,5,6 --set motion=1,1,1,1 --out points=p.NPY");
    assert!(
        String::from_utf8_lossy(&folder.read("p.NPY"))
            .contains("'<f4', 'fortran_order': False, 'shape': (2, 3, )")
    );
    let printed = folder.succeeds("run s.wgsl --buffer points=p.NPY --set motion=zeros --print points");
    assert_eq!(printed, "points = [[2.0, 3.0, 4.0], [5.0, 6.0, 7.0]]\n");
}

#[test]
fn what_does_not_fit_gives_both_sides() {
    let folder = folder();
    folder.fails("run s.wgsl --buffer points=f64:1,2,3", "f64 was given, and [vec3<f32>] holds f32");
    folder.fails(
        "run s.wgsl --buffer points=1,2",
        "2 numbers were given, and [vec3<f32>] takes a multiple of 3",
    );
    folder.fails("run s.wgsl --buffer motion=zeros:8", "8 bytes were given, and struct Motion needs 28");
    folder.fails("run s.wgsl --set steps=-1", "`-1` is not a value of type u32");
    folder.fails("run s.wgsl --set speed=1", "the shader uses nothing called `speed`");
    folder.fails("run s.wgsl --buffer points=zeros:32", "set 1, binding 2 (`motion`)");
}

#[test]
fn bytes_may_end_within_an_element_but_not_within_a_number() {
    let folder = folder();
    folder.succeeds("run s.wgsl --set steps=1 --buffer points=zeros:28");
    folder.write("seven", [0; 7]);
    for source in ["zeros:7", "seven"] {
        let message = "7 bytes were given, and [vec3<f32>] holds numbers of 4 bytes";
        folder.fails(&format!("run s.wgsl --set steps=1 --buffer points={source}"), message);
    }
}

#[test]
fn an_unused_binding_comes_back_only_if_its_bytes_are_known() {
    let (folder, run) = (folder(), "run s.wgsl --set steps=1 --buffer points=zeros:32 --buffer 0:9=");
    folder.succeeds(&format!("{run}u8:1,2 --out 0:9=bytes"));
    assert_eq!(folder.read("bytes"), [1, 2]);
    for rest in ["1,2 --out 0:9=a", "zeros --out 0:9=a", "zeros:2x2 --out 0:9=a", "u8:1 --out 0:9=a.npy"] {
        folder.fails(&format!("{run}{rest}"), "the shader doesn't use `0:9`, so it has no type");
    }
}

#[test]
fn a_file_is_not_written_under_another_formats_name() {
    let folder = folder();
    folder.exits(2, "run s.wgsl --out points=p.CSV", ".csv is unsupported");
    folder.exits(2, "render s.wgsl -o p.jpg", "name it .png");
    folder.exits(2, "amber s.amber --out picture=p.jpg", "name it .png");
}

#[test]
fn push_constants_go_by_variable_member_or_push() {
    let text = "struct Push { a: u32, b: u32 } var<immediate> pc: Push;
        @group(0) @binding(0) var<storage, read_write> sum: u32;
        @compute @workgroup_size(1) fn main() { sum = pc.a + pc.b; }";
    for flags in ["--set pc.a=3 --set b=4", "--set push.a=7", "--set pc=3,4", "--push 3,4"] {
        let printed =
            Folder::with("s.wgsl", text).succeeds(&format!("run s.wgsl --set sum=0 --print sum {flags}"));
        assert_eq!(printed, "sum = 7\n");
    }
}

#[test]
fn a_file_is_known_by_its_contents() {
    let (folder, run) = (folder(), "run s.wgsl --set motion=zeros --buffer points=");
    folder.succeeds(&format!("{run}1,2,3 --out points=p.npy"));
    for name in ["p.npy.1", "p.bin", "p.txt", "p.png"] {
        folder.write(name, folder.read("p.npy"));
        assert_eq!(folder.succeeds(&format!("{run}{name} --print points")), "points = [[1.0, 2.0, 3.0]]\n");
    }
    folder.succeeds(&format!("{run}1,2,3 --buffer 0:9=raw:p.npy --out 0:9=copy"));
    assert_eq!(folder.read("copy"), folder.read("p.npy"));
}

#[test]
fn a_finite_number_never_becomes_infinite() {
    let (folder, run) = (folder(), "run s.wgsl --set motion=zeros --buffer points=");
    let printed = folder.succeeds(&format!("{run}3.4028235e38,-inf,Infinity --print points"));
    assert_eq!(printed, "points = [[3.4028235e38, -inf, inf]]\n");
    for data in ["1e40,0,0", "-3.5e38,0,0", "f16:65520", "f32:1e40", "f64:1e309"] {
        folder.fails(&format!("{run}{data}"), "is too large for f");
    }
    folder.exits(2, "render s.wgsl -o p.png --time 1e40", "`1e40` is too large for f32");
    folder.exits(2, "run s.wgsl --spec 0=1e400", "`1e400` is too large");
    folder.write("s.wgsl", "override k: f32; @compute @workgroup_size(1) fn main() {}");
    folder.fails("run s.wgsl --spec k=1e40", "`k` is f32, which can't hold 1e40");
}
