//! Reading and writing `.npy` files.

#![expect(dead_code, reason = "the rest of the command uses more of these modules")]

#[path = "../src/data/array.rs"]
mod array;
#[path = "../src/data/npy.rs"]
mod npy;
#[path = "../src/data/scalar.rs"]
mod scalar;

use npy::{decode, encode};

fn file(header: &str, body: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY".as_slice(), &[1, 0, header.len() as u8, 0], header.as_bytes(), body].concat()
}

fn columns() -> Vec<u8> {
    file("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }", &[0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 6])
}

#[test]
fn big_endian_columns_become_little_endian_rows() {
    let array = decode(&columns()).unwrap();
    assert_eq!((array.scalar.to_string(), array.shape), ("i16".into(), vec![2, 3]));
    assert_eq!(array.bytes, [1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0]);
}

#[test]
fn what_is_written_is_aligned_and_reads_back() {
    let array = decode(&columns()).unwrap();
    assert_eq!(encode(&array).len(), 128 + 12);
    assert_eq!(decode(&encode(&array)).unwrap(), array);
}

#[test]
fn refusals_give_the_cause() {
    let refusal = |data_type, shape| {
        let header = format!("{{'descr': {data_type}, 'fortran_order': False, 'shape': {shape}}}");
        decode(&file(&header, &[0; 8])).unwrap_err().to_string()
    };
    assert_eq!(refusal("'<c8'", "(1,)"), "its type is \"<c8\"; integers and floats are supported");
    assert_eq!(refusal("'<f4'", "(3,)"), "f32 of shape [3] is declared, and 8 bytes follow");
    assert!(refusal("[('x', '<f4')]", "(2,)").starts_with("structured arrays"));
}

#[test]
fn mutated_files_are_refused_or_consistent() {
    let single = file("{\"descr\": \"<f8\", \"fortran_order\": False, \"shape\": ()}", &[7; 8]);
    let empty = file("{'descr': '|u1', 'fortran_order': True, 'shape': (3L, 0L, 65536L)}", &[]);
    let written = encode(&decode(&columns()).unwrap());
    let seeds = [columns(), single, empty, written];
    skvm_fuzz::Fuzzer { inputs: 3000, least_accepted: 0.01, mebibytes: 256 }.run(
        |random| skvm_fuzz::text::mutant(&seeds, random),
        |input, _| decode(input).inspect(|array| assert_eq!(&decode(&encode(array)).unwrap(), array)).is_ok(),
    );
}
