//! Messengers, names and labels.

use ash::vk::{self, DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Type};

use crate::harness::gpu::Gpu;
use crate::harness::instance::{Instance, Messages, messenger_info};

#[test]
fn a_messenger_hears_what_it_asked_for_until_it_is_destroyed() {
    let instance = Instance::new();
    let (utils, heard) = (&instance.debug_utils, Messages::default());
    let say = |severity, ty, message| unsafe {
        let data = vk::DebugUtilsMessengerCallbackDataEXT::default().message_id_name(c"id").message(message);
        utils.submit_debug_utils_message(severity, ty, &data);
    };

    let info = messenger_info(&heard).message_severity(Severity::INFO).message_type(Type::PERFORMANCE);
    let messenger = unsafe { utils.create_debug_utils_messenger(&info, None) }.unwrap();
    say(Severity::INFO, Type::PERFORMANCE, c"wanted");
    say(Severity::VERBOSE, Type::PERFORMANCE, c"another severity");
    say(Severity::INFO, Type::GENERAL, c"another type");
    unsafe { utils.destroy_debug_utils_messenger(messenger, None) };
    say(Severity::INFO, Type::PERFORMANCE, c"too late");
    assert_eq!(*heard.lock().unwrap(), ["[id] wanted"]);
}

#[test]
fn names_tags_and_labels_leave_the_work_alone() {
    let gpu = Gpu::new();
    let utils = ash::ext::debug_utils::Device::new(&gpu.instance, &gpu);
    let (buffer, label) = (gpu.zeros(1), vk::DebugUtilsLabelEXT::default().label_name(c"label"));
    unsafe {
        let name = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(buffer.handle);
        utils.set_debug_utils_object_name(&name.object_name(c"buffer")).unwrap();
        utils.set_debug_utils_object_name(&name).unwrap();
        let tag = vk::DebugUtilsObjectTagInfoEXT::default().object_handle(buffer.handle).tag(b"tag");
        utils.set_debug_utils_object_tag(&tag).unwrap();

        utils.queue_begin_debug_utils_label(gpu.queue, &label);
        utils.queue_insert_debug_utils_label(gpu.queue, &label);
        gpu.run(|cmd| {
            utils.cmd_begin_debug_utils_label(cmd, &label);
            utils.cmd_insert_debug_utils_label(cmd, &label);
            gpu.cmd_fill_buffer(cmd, buffer.handle, 0, 4, 9);
            utils.cmd_end_debug_utils_label(cmd);
        });
        utils.queue_end_debug_utils_label(gpu.queue);
    }
    assert_eq!(buffer.words(), [9]);
}
