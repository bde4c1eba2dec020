//! The places in a shader that have a probe, and how to name the memory that they touch.

use spirv::{Op, StorageClass};

use crate::spirv::BindingCount;
use crate::spirv::instruction::{Id, Instruction, is_atomic_update};
use crate::spirv::layout::Layout;
use crate::spirv::shader::Analyzed;
use crate::spirv::types::{Kind, Scalar, TypeId};

#[derive(Clone, Debug)]
pub(in crate::spirv) struct Site {
    /// Where its instruction starts in the module.
    pub word: usize,
    pub action: Action,
}

#[derive(Clone, Debug)]
pub(in crate::spirv) enum Action {
    Access(Access, Subject),
    /// The earlier access of a race.
    Rival(Access),
    /// An access to an image.
    Texel(Access, Subject),
    /// Into an array, matrix or vector of this type.
    Index(TypeId, Subject),
    /// An access through a pointer that could point anywhere in a buffer.
    Reach(Subject),
    Barrier,
    /// With the type and the number of components of each argument.
    Print {
        format: String,
        arguments: Vec<(Scalar, u32)>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::spirv) enum Access {
    Write,
    Read,
    AtomicLoad,
    /// Or an exchange whose result isn't used.
    AtomicStore,
    AtomicUpdate,
}

/// The variable that a pointer points into.
#[derive(Clone, Copy, Debug)]
pub(in crate::spirv) struct Subject {
    pub variable: Id,
    pub is_explicit: bool,
}

impl Access {
    pub const ALL: [Access; 5] =
        [Access::Write, Access::Read, Access::AtomicLoad, Access::AtomicStore, Access::AtomicUpdate];

    /// The accesses that `instruction` makes, each with the operand that is its pointer.
    pub fn made_by(shader: &Analyzed, instruction: Instruction<'_>) -> &'static [(usize, Access)] {
        match instruction.op {
            Op::Load => &[(3, Access::Read)],
            Op::Store => &[(1, Access::Write)],
            Op::CopyMemory => &[(2, Access::Read), (1, Access::Write)],
            Op::AtomicLoad => &[(3, Access::AtomicLoad)],
            Op::AtomicStore => &[(1, Access::AtomicStore)],
            Op::AtomicExchange if shader.functions.usage.get(instruction.id(2)).uses == 0 => {
                &[(3, Access::AtomicStore)]
            }
            op if is_atomic_update(op) => &[(3, Access::AtomicUpdate)],
            _ => &[],
        }
    }

    pub fn reads(self) -> bool {
        !matches!(self, Access::Write | Access::AtomicStore)
    }

    pub fn writes(self) -> bool {
        !matches!(self, Access::Read | Access::AtomicLoad)
    }

    fn is_atomic(self) -> bool {
        !matches!(self, Access::Read | Access::Write)
    }

    /// Whether the two race if they are concurrent.
    pub fn conflicts_with(self, other: Access) -> bool {
        (self.writes() || other.writes()) && !(self.is_atomic() && other.is_atomic())
    }
}

impl Action {
    pub fn verb(&self) -> &'static str {
        match *self {
            Action::Access(access, _) | Action::Rival(access) | Action::Texel(access, _) => match access {
                Access::Read => "read",
                Access::Write => "written",
                Access::AtomicLoad => "read atomically",
                Access::AtomicStore | Access::AtomicUpdate => "written atomically",
            },
            Action::Index(..) | Action::Reach(_) => "accessed",
            Action::Barrier | Action::Print { .. } => "reached",
        }
    }
}

/// Stands for a temporary.
const UNNAMED: &str = "(unnamed)";

impl Subject {
    /// Names the scalar, or else the `stop`, at byte `offset` of descriptor `element`: `lights[2].color`.
    pub fn path(self, shader: &Analyzed, element: u32, offset: u32, stop: Option<TypeId>) -> String {
        if self.variable == Id::NONE {
            return "(a pointer's target)".into();
        }
        let (globals, module) = (&shader.globals, &shader.globals.module);
        let Some(variable) = globals.variable_with_id(self.variable) else {
            return Some(module.name(self.variable, None))
                .filter(|name| !name.is_empty())
                .unwrap_or(UNNAMED.into());
        };
        let resource = shader.resource_index(variable.id).map(|index| &shader.resources[index]);
        let (mut path, mut ty) = (module.name(variable.id, None), variable.pointee);
        if let Some(resource) =
            resource.filter(|resource| resource.count != BindingCount::One && stop != Some(ty))
        {
            (path, ty) = (format!("{path}[{element}]"), resource.element);
        }
        let mut inside = Some((Layout::new(ty, self.is_explicit), offset));
        while let Some((layout, offset)) = inside.filter(|(layout, _)| Some(layout.ty) != stop) {
            inside = step(shader, layout, offset, &mut path);
        }
        match (path.strip_prefix('.'), resource) {
            (Some(member), _) => member.to_owned(),
            _ if !path.is_empty() && !path.starts_with('[') => path,
            (_, Some(resource)) => format!("{}:{}{path}", resource.set, resource.binding),
            (_, None) if variable.class == StorageClass::Function => format!("{UNNAMED}{path}"),
            (_, None) => format!("{}{path}", variable.id),
        }
    }
}

/// Adds to `path` the part of `layout` that `offset` is in, and returns that part and the offset in it.
fn step(shader: &Analyzed, layout: Layout, offset: u32, path: &mut String) -> Option<(Layout, u32)> {
    let types = &shader.globals.types;
    if let Kind::Struct { members } = &types[layout.ty].kind {
        let placed =
            (0..members.len() as u32).filter_map(|index| Some((index, layout.member(types, index).ok()?)));
        let (index, (member, start)) =
            placed.filter(|(_, (_, start))| *start <= offset).max_by_key(|(_, (_, start))| *start)?;
        match shader.globals.module.name(types[layout.ty].id, Some(index)) {
            name if !name.is_empty() => *path += &format!(".{name}"),
            _ if members.len() > 1 => *path += &format!(".{index}"),
            _ => {}
        }
        return Some((member, offset - start));
    }
    let elements = layout.elements(types).ok()?;
    // The columns of a row-major matrix interleave, so the quotient can pass the last of them.
    let index = offset.checked_div(elements.stride).filter(|&index| index < elements.count)?;
    *path += &format!("[{index}]");
    Some((elements.layout, offset % elements.stride))
}
