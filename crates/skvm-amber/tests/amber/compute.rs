//! Dispatches, with a shader given in hex.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use skvm::BackendChoice;
use skvm_amber::{Options, Script};

/// A script whose pipeline `p` computes `values[i] * FACTOR + bias`, followed by `rest` on line 13.
fn script(rest: &str) -> Script {
    let hex: String =
        include_bytes!("accumulate.comp.spv").iter().map(|byte| format!("{byte:#04x} ")).collect();
    let text = format!(
        "#!amber
        SHADER compute accumulate SPIRV-HEX
        {hex}
        END
        BUFFER values DATA_TYPE uint32 DATA 1 2 3 4 END
        BUFFER bias DATA_TYPE uint32 DATA 1 END
        PIPELINE compute p
          ATTACH accumulate SPECIALIZE 3 AS uint32 10
          BIND BUFFER bias AS push_constant
          BIND BUFFER values AS storage DESCRIPTOR_SET 0 BINDING 0
        END

        {rest}"
    );
    Script::parse(text).unwrap()
}

#[track_caller]
fn passes(rest: &str) {
    for backend in BackendChoice::available() {
        assert_eq!(script(rest).run(&Options::new().backend(backend)).result(), Ok(()));
    }
}

#[test]
fn each_run_sees_the_last() {
    passes(
        "RUN p 2 1 1\n EXPECT values IDX 0 EQ 11 21 31 41\n REPEAT 2\n RUN p 1 1 1\n END\n EXPECT values IDX 4 EQ 2111 31",
    );
}

#[test]
fn a_derived_pipeline_rebinds_part_of_a_buffer() {
    passes(
        "DERIVE_PIPELINE q FROM p
           BIND BUFFER values AS storage_dynamic DESCRIPTOR_SET 0 BINDING 0 OFFSET 4 DESCRIPTOR_OFFSET 4 DESCRIPTOR_RANGE 4
         END
         RUN q 2 1 1
         EXPECT values IDX 0 EQ 1 2 31 4",
    );
}

#[test]
fn a_range_past_the_end_fails() {
    let rest = "DERIVE_PIPELINE q FROM p\nBIND BUFFER values AS storage DESCRIPTOR_SET 0 BINDING 0 DESCRIPTOR_RANGE 20\nEND";
    let error = script(&format!("{rest}\nRUN q 1 1 1")).run(&Options::new()).result().unwrap_err();
    assert_eq!(error.to_string(), "line 14: bytes 0..20 are bound, and `values` has 16");
}

#[test]
fn a_binding_of_another_kind_fails() {
    let rest = "DERIVE_PIPELINE q FROM p\nBIND BUFFER values AS uniform DESCRIPTOR_SET 0 BINDING 0\nEND\nRUN q 1 1 1";
    let error = script(rest).run(&Options::new()).result().unwrap_err();
    assert_eq!(error.to_string(), "line 14: the shader takes a StorageBuffer; this binds a UniformBuffer");
}

#[test]
fn a_cancelled_script_fails() {
    let cancel = AtomicBool::new(true);
    let error = script("RUN p 1 1 1").run(&Options::new().cancel_on(&cancel)).result().unwrap_err();
    assert_eq!(error.to_string(), "line 5: cancelled");
}

#[test]
fn what_would_never_end_is_cancelled() {
    let forever = |command| format!("REPEAT 4294967295\n{command}\nEND");
    let large = "BUFFER large DATA_TYPE uint8 SIZE 1000000000";
    for rest in [
        "RUN p 1000000000 1000000000 10".into(),
        forever("RUN p 1 1 1"),
        forever("COPY values TO values"),
        format!("{large} SERIES_FROM 0 INC_BY 1"),
        format!("{large}\nEXPECT large RMSE_BUFFER large TOLERANCE 1"),
    ] {
        let (script, cancel) = (script(&rest), AtomicBool::new(false));
        let error = std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(Duration::from_millis(30));
                cancel.store(true, Ordering::Relaxed);
            });
            script.run(&Options::new().cancel_on(&cancel)).result().unwrap_err()
        });
        assert!(error.to_string().ends_with(": cancelled"), "{error}");
    }
}

#[test]
fn huge_push_constants_are_skipped() {
    let rest = "BUFFER big DATA_TYPE uint8 SIZE 65537\nDERIVE_PIPELINE q FROM p\nBIND BUFFER big AS push_constant\nEND";
    let error = script(&format!("{rest}\nRUN q 1 1 1")).run(&Options::new()).result().unwrap_err();
    assert_eq!(error.to_string(), "line 17: more than 65536 bytes of push constants");
}
