//! Passes a pointer to a member or an element to a function, as in `f(&s.a[i])`.
//!
//! naga's SPIR-V writer computes such a pointer only for a load or a store, and panics if it is an argument. So
//! naga is given a call that it can write, and its output is then corrected:
//!
//! ```text
//! what naga writes                        what remains
//! %p = OpAccessChain %s %a %i             %p = OpAccessChain %s %a %i
//! %v = OpLoad %p
//!      OpStore %placeholder %v
//!      OpFunctionCall %f %placeholder          OpFunctionCall %f %p
//! ```

use std::collections::HashMap;

use naga::{Expression, Handle, LocalVariable, Module, Range, Statement, Type, TypeInner};
use spirv::Op;

use super::walk::{for_each_block, functions};
use super::words::{HEADER_WORDS, instructions};

/// No identifier can be spelled like this. With its terminator, it is one word of an `OpName`.
const PLACEHOLDER_NAME: &str = "&";

/// Replaces each such argument with a new local variable that holds a copy. Returns whether there were any.
pub(super) fn insert_placeholders(module: &mut Module) -> bool {
    let pointee = |ty: Handle<Type>| match module.types[ty].inner {
        TypeInner::Pointer { base, .. } => Some(base),
        _ => None,
    };
    let pointees: Vec<Vec<Option<Handle<Type>>>> = (module.functions.iter())
        .map(|(_, function)| function.arguments.iter().map(|parameter| pointee(parameter.ty)).collect())
        .collect();

    let mut has_any = false;
    for caller in functions(module) {
        let (expressions, locals) = (&mut caller.expressions, &mut caller.local_variables);
        for_each_block(&mut caller.body, &mut |block| {
            for (mut statement, span) in std::mem::take(block).span_into_iter() {
                if let Statement::Call { function, arguments, .. } = &mut statement {
                    for (argument, &pointee) in arguments.iter_mut().zip(&pointees[function.index()]) {
                        let (Some(ty), Expression::Access { .. } | Expression::AccessIndex { .. }) =
                            (pointee, &expressions[*argument])
                        else {
                            continue;
                        };
                        let name = Some(PLACEHOLDER_NAME.to_owned());
                        let local = locals.append(LocalVariable { name, ty, init: None }, span);
                        let value = expressions.append(Expression::Load { pointer: *argument }, span);
                        *argument = expressions.append(Expression::LocalVariable(local), span);
                        block.push(Statement::Emit(Range::new_from_bounds(value, value)), span);
                        block.push(Statement::Store { pointer: *argument, value }, span);
                        has_any = true;
                    }
                }
                block.push(statement, span);
            }
        });
    }
    has_any
}

/// Passes the pointers themselves, and removes the placeholders with their loads and stores.
pub(super) fn remove_placeholders(module: &[u32]) -> Vec<u32> {
    let name = u32::from(PLACEHOLDER_NAME.as_bytes()[0]);
    // For each placeholder, the pointer that it stands for. Its name comes first, and its store before its call.
    let mut pointers: HashMap<u32, u32> = HashMap::new();
    let mut output = module[..HEADER_WORDS].to_vec();
    let mut last_load = 0..0;
    for (op, words) in instructions(module) {
        match (op, &words[1..]) {
            (Op::Name, &[id, text]) if text == name => _ = pointers.insert(id, id),
            (Op::Variable, [_, id, ..]) if pointers.contains_key(id) => {}
            (Op::Load, _) => {
                last_load = output.len()..output.len() + words.len();
                output.extend(words);
            }
            (Op::Store, &[id, ..]) if pointers.contains_key(&id) => {
                pointers.insert(id, output[last_load.start + 3]);
                output.drain(last_load.clone());
            }
            (Op::FunctionCall, [_, _, _, arguments @ ..]) => {
                output.extend(&words[..4]);
                output.extend(arguments.iter().map(|id| pointers.get(id).unwrap_or(id)));
            }
            _ => output.extend(words),
        }
    }
    output
}
