//! Draws on whatever driver wgpu finds. Run it under `skvm vulkan`.

mod renderer;

#[test]
fn triangle() {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    renderer::assert_snapshot("tests/triangle.png", &renderer::draw(&instance));
}
