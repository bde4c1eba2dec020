//! Times one of four scenes. `benches/peers/measure-scenes` has it export them, for the Vulkan drivers.
//!
//! `cargo run --release -p skvm-raster --example scenes -- triangles --out triangles.png`

#[path = "../common/mod.rs"]
mod common;
mod scene;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bytemuck::cast_slice;
use clap::Parser;
use common::Result;
use scene::Scene;
use skvm_raster::Renderer;

const SIZE: [u32; 2] = [1280, 720];
const COMPILES: u32 = 3;

#[derive(Parser)]
struct Arguments {
    #[arg(value_parser = scene::NAMES)]
    scene: String,
    /// Write the picture: as a PNG if the name ends so, and otherwise as raw RGBA
    #[arg(long)]
    out: Option<PathBuf>,
    /// Draw this many frames, and report the fastest
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// Draw nothing, but write the scene to this folder, for `benches/peers/vkdraw.c`
    #[arg(long)]
    export: Option<PathBuf>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let scene = Scene::named(&arguments.scene)?;
    if let Some(folder) = &arguments.export {
        return export(&scene, folder);
    }
    let mut pixels = vec![[0; 4]; (SIZE[0] * SIZE[1]) as usize];
    let compile_ms = fastest(COMPILES, || {
        // As in `vkdraw.c`, a new renderer first sees a frame that only clears.
        let mut renderer = Renderer::new();
        scene.with_pass(None, SIZE, &mut pixels, |pass| renderer.prepare(pass))?;
        let start = Instant::now();
        let pipeline = scene.pipeline()?;
        scene.with_pass(Some(&pipeline), SIZE, &mut pixels, |pass| renderer.prepare(pass))?;
        Ok(start.elapsed())
    })?;
    let (pipeline, mut renderer) = (scene.pipeline()?, Renderer::new());
    let run_ms = fastest(arguments.repeat, || {
        let start = Instant::now();
        scene.with_pass(Some(&pipeline), SIZE, &mut pixels, |pass| renderer.render(pass))?;
        Ok(start.elapsed())
    })?;
    match &arguments.out {
        Some(path) if path.extension().is_some_and(|extension| extension == "png") => {
            common::write_png(path, SIZE, &pixels)?
        }
        Some(path) => std::fs::write(path, pixels.as_flattened())?,
        None => {}
    }
    println!(r#"{{"compile_ms": {compile_ms:.4}, "run_ms": {run_ms:.4}}}"#);
    Ok(())
}

/// In milliseconds.
fn fastest(times: u32, mut time: impl FnMut() -> Result<Duration>) -> Result<f64> {
    (0..times).try_fold(f64::INFINITY, |fastest, _| Ok(fastest.min(time()?.as_secs_f64() * 1e3)))
}

fn export(scene: &Scene, folder: &Path) -> Result<()> {
    let files: [(&str, &[u8]); 7] = [
        ("settings", &[SIZE[0], SIZE[1], scene.samples.count()].map(u32::to_ne_bytes).concat()),
        ("vertex.spv", scene::VERTEX_SHADER),
        ("fragment.spv", scene.fragment_shader),
        ("vertices", cast_slice(&scene.mesh.vertices)),
        ("indices", cast_slice(&scene.mesh.indices)),
        ("camera", bytemuck::bytes_of(&scene.camera)),
        ("texture", scene.texture.as_deref().unwrap_or_default().as_flattened()),
    ];
    Ok(files.into_iter().try_for_each(|(name, bytes)| std::fs::write(folder.join(name), bytes))?)
}
