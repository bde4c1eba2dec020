//! Checks the values that are given to WGSL overrides, and finds the line at which one causes an error.

use naga::back::PipelineConstants;
use naga::{Module, Override, Scalar, ScalarKind};

use super::error::SourceError;
use super::tokens::tokenize;

/// naga knows an override that has an id only by that id.
fn key(constant: &Override) -> String {
    constant.id.map(|id| id.to_string()).or(constant.name.clone()).unwrap_or_default()
}

/// The name of each override, and the id of each that has one.
pub(super) fn names_and_ids(module: &Module) -> Vec<String> {
    let all = || module.overrides.iter().map(|(_, constant)| constant);
    let ids = all().filter_map(|constant| Some(constant.id?.to_string()));
    all().filter_map(|constant| constant.name.clone()).chain(ids).collect()
}

/// The `given` values under naga's keys. `fallback` is for the other overrides that have no default.
pub(super) fn values(
    module: &Module,
    given: &[(&str, f64)],
    fallback: Option<f64>,
) -> Result<PipelineConstants, SourceError> {
    let all = || module.overrides.iter().map(|(_, constant)| constant);
    let missing = all().filter(|constant| constant.init.is_none());
    let mut values: PipelineConstants =
        missing.filter_map(|constant| Some((key(constant), fallback?))).collect();
    for &(name, value) in given {
        let is_named = |constant: &&Override| constant.name.as_deref() == Some(name) || key(constant) == name;
        let Some(constant) = all().find(is_named) else {
            let names = Vec::from_iter(all().filter_map(|constant| constant.name.as_deref()));
            return Err(SourceError::unlocated(format!(
                "no override is called `{name}`; there are {names:?}"
            )));
        };
        if let Some(wanted) =
            module.types[constant.ty].inner.scalar().and_then(|ty| unable_to_hold(ty, value))
        {
            let value = if value.abs() < 1e20 { format!("{value}") } else { format!("{value:e}") };
            return Err(SourceError::unlocated(format!("`{name}` is {wanted}, which can't hold {value}")));
        }
        values.insert(key(constant), value);
    }
    Ok(values)
}

/// Describes `ty` if `value` doesn't fit in it. naga would truncate a fraction, and its other errors name nothing.
fn unable_to_hold(ty: Scalar, value: f64) -> Option<String> {
    let values = (1u128 << (8 * ty.width)) as f64;
    let fits = match (ty.kind, ty.width) {
        (ScalarKind::Bool, _) => return (value != 0.0 && value != 1.0).then(|| "a boolean".to_owned()),
        (ScalarKind::Sint | ScalarKind::Uint, _) if value.fract() != 0.0 => {
            return Some("an integer".to_owned());
        }
        (ScalarKind::Uint, _) => (0.0..values).contains(&value),
        (ScalarKind::Sint, _) => (-values / 2.0..values / 2.0).contains(&value),
        (_, 2) => half::f16::from_f64(value).is_finite(),
        (_, 4) => (value as f32).is_finite(),
        _ => value.is_finite(),
    };
    (!fits).then(|| type_name(ty))
}

/// The line that declares the override which naga calls `wanted_key`.
pub(super) fn line_of(module: &Module, wanted_key: &str, text: &str) -> Option<u32> {
    let (handle, _) = module.overrides.iter().find(|(_, constant)| key(constant) == wanted_key)?;
    let span = module.overrides.get_span(handle);
    span.is_defined().then(|| span.location(text).line_number)
}

/// The line at which the WGSL `text` fails with these values.
///
/// naga gives no place for an error in evaluating an override expression, but does for a constant expression. So
/// this parses the text again, with each `override` rewritten as a `const`.
pub(super) fn line_at_fault(module: &Module, values: &PipelineConstants, text: &str) -> Option<u32> {
    let (mut rewritten, mut copied) = (String::new(), 0);
    for statement in tokenize(text).split_inclusive(|token| token.text == ";") {
        let Some(keyword) = statement.iter().position(|token| token.text == "override") else { continue };
        let name = statement.get(keyword + 1)?.text;
        let (_, constant) = module.overrides.iter().find(|(_, it)| it.name.as_deref() == Some(name))?;
        // The declaration starts after any function before it, and may have an `@id(…)`.
        let first = statement[..keyword].iter().rposition(|token| token.text == "}").map_or(0, |end| end + 1);
        let declaration = &statement[first..];
        let (replacement, last) = match (values.get(&key(constant)), constant.init) {
            (None, Some(_)) => ("const".to_owned(), &statement[keyword]),
            (value, _) => {
                let (ty, value) =
                    (type_name(module.types[constant.ty].inner.scalar()?), value.unwrap_or(&1.0));
                (format!("const {name} = {ty}({value:?});"), declaration.last()?)
            }
        };
        let replaced = declaration[0].start..last.bytes().end;
        let line_ends = "\n".repeat(text[replaced.clone()].matches('\n').count());
        rewritten += &format!("{}{line_ends}{replacement}", &text[copied..replaced.start]);
        copied = replaced.end;
    }
    rewritten += &text[copied..];
    match naga::front::wgsl::parse_str(&rewritten) {
        Err(error) => Some(error.location(&rewritten)?.line_number),
        // The parser lets an empty workgroup through.
        Ok(parsed) => {
            let name = &parsed.entry_points.iter().find(|entry| entry.workgroup_size.contains(&0))?.name;
            let sizes =
                module.entry_points.iter().find(|entry| &entry.name == name)?.workgroup_size_overrides?;
            let span = module.global_expressions.get_span(sizes.into_iter().flatten().next()?);
            span.is_defined().then(|| span.location(text).line_number)
        }
    }
}

fn type_name(ty: Scalar) -> String {
    let bits = 8 * ty.width;
    match ty.kind {
        ScalarKind::Bool => "bool".to_owned(),
        ScalarKind::Sint => format!("i{bits}"),
        ScalarKind::Uint => format!("u{bits}"),
        _ => format!("f{bits}"),
    }
}
