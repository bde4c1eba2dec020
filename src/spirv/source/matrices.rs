//! Keeps matrices with two rows whole in uniform buffers.
//!
//! Vulkan's default layout has no place for columns that are 8 bytes apart, so naga splits a member `m: mat3x2f`
//! into `m_col0`, `m_col1` and `m_col2`. skvm takes any stride. So naga is told that the buffer is read-only
//! storage, which it lays out unchanged, and its output is then corrected to say `Uniform` again.

use std::collections::{HashMap, HashSet};

use naga::{AddressSpace, Module, StorageAccess, TypeInner, VectorSize};
use spirv::{Op, StorageClass};

use super::words::{BOUND_WORD, HEADER_WORDS, instructions};

/// Makes storage of each uniform buffer with such a matrix. Returns their positions among the storage buffers.
pub(super) fn disguise_uniforms(module: &mut Module) -> HashSet<usize> {
    // A type comes after those that it contains.
    let mut has_matrix: Vec<bool> = Vec::new();
    for (_, ty) in module.types.iter() {
        has_matrix.push(match &ty.inner {
            TypeInner::Matrix { rows, .. } => *rows == VectorSize::Bi,
            TypeInner::Array { base, .. } | TypeInner::BindingArray { base, .. } => has_matrix[base.index()],
            TypeInner::Struct { members, .. } => members.iter().any(|member| has_matrix[member.ty.index()]),
            _ => false,
        });
    }
    let (mut disguised, mut position) = (HashSet::new(), 0);
    for (_, variable) in module.global_variables.iter_mut() {
        if variable.space == AddressSpace::Uniform && has_matrix[variable.ty.index()] {
            variable.space = AddressSpace::Storage { access: StorageAccess::LOAD };
            disguised.insert(position);
        }
        position += usize::from(matches!(variable.space, AddressSpace::Storage { .. }));
    }
    disguised
}

/// Gives the `Uniform` storage class to the buffers at these positions, and to every pointer into them.
pub(super) fn restore_uniforms(module: &[u32], disguised: &HashSet<usize>) -> Vec<u32> {
    const STORAGE: u32 = StorageClass::StorageBuffer as u32;
    const UNIFORM: u32 = StorageClass::Uniform as u32;
    let mut output = module[..HEADER_WORDS].to_vec();
    // For each type of pointer to storage, a new type that points to a uniform.
    let mut uniform_types = HashMap::new();
    let (mut uniform_pointers, mut position) = (HashSet::new(), 0);
    for (op, words) in instructions(module) {
        let start = output.len();
        output.extend(words);
        match (op, &words[1..]) {
            (Op::TypePointer, &[id, STORAGE, pointee]) => {
                let new_id = output[BOUND_WORD];
                output[BOUND_WORD] += 1;
                output.extend([words[0], new_id, UNIFORM, pointee]);
                uniform_types.insert(id, new_id);
            }
            (Op::Variable, &[ty, id, STORAGE]) => {
                if disguised.contains(&position) {
                    output[start + 1..].copy_from_slice(&[uniform_types[&ty], id, UNIFORM]);
                    uniform_pointers.insert(id);
                }
                position += 1;
            }
            (Op::AccessChain, &[ty, id, base, ..]) if uniform_pointers.contains(&base) => {
                output[start + 1] = uniform_types[&ty];
                uniform_pointers.insert(id);
            }
            _ => {}
        }
    }
    output
}
