//! Buffers and shaders that are read from files.

use std::path::Path;

use skvm_amber::{Error, Options, Script};

/// Runs `body`, whose first line is line 2, in a folder called `test` that holds `files`.
fn run(test: &str, files: &[(&str, &[u8])], body: &str) -> Result<(), Error> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(test);
    std::fs::create_dir_all(&folder).unwrap();
    for (name, bytes) in files {
        std::fs::write(folder.join(name), bytes).unwrap();
    }
    Script::parse(format!("#!amber\n{body}"))?.run(&Options::new().directory(&folder)).result()
}

#[test]
fn a_file_sets_the_size_of_a_buffer() {
    let files: &[(_, &[u8])] = &[("three.txt", b"1 2\n3 # done"), ("three.bin", &[1, 2, 3])];
    for size in ["", "SIZE 2", "SIZE 3", "SIZE 9"] {
        for file in ["TEXT three.txt", "BINARY three.bin"] {
            let body = format!(
                "BUFFER b DATA_TYPE uint8 {size} FILE {file}\nBUFFER three DATA_TYPE uint8 DATA 1 2 3 END\n\
                 BUFFER copy DATA_TYPE uint8\nCOPY b TO copy\nEXPECT b EQ_BUFFER three\nEXPECT copy EQ_BUFFER three\n\
                 EXPECT b IDX 3 0 EQ_RGB 0 0 0"
            );
            let error = run("sizes", files, &body).unwrap_err();
            assert_eq!(
                error.to_string(),
                "line 8: `b` is 3×1; expected pixels up to (3, 0)",
                "{size} {file}"
            );
        }
    }
}

#[test]
fn a_file_that_does_not_fit_fails() {
    let files: &[(_, &[u8])] = &[("three.txt", b"1 2\n2.5"), ("words.txt", b"1 2\nthree")];
    let message = |body| run("misfits", files, body).unwrap_err().to_string();
    assert_eq!(
        message("IMAGE i DATA_TYPE float DIM_2D WIDTH 2 HEIGHT 2 FILE TEXT three.txt"),
        "line 2: the file gives 12 bytes, and the image has 16"
    );
    assert_eq!(
        message("BUFFER b DATA_TYPE int32 FILE TEXT words.txt"),
        "line 2: words.txt: line 2: expected a number, found `three`"
    );
}

#[test]
fn a_fraction_in_a_file_of_integers_is_truncated() {
    let body = "BUFFER b DATA_TYPE int32 FILE TEXT three.txt\nEXPECT b IDX 0 EQ 1 -2 2";
    run("fractions", &[("three.txt", b"1.0 -2.5 2.5")], body).unwrap();
}

#[test]
fn binary_shaders_draw_every_vertex_of_a_file() {
    let files: &[(_, &[u8])] = &[
        ("paint.vert.spv", include_bytes!("paint.vert.spv")),
        ("paint.frag.spv", include_bytes!("paint.frag.spv")),
        ("square.txt", b"-1 -1  -1 1  1 -1  1 1"),
    ];
    let body = "SHADER vertex v SPIRV-BIN FILE paint.vert.spv
        SHADER fragment f SPIRV-BIN FILE paint.frag.spv
        BUFFER corners DATA_TYPE vec2<float> SIZE 3 FILE TEXT square.txt
        BUFFER values DATA_TYPE float DATA 0.2 1 0 1 END
        BUFFER depth FORMAT D32_SFLOAT
        PIPELINE graphics only_depth
          ATTACH v
          FRAMEBUFFER_SIZE 4 4
          VERTEX_DATA corners LOCATION 0
          BIND BUFFER values AS push_constant
          BIND BUFFER depth AS depth_stencil
          DEPTH TEST on WRITE on END
        END
        DERIVE_PIPELINE color FROM only_depth
          ATTACH f
          BIND BUFFER values AS uniform DESCRIPTOR_SET 0 BINDING 1
        END
        RUN only_depth DRAW_ARRAY AS TRIANGLE_STRIP
        EXPECT depth IDX 60 EQ 0.2
        EXPECT framebuffer IDX 0 0 SIZE 4 4 EQ_RGBA 0 0 0 0
        RUN color DRAW_ARRAY AS TRIANGLE_STRIP
        EXPECT framebuffer IDX 0 0 SIZE 4 4 EQ_RGBA 51 255 0 255";
    assert_eq!(run("binary", files, body), Ok(()));
    crate::fails(
        "SHADER compute s SPIRV-BIN\nEND",
        "line 2: expected FILE, which SPIRV-BIN needs, found the end of the line",
    );
}
