//! `VK_EXT_debug_utils`: messengers, which hear of errors and findings, and the names that findings show. Tags and
//! labels are accepted and dropped.

use std::ffi::{CString, c_void};
use std::sync::Arc;

use ash::vk::{self, DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Type};

use super::guard::{answer, guard};
use super::handle::Handle;
use super::owners::Messenger;
use super::raw::{Allocator, string};
use crate::lock::lock;
use crate::log::{Level, Listener};

fn messenger(info: &vk::DebugUtilsMessengerCreateInfoEXT<'_>) -> Messenger {
    Messenger {
        severities: info.message_severity,
        types: info.message_type,
        callback: info.pfn_user_callback,
        user_data: info.p_user_data as usize,
    }
}

unsafe fn send(
    to: Messenger,
    severity: Severity,
    types: Type,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
) {
    if let Some(callback) =
        to.callback.filter(|_| to.severities.intersects(severity) && to.types.intersects(types))
    {
        callback(severity, types, data, to.user_data as *mut c_void);
    }
}

/// What sends the driver's messages to a messenger. It must be dropped when the messenger is destroyed.
pub unsafe fn listener(info: &vk::DebugUtilsMessengerCreateInfoEXT<'_>) -> Arc<Listener> {
    let messenger = messenger(info);
    Arc::new(move |level, text| {
        let text = CString::new(text.replace('\0', " ")).unwrap_or_default();
        let data = vk::DebugUtilsMessengerCallbackDataEXT::default().message_id_name(c"skvm").message(&text);
        let severity = match level {
            Level::Error => Severity::ERROR,
            Level::Info => Severity::INFO,
        };
        send(messenger, severity, Type::GENERAL, &data);
    })
}

pub unsafe extern "system" fn create_messenger(
    instance: vk::Instance,
    info: *const vk::DebugUtilsMessengerCreateInfoEXT<'_>,
    _: Allocator<'_>,
    out: *mut vk::DebugUtilsMessengerEXT,
) -> vk::Result {
    let instance = instance.get();
    guard(&instance.log, || {
        let listener = listener(&*info);
        instance.log.subscribe(&listener);
        out.write(vk::DebugUtilsMessengerEXT::create(listener));
        lock(&instance.messengers).push((*out, messenger(&*info)));
        Ok(())
    })
}

pub unsafe extern "system" fn destroy_messenger(
    instance: vk::Instance,
    messenger: vk::DebugUtilsMessengerEXT,
    _: Allocator<'_>,
) {
    answer(|| {
        lock(&instance.get().messengers).retain(|&(handle, _)| handle != messenger);
        messenger.destroy();
    });
}

pub unsafe extern "system" fn submit_message(
    instance: vk::Instance,
    severity: Severity,
    types: Type,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
) {
    answer(|| {
        let messengers = lock(&instance.get().messengers).clone();
        messengers.into_iter().for_each(|(_, messenger)| send(messenger, severity, types, data));
    });
}

pub unsafe extern "system" fn name_object(
    _: vk::Device,
    info: *const vk::DebugUtilsObjectNameInfoEXT<'_>,
) -> vk::Result {
    use vk::Handle as _;
    let (info, handle) = (&*info, (*info).object_handle);
    answer(|| {
        let name = match info.object_type {
            vk::ObjectType::BUFFER => vk::Buffer::from_raw(handle).get().name.as_deref(),
            vk::ObjectType::IMAGE => Some(&vk::Image::from_raw(handle).get().name),
            vk::ObjectType::SHADER_MODULE => Some(&vk::ShaderModule::from_raw(handle).get().name),
            vk::ObjectType::PIPELINE => {
                vk::Pipeline::from_raw(handle).get().inspection().map(|inspection| &inspection.name)
            }
            _ => None,
        };
        if let Some(name) = name {
            // A null name removes the one that was there.
            name.set(if info.p_object_name.is_null() { "" } else { string(info.p_object_name) });
        }
    });
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn tag_object(
    _: vk::Device,
    _: *const vk::DebugUtilsObjectTagInfoEXT<'_>,
) -> vk::Result {
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn add_label<H>(_: H, _: *const vk::DebugUtilsLabelEXT<'_>) {}

pub unsafe extern "system" fn end_label<H>(_: H) {}
