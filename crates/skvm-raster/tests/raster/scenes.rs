//! The benchmark's scenes are the same on every back end and CPU, and on any number of threads.

use rayon::ThreadPoolBuilder;
use skvm_raster::Renderer;

use crate::canvas::on_every_backend;
use crate::scene::{NAMES, Scene};

const SIZE: [u32; 2] = [160, 90];

fn render(scene: &Scene, renderer: &mut Renderer, threads: usize) -> Vec<[u8; 4]> {
    let mut pixels = vec![[0; 4]; (SIZE[0] * SIZE[1]) as usize];
    let pool = ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    pool.install(|| {
        scene.with_pass(Some(&scene.pipeline()?), SIZE, &mut pixels, |pass| renderer.render(pass))
    })
    .unwrap();
    pixels
}

/// 32-bit FNV-1a.
fn checksum(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0x811C_9DC5, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// The checksums are what ties one CPU to another. If a change is meant to alter them, first compare the new
/// pictures with lavapipe's, by `benches/peers/measure-scenes`, and then run this with `UPDATE_EXPECTED=1`.
#[test]
fn scenes_depend_on_neither_back_end_nor_threads() {
    let checksums = NAMES.map(|name| {
        let scene = Scene::named(name).unwrap();
        let pixels = on_every_backend(|renderer| render(&scene, renderer, 1));
        assert!(pixels == render(&scene, &mut Renderer::new(), 5), "{name} depends on the number of threads");
        format!("{name} {:08x}\n", checksum(pixels.as_flattened()))
    });
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/raster/scenes.expected");
    if std::env::var_os("UPDATE_EXPECTED").is_some() {
        std::fs::write(path, checksums.concat()).unwrap();
    }
    assert_eq!(checksums.concat(), std::fs::read_to_string(path).unwrap());
}
