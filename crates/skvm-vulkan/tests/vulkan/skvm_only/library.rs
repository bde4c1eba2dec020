//! The driver as a shared library, which Cargo builds beside this program.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};

use ash::vk;

type Negotiate = unsafe extern "system" fn(*mut u32) -> vk::Result;

/// Opens the library as a loader does, runs a submission on it, and closes it.
unsafe fn use_library() {
    let path =
        std::env::current_exe().unwrap().with_file_name(format!("{DLL_PREFIX}skvm_vulkan{DLL_SUFFIX}"));
    unsafe {
        let library = libloading::Library::new(path).unwrap();
        let negotiate = library.get::<Negotiate>(b"vk_icdNegotiateLoaderICDInterfaceVersion").unwrap();
        assert_eq!(negotiate(&mut 5), vk::Result::SUCCESS);
        let get_instance_proc_addr = *library.get(b"vk_icdGetInstanceProcAddr").unwrap();
        let entry = ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr });

        let instance = entry.create_instance(&Default::default(), None).unwrap();
        let physical = instance.enumerate_physical_devices().unwrap()[0];
        assert_eq!(instance.get_physical_device_properties(physical).device_name_as_c_str(), Ok(c"skvm"));
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        let device = instance.create_device(physical, &info, None).unwrap();
        let fence = device.create_fence(&Default::default(), None).unwrap();
        device.queue_submit(device.get_device_queue(0, 0), &[Default::default()], fence).unwrap();
        device.wait_for_fences(&[fence], true, u64::MAX).unwrap();

        device.destroy_fence(fence, None);
        device.destroy_device(None);
        instance.destroy_instance(None);
        library.close().unwrap();
    }
}

/// A thread's destructors run when it ends, which here is after it has closed the library.
#[test]
fn it_can_be_opened_and_closed_again_and_again() {
    for _ in 0..3 {
        std::thread::spawn(|| unsafe { use_library() }).join().unwrap();
    }
}
