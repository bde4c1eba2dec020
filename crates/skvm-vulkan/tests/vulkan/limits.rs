//! Using as much of each thing as the device's limits allow. Limits of precision and alignment are tested with
//! the commands that they govern.

mod descriptors;
mod graphics;
mod resources;
mod workgroups;
