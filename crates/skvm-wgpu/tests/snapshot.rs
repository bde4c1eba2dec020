//! Draws on skvm, with the driver linked into the test.

mod renderer;

#[test]
fn triangle() {
    let instance = skvm_wgpu::v31::instance().unwrap();
    renderer::assert_snapshot("tests/triangle.png", &renderer::draw(&instance));
}
