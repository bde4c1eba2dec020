//! The manual shows the code that is tested, and its snapshot is the right picture.

#[test]
fn the_manual_has_each_file_of_the_example() {
    let manual = std::fs::read_to_string("../../docs/vulkan.md").unwrap();
    for name in ["renderer/mod.rs", "snapshot.rs", "snapshot_through_loader.rs"] {
        let code = std::fs::read_to_string(format!("tests/{name}")).unwrap();
        assert!(
            manual.contains(&format!("```rust\n{code}```")),
            "docs/vulkan.md doesn't show tests/{name} as it is"
        );
    }
}

#[test]
fn the_snapshot_is_the_triangle_that_the_example_describes() {
    let mut pixels = [[0u8; 4]; 64 * 64];
    let decoder = png::Decoder::new(std::io::Cursor::new(std::fs::read("tests/triangle.png").unwrap()));
    decoder.read_info().unwrap().next_frame(pixels.as_flattened_mut()).unwrap();
    for (i, pixel) in (0u32..).zip(pixels) {
        let [x, y] = [i % 64, i / 64].map(|coordinate| f64::from(coordinate) + 0.5);
        // The corners are at (32, 8), (8, 56) and (56, 56). No pixel's centre lies on an edge.
        let red = (56.0 - y) / 48.0;
        let blue = (x - 8.0) / 48.0 - red / 2.0;
        let weights = [red, 1.0 - red - blue, blue, 1.0];
        let expected = if weights.iter().all(|&weight| weight > 0.0) { weights } else { [1.0; 4] };
        let is_nearest =
            |channel: usize| (f64::from(pixel[channel]) - 255.0 * expected[channel]).abs() < 0.501;
        assert!((0..4).all(is_nearest), "{pixel:?} at {x}, {y}");
    }
}
