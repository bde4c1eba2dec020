//! Visits the functions and blocks of a naga module.

use naga::{Block, Function, Module, Statement};

/// Every function, entry points included.
pub(super) fn functions(module: &mut Module) -> impl Iterator<Item = &mut Function> {
    let called = module.functions.iter_mut().map(|(_, function)| function);
    called.chain(module.entry_points.iter_mut().map(|entry| &mut entry.function))
}

/// Calls `visit` on `block` and on every block inside it, the inner ones first.
pub(super) fn for_each_block(block: &mut Block, visit: &mut impl FnMut(&mut Block)) {
    for statement in block.iter_mut() {
        match statement {
            Statement::Block(inner) => for_each_block(inner, visit),
            Statement::If { accept: first, reject: second, .. }
            | Statement::Loop { body: first, continuing: second, .. } => {
                for_each_block(first, visit);
                for_each_block(second, visit);
            }
            Statement::Switch { cases, .. } => {
                cases.iter_mut().for_each(|case| for_each_block(&mut case.body, visit));
            }
            _ => {}
        }
    }
    visit(block);
}
