//! What every part of the runner reads.

use super::shaders::Shaders;
use crate::options::Options;
use crate::script::Script;

pub(super) struct Context<'a> {
    pub script: &'a Script,
    pub options: &'a Options<'a>,
    pub shaders: Shaders,
}
