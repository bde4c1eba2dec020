//! Memory, and buffers that the host can read and write.

use ash::vk;
use bytemuck::Pod;

use super::gpu::Gpu;

pub struct Buffer<'a> {
    pub handle: vk::Buffer,
    pub size: u64,
    gpu: &'a Gpu,
    mapped: *mut u8,
}

impl Gpu {
    /// The first of the allowed memory types that the host can map coherently.
    pub fn memory_type(&self, allowed: u32) -> u32 {
        let wanted = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let properties =
            unsafe { self.instance.get_physical_device_memory_properties(self.instance.physical) };
        let suits = |&index: &u32| properties.memory_types[index as usize].property_flags.contains(wanted);
        (0..properties.memory_type_count).filter(|index| allowed >> index & 1 == 1).find(suits).unwrap()
    }

    pub fn memory(&self, size: u64, allowed_types: u32) -> vk::DeviceMemory {
        let mut flags = vk::MemoryAllocateFlagsInfo::default();
        if self.has("buffer_device_address") {
            flags.flags = vk::MemoryAllocateFlags::DEVICE_ADDRESS;
        }
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(size)
            .memory_type_index(self.memory_type(allowed_types))
            .push_next(&mut flags);
        self.own(unsafe { self.allocate_memory(&info, None) })
    }

    /// Maps the whole of it.
    pub fn map(&self, memory: vk::DeviceMemory) -> *mut u8 {
        unsafe { self.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty()) }.unwrap().cast()
    }

    fn every_usage(&self) -> vk::BufferUsageFlags {
        let addressed = if self.has("buffer_device_address") {
            vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS
        } else {
            Default::default()
        };
        vk::BufferUsageFlags::from_raw(0x1ff) | addressed
    }

    /// A buffer with every usage, and no memory yet.
    pub fn unbound_buffer(&self, size: u64) -> vk::Buffer {
        let info = vk::BufferCreateInfo::default().size(size).usage(self.every_usage());
        self.own(unsafe { self.create_buffer(&info, None) })
    }

    pub fn buffer<T: Pod>(&self, data: &[T]) -> Buffer<'_> {
        self.buffer_for(self.every_usage(), data)
    }

    /// A buffer that holds `data`. It doesn't start where its memory does, so that offsets are always tested.
    pub fn buffer_for<T: Pod>(&self, usage: vk::BufferUsageFlags, data: &[T]) -> Buffer<'_> {
        let size = size_of_val(data) as u64;
        let handle = self.own(unsafe {
            self.create_buffer(&vk::BufferCreateInfo::default().size(size).usage(usage), None)
        });
        let needs = unsafe { self.get_buffer_memory_requirements(handle) };
        let memory = self.memory(needs.alignment + needs.size, needs.memory_type_bits);
        unsafe { self.bind_buffer_memory(handle, memory, needs.alignment) }.unwrap();
        let buffer = Buffer {
            handle,
            size,
            gpu: self,
            mapped: unsafe { self.map(memory).add(needs.alignment as usize) },
        };
        buffer.write_at(0, data);
        buffer
    }

    /// A buffer of this many words, all zero.
    pub fn zeros(&self, words: usize) -> Buffer<'_> {
        self.buffer(&vec![0u32; words])
    }
}

impl Buffer<'_> {
    pub fn write_at<T: Pod>(&self, offset: u64, data: &[T]) {
        let bytes: &[u8] = bytemuck::cast_slice(data);
        assert!(offset + bytes.len() as u64 <= self.size);
        unsafe { self.mapped.add(offset as usize).copy_from(bytes.as_ptr(), bytes.len()) };
    }

    pub fn read_at<T: Pod>(&self, offset: u64, count: usize) -> Vec<T> {
        let size = count * size_of::<T>();
        assert!(offset + size as u64 <= self.size);
        bytemuck::pod_collect_to_vec(unsafe {
            std::slice::from_raw_parts(self.mapped.add(offset as usize), size)
        })
    }

    pub fn read<T: Pod>(&self) -> Vec<T> {
        self.read_at(0, self.size as usize / size_of::<T>())
    }

    pub fn words(&self) -> Vec<u32> {
        self.read()
    }

    pub fn range(&self, offset: u64, range: u64) -> vk::DescriptorBufferInfo {
        vk::DescriptorBufferInfo { buffer: self.handle, offset, range }
    }

    pub fn view(&self, format: vk::Format, offset: u64, range: u64) -> vk::BufferView {
        let info = vk::BufferViewCreateInfo::default()
            .buffer(self.handle)
            .format(format)
            .offset(offset)
            .range(range);
        self.gpu.own(unsafe { self.gpu.create_buffer_view(&info, None) })
    }
}
