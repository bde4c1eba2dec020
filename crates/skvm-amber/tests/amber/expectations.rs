//! Each kind of `EXPECT`, met and missed.

use crate::{fails, passes, run};

#[test]
fn every_comparator_can_pass_and_fail() {
    for data_type in ["int8", "int64", "float16", "double"] {
        let holds = |condition| {
            run(&format!("BUFFER b DATA_TYPE {data_type} DATA -5 END\nEXPECT b IDX 0 {condition}"))
        };
        for (met, missed) in [("EQ -5", "EQ 5"), ("NE 5", "NE -5"), ("LT 1", "LT -5"), ("LE -5", "LE -6")] {
            assert!(holds(met).is_ok() && holds(missed).is_err(), "{data_type} {met}");
        }
        for (met, missed) in
            [("GT -6", "GT -5"), ("GE -5", "GE 0"), ("TOLERANCE 1 EQ -4", "TOLERANCE 20% EQ -4")]
        {
            assert!(holds(met).is_ok() && holds(missed).is_err(), "{data_type} {met}");
        }
    }
}

#[test]
fn a_miss_gives_the_place_and_both_values() {
    let buffer = "BUFFER b DATA_TYPE vec3<float> DATA 1 2 3 0.1 5 6 END\n";
    passes(&format!("{buffer}EXPECT b IDX 0 EQ 1 2 3 0.1 5 6"));
    fails(
        &format!("{buffer}EXPECT b IDX 0 TOLERANCE .01 EQ 1 2 3 0.2"),
        "line 3: `b` has 0.1 at byte 16 (element 1); expected 0.2 ± 0.01",
    );
    fails(&format!("{buffer}EXPECT b IDX 32 EQ 0"), "line 3: `b` has 32 bytes; expected a value at byte 32");
}

#[test]
fn large_integers_compare_exactly() {
    assert!(run("BUFFER b DATA_TYPE int64 DATA 9007199254740993 END\nEXPECT b IDX 0 TOLERANCE 0 EQ 9007199254740992").is_err());
    assert!(
        run("BUFFER b DATA_TYPE uint64 DATA 9007199254740993 END\nEXPECT b IDX 0 EQ 9007199254740992")
            .is_err()
    );
}

#[test]
fn nan_and_infinity_equal_only_themselves() {
    let buffer = "BUFFER b DATA_TYPE float DATA nan inf 1 END\n";
    passes(&format!("{buffer}EXPECT b IDX 0 EQ nan inf"));
    for missed in ["0 TOLERANCE 9 EQ 0", "4 EQ -inf", "8 TOLERANCE 5% EQ inf", "8 EQ nan"] {
        assert!(run(&format!("{buffer}EXPECT b IDX {missed}")).is_err(), "{missed}");
    }
}

#[test]
fn pixels_are_compared_by_channel_name() {
    let image = "IMAGE b FORMAT B8G8R8A8_UNORM DIM_2D WIDTH 2 HEIGHT 1 DATA 3 2 1 4  3 2 9 4 END\n";
    passes(&format!(
        "{image}EXPECT b IDX 0 0 SIZE 1 1 EQ_RGBA 1 2 3 4\nEXPECT b IDX 1 0 SIZE 1 1 EQ_RGB 9 2 3"
    ));
    passes(&format!("{image}EXPECT b IDX 0 0 SIZE 2 1 EQ_RGBA 1 2 3 4 TOLERANCE 0.04 0 0 0"));
    fails(
        &format!("{image}EXPECT b IDX 0 0 SIZE 2 1 EQ_RGBA 1 2 3 4"),
        "line 3: `b` has 9 2 3 4 at pixel (1, 0); expected 1 2 3 4 (1 of 2 pixels differ)",
    );
    fails(
        &format!("{image}EXPECT b IDX 1 0 SIZE 2 1 EQ_RGB 0 0 0"),
        "line 3: `b` is 2×1; expected pixels up to (2, 0)",
    );
}

#[test]
fn buffers_are_compared_with_each_other() {
    let buffers =
        "BUFFER a DATA_TYPE vec4<uint8> DATA 0 0 0 0 END\nBUFFER b DATA_TYPE vec4<uint8> DATA 0 64 0 0 END\n";
    let expect = |rest| format!("{buffers}EXPECT a {rest}");
    passes(&expect("EQ_BUFFER a"));
    fails(
        &expect("EQ_BUFFER b"),
        "line 4: `a` has 0 at byte 1 (element 0); `b` has 64 (1 of 4 values differ)",
    );
    passes(&expect("RMSE_BUFFER b TOLERANCE 32"));
    fails(&expect("RMSE_BUFFER b TOLERANCE 31"), "line 4: `a` is at RMSE 32 from `b`; expected at most 31");
    passes(&expect("EQ_HISTOGRAM_EMD_BUFFER b TOLERANCE 0.25"));
    assert!(run(&expect("EQ_HISTOGRAM_EMD_BUFFER b TOLERANCE 0.24")).is_err());
}
