//! The places in a shader that have a probe, and how to name the memory that they touch.

use spirv::{Op, StorageClass};

use crate::spirv::analyze::Analyzed;
use crate::spirv::analyze::layout::TypeLayout;
use crate::spirv::analyze::resources::BindingCount;
use crate::spirv::analyze::types::{Kind, Scalar, TypeId};
use crate::spirv::analyze::usage::Functions;
use crate::spirv::instruction::{Id, Instruction, is_atomic_update};

#[derive(Clone, Debug)]
pub(crate) struct Site {
    /// Where its instruction starts in the module.
    pub word: usize,
    pub kind: SiteKind,
}

#[derive(Clone, Debug)]
pub(crate) enum SiteKind {
    Access(AccessKind, Subject),
    /// The earlier access of a race.
    Conflicting(AccessKind),
    /// An access to an image.
    Texel(AccessKind, Subject),
    /// An index into an array, matrix or vector of this type.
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
pub(crate) enum AccessKind {
    Write,
    Read,
    AtomicLoad,
    /// An atomic store, or an exchange whose result isn't used.
    AtomicStore,
    AtomicUpdate,
}

/// The variable that a pointer points into.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Subject {
    pub variable: Id,
    pub is_explicit: bool,
}

impl AccessKind {
    pub const ALL: [AccessKind; 5] = [
        AccessKind::Write,
        AccessKind::Read,
        AccessKind::AtomicLoad,
        AccessKind::AtomicStore,
        AccessKind::AtomicUpdate,
    ];

    /// The accesses that `instruction` makes, each with the operand that is its pointer.
    pub fn made_by(functions: &Functions, instruction: Instruction<'_>) -> &'static [(usize, AccessKind)] {
        match instruction.op {
            Op::Load => &[(3, AccessKind::Read)],
            Op::Store => &[(1, AccessKind::Write)],
            Op::CopyMemory => &[(2, AccessKind::Read), (1, AccessKind::Write)],
            Op::AtomicLoad => &[(3, AccessKind::AtomicLoad)],
            Op::AtomicStore => &[(1, AccessKind::AtomicStore)],
            Op::AtomicExchange if functions.usage.get(instruction.id(2)).uses == 0 => {
                &[(3, AccessKind::AtomicStore)]
            }
            op if is_atomic_update(op) => &[(3, AccessKind::AtomicUpdate)],
            _ => &[],
        }
    }

    pub fn reads(self) -> bool {
        !matches!(self, AccessKind::Write | AccessKind::AtomicStore)
    }

    pub fn writes(self) -> bool {
        !matches!(self, AccessKind::Read | AccessKind::AtomicLoad)
    }

    fn is_atomic(self) -> bool {
        !matches!(self, AccessKind::Read | AccessKind::Write)
    }

    /// Whether the two race if they are concurrent.
    pub fn conflicts_with(self, other: AccessKind) -> bool {
        (self.writes() || other.writes()) && !(self.is_atomic() && other.is_atomic())
    }
}

impl SiteKind {
    pub fn subject(&self) -> Option<Subject> {
        match *self {
            SiteKind::Access(_, subject)
            | SiteKind::Texel(_, subject)
            | SiteKind::Index(_, subject)
            | SiteKind::Reach(subject) => Some(subject),
            SiteKind::Conflicting(_) | SiteKind::Barrier | SiteKind::Print { .. } => None,
        }
    }

    pub fn verb(&self) -> &'static str {
        match *self {
            SiteKind::Access(access, _) | SiteKind::Conflicting(access) | SiteKind::Texel(access, _) => {
                match access {
                    AccessKind::Read => "read",
                    AccessKind::Write => "written",
                    AccessKind::AtomicLoad => "read atomically",
                    AccessKind::AtomicStore | AccessKind::AtomicUpdate => "written atomically",
                }
            }
            SiteKind::Index(..) | SiteKind::Reach(_) => "accessed",
            SiteKind::Barrier | SiteKind::Print { .. } => "reached",
        }
    }
}

/// The name that is shown for a temporary.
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
        let mut inside = Some((TypeLayout::new(ty, self.is_explicit), offset));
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
fn step(shader: &Analyzed, layout: TypeLayout, offset: u32, path: &mut String) -> Option<(TypeLayout, u32)> {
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
