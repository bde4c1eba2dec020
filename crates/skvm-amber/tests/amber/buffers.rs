//! Where a buffer's values go.

use skvm_amber::{Options, Script};

use crate::{fails, passes, skips};

/// The bytes of the buffer `b`.
fn bytes(body: &str) -> Vec<u8> {
    let script = Script::parse(format!("#!amber\n{body}")).unwrap();
    script.run(&Options::new()).buffer("b").unwrap().to_vec()
}

fn words(body: &str) -> Vec<u32> {
    bytes(body).as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

#[test]
fn scalars_are_little_endian_and_wrap() {
    assert_eq!(bytes("BUFFER b DATA_TYPE int16 DATA -2 0x0102 65537 END"), [0xfe, 0xff, 2, 1, 1, 0]);
    assert_eq!(words("BUFFER b DATA_TYPE uint64 DATA 18446744073709551614 END"), [!1, !0]);
    assert_eq!(words("BUFFER b DATA_TYPE float DATA 0x10 .5 END"), [16f32.to_bits(), 0.5f32.to_bits()]);
}

#[test]
fn vectors_and_matrices_are_padded() {
    assert_eq!(
        words("BUFFER b DATA_TYPE vec3<uint32> SIZE 2 SERIES_FROM 1 INC_BY 1"),
        [1, 2, 3, 0, 4, 5, 6, 0]
    );
    assert_eq!(words("BUFFER b DATA_TYPE mat2x2<int32> DATA 1 2 3 4 END"), [1, 2, 3, 4]);
    assert_eq!(words("BUFFER b DATA_TYPE mat2x2<int32> STD140 DATA 1 2 3 4 END"), [1, 2, 0, 0, 3, 4, 0, 0]);
    assert_eq!(words("BUFFER b DATA_TYPE mat2x3<int32> SIZE 1 FILL 7"), [7, 7, 7, 0, 7, 7, 7, 0]);
    assert_eq!(words("BUFFER b DATA_TYPE uint32[] STD140 DATA 1 2 END"), [1, 0, 0, 0, 2, 0, 0, 0]);
}

#[test]
fn structs_follow_their_packing() {
    let types = "STRUCT inner\n int32 x\n END\n STRUCT outer\n vec3<int32> v\n int32 w\n inner i\n int32[2] a\n END\n";
    let buffer =
        |packing| words(&format!("{types}BUFFER b DATA_TYPE outer {packing} DATA 1 2 3 4 5 6 7 END"));
    assert_eq!(buffer("STD430"), [1, 2, 3, 4, 5, 6, 7, 0]);
    assert_eq!(buffer("STD140"), [1, 2, 3, 4, 5, 0, 0, 0, 6, 0, 0, 0, 7, 0, 0, 0]);
}

#[test]
fn struct_members_can_be_placed() {
    let placed =
        "STRUCT s STRIDE 24\n int32[2] a OFFSET 4 ARRAY_STRIDE 8\n END\n BUFFER b DATA_TYPE s SIZE 1 FILL 9";
    assert_eq!(words(placed), [0, 9, 0, 9, 0, 0]);
    fails(
        "STRUCT s\n int32 a\n int32 b OFFSET 2\n END",
        "line 4: offset 2 overlaps the members before, which end at 4",
    );
}

#[test]
fn a_packed_texel_is_one_integer() {
    assert_eq!(
        words("IMAGE b FORMAT A2B10G10R10_UNORM_PACK32 DIM_2D WIDTH 1 HEIGHT 2 FILL 0xc00003ff"),
        [0xc00003ff; 2]
    );
}

#[test]
fn data_must_fill_whole_elements() {
    fails("BUFFER b DATA_TYPE vec2<float> DATA 1 2 3 END", "line 2: 3 values for 2 elements of 2");
    fails("BUFFER b DATA_TYPE int8 DATA 1\n2.5 END", "line 3: expected an integer, found `2.5`");
}

#[test]
fn a_copy_sizes_its_destination() {
    passes(
        "BUFFER a DATA_TYPE uint32 DATA 1 2 END\nBUFFER b FORMAT R32_UINT\nCOPY a TO b\nEXPECT b IDX 0 EQ 1 2",
    );
}

#[test]
fn huge_buffers_are_refused() {
    let huge = "IMAGE b FORMAT R32_UINT DIM_3D WIDTH 4000000000 HEIGHT 4000000000 DEPTH 9 FILL 1";
    skips(huge, "line 2: buffers of more than 1073741824 bytes in all");
}

#[test]
fn a_small_file_cannot_make_a_huge_buffer() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("ones.txt");
    std::fs::write(&path, "1 ".repeat(100_000)).unwrap();
    let script = "#!amber\nSTRUCT s STRIDE 65536\nint8 a\nEND\nBUFFER b DATA_TYPE s FILE TEXT ones.txt";
    let options = skvm_amber::Options::new().directory(path.parent().unwrap());
    let error = skvm_amber::Script::parse(script).unwrap().run(&options).result().unwrap_err();
    assert_eq!(error.to_string(), "line 5: buffers of more than 1073741824 bytes in all");
}
