//! `ssbo` and `uniform`, which declare buffers and write to them.

use skvm::spirv::BindingKind;

use super::parser::{BoundBuffer, Parser};
use super::types::{data_type, values};
use crate::error::Result;
use crate::layout::{ElementLayout, Packing};
use crate::script::buffer::Buffer;
use crate::script::command::{Command, Write};
use crate::script::pipeline::{Binding, Descriptor};
use crate::script::table::Id;
use crate::tokens::integer;

/// A descriptor set and a binding.
type Slot = (u32, u32);

impl Parser<'_> {
    /// Returns the write of `ssbo … subdata`. The other form sets the buffer's initial size, and is no command.
    pub(super) fn ssbo(&mut self) -> Result<Option<Command>> {
        let slot = self.slot()?;
        let buffer = self.declare_buffer(slot, BindingKind::StorageBuffer)?;
        if !self.tokens.eat("subdata") {
            self.script.buffers[buffer].shape.size[0] = self.tokens.take("a size, or subdata", integer)?;
            return Ok(None);
        }
        let layout = data_type(&mut self.tokens, Packing::Std430)?;
        self.typed_buffer(slot, &layout)?;
        self.write(buffer, layout).map(Some)
    }

    pub(super) fn uniform(&mut self) -> Result<Command> {
        if self.tokens.eat("ubo") {
            let slot = self.slot()?;
            let buffer = self.declare_buffer(slot, BindingKind::UniformBuffer)?;
            let layout = data_type(&mut self.tokens, Packing::Std140)?;
            return self.write(buffer, layout);
        }
        let layout = data_type(&mut self.tokens, Packing::Std430)?;
        let buffer = match self.push_constants {
            Some(buffer) => buffer,
            None => self.script.buffers.declare("push_constants", self.tokens.line(), bytes())?,
        };
        self.push_constants = Some(buffer);
        self.write(buffer, layout)
    }

    /// Parses `BINDING` or `SET:BINDING`.
    pub(super) fn slot(&mut self) -> Result<Slot> {
        self.tokens.take("a binding such as 1 or 0:1", |word| {
            let (set, binding) = word.split_once(':').unwrap_or(("0", word));
            Some((integer(set)?, integer(binding)?))
        })
    }

    /// The buffer at `slot`. If this is the first type that it is used with, its size counts elements of that type.
    pub(super) fn typed_buffer(&mut self, slot: Slot, layout: &ElementLayout) -> Result<Id<Buffer>> {
        let Some(buffer) = self.buffers.get_mut(&slot) else {
            return Err(self
                .tokens
                .line()
                .error(format!("no command above makes a buffer at {}", name(slot))));
        };
        if !buffer.has_type {
            buffer.has_type = true;
            self.script.buffers[buffer.id].layout = layout.clone();
        }
        Ok(buffer.id)
    }

    fn declare_buffer(&mut self, slot: Slot, kind: BindingKind) -> Result<Id<Buffer>> {
        let line = self.tokens.line();
        if let Some(BoundBuffer { id, binding, .. }) = self.buffers.get(&slot) {
            if binding.kind != kind {
                return Err(line.error(format!(
                    "line {} made {} a {:?}",
                    binding.line.0,
                    name(slot),
                    binding.kind
                )));
            }
            return Ok(*id);
        }
        let id = self.script.buffers.declare(&name(slot), line, bytes())?;
        let descriptors = vec![Descriptor::Buffer { buffer: id, offset: 0, range: None }];
        let binding = Binding { line, set: slot.0, binding: slot.1, kind, descriptors };
        self.buffers.insert(slot, BoundBuffer { id, binding, has_type: false });
        Ok(id)
    }

    fn write(&mut self, buffer: Id<Buffer>, layout: ElementLayout) -> Result<Command> {
        let offset = self.tokens.unsigned()? as usize;
        let values = values(&mut self.tokens, &layout)?;
        Ok(Command::Write { buffer, write: Write { offset, layout, values } })
    }
}

fn name((set, binding): Slot) -> String {
    format!("{set}:{binding}")
}

fn bytes() -> Buffer {
    Buffer::empty(ElementLayout::of_builtin("int8", Packing::Std430, None).expect("int8 is a type"))
}
