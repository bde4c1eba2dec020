//! Checks expectations. A failed check returns the rest of a sentence that begins with the buffer's name.

use std::cmp::Ordering;

use super::buffers::{Buffers, CHUNK_BYTES, current_size};
use super::context::Context;
use crate::format::Channel;
use crate::layout::ElementLayout;
use crate::number::{Number, ScalarField};
use crate::options::Options;
use crate::script::buffer::Buffer;
use crate::script::command::{Comparator, Expectation, Pixels, Tolerance, Values};
use crate::script::table::Id;

type Check = Result<(), String>;

/// Amber's default. It is below the precision of a `float`, so only doubles can differ by it.
const DEFAULT_REAL_TOLERANCE: Tolerance = Tolerance::Percent(1e-6);

/// A buffer's declaration and its current bytes.
#[derive(Clone, Copy)]
struct View<'a> {
    name: &'a str,
    declared: &'a Buffer,
    bytes: &'a [u8],
    options: &'a Options<'a>,
}

pub(super) fn check(
    &Context { script, options, .. }: &Context<'_>,
    buffers: &Buffers,
    buffer: Id<Buffer>,
    expectation: &Expectation,
) -> Check {
    let view = |id| View {
        name: script.buffers.name(id),
        declared: &script.buffers[id],
        bytes: &buffers[id],
        options,
    };
    let actual = view(buffer);
    let checked = match *expectation {
        Expectation::Values(ref values) => check_values(actual, values),
        Expectation::Pixels(ref pixels) => check_pixels(actual, pixels),
        Expectation::EqualTo(other) => check_equal(actual, view(other)),
        Expectation::RmseWithin { other, limit } => check_distance("RMSE", rmse, actual, view(other), limit),
        Expectation::HistogramWithin { other, limit } => {
            check_distance("histogram distance", histogram_distance, actual, view(other), limit)
        }
    };
    checked.map_err(|found| format!("`{}` {found}", actual.name))
}

impl View<'_> {
    fn fields(&self) -> impl Iterator<Item = ScalarField> {
        let fields = self.options.until_cancelled(self.declared.layout.fields_from(0));
        fields.take_while(|field| field.byte_range().end <= self.bytes.len())
    }

    fn numbers(&self) -> impl Iterator<Item = f64> {
        self.fields().map(|field| field.read(self.bytes).to_f64())
    }

    fn describe(&self, field: ScalarField, layout: &ElementLayout) -> String {
        let offset = field.byte_range().start;
        let element = offset / layout.stride();
        format!("has {} at byte {offset} (element {element})", field.display(field.read(self.bytes)))
    }
}

impl Tolerance {
    fn limit(self, expected: f64) -> f64 {
        match self {
            Tolerance::Absolute(limit) => limit,
            Tolerance::Percent(percent) => percent / 100.0 * expected.abs(),
        }
    }

    fn allows(self, actual: f64, expected: f64) -> bool {
        if expected.is_finite() {
            (actual - expected).abs() <= self.limit(expected)
        } else {
            actual == expected || (actual.is_nan() && expected.is_nan())
        }
    }
}

fn check_values(actual: View<'_>, expected: &Values) -> Check {
    let layout = expected.layout.as_ref().unwrap_or(&actual.declared.layout);
    for (field, &value) in layout.fields_from(expected.offset).zip(&expected.values) {
        let range = field.byte_range();
        if range.end > actual.bytes.len() {
            return Err(format!(
                "has {} bytes; expected a value at byte {}",
                actual.bytes.len(),
                range.start
            ));
        } else if !field.accepts(value) {
            return Err(format!("holds integers; expected {}", value.to_f64()));
        }
        let value = field.rounded(value);
        if !compare(field.read(actual.bytes), value, expected) {
            return Err(format!(
                "{}; expected {}",
                actual.describe(field, layout),
                condition(field, value, expected)
            ));
        }
    }
    Ok(())
}

fn compare(actual: Number, value: Number, expected: &Values) -> bool {
    let within = |tolerance: Tolerance| tolerance.allows(actual.to_f64(), value.to_f64());
    let (equal, order) = match (actual, value) {
        (Number::Integer(x), Number::Integer(y)) => {
            // Subtracting as integers keeps the low bits of 64-bit values, which `f64` would lose.
            let limit = expected.tolerance.map_or(0.0, |tolerance| tolerance.limit(y as f64));
            (x.abs_diff(y) as f64 <= limit, Some(x.cmp(&y)))
        }
        _ => (
            within(expected.tolerance.unwrap_or(DEFAULT_REAL_TOLERANCE)),
            actual.to_f64().partial_cmp(&value.to_f64()),
        ),
    };
    match expected.comparator {
        Comparator::Equal => equal,
        Comparator::NotEqual => !equal,
        Comparator::Less => order.is_some_and(Ordering::is_lt),
        Comparator::LessOrEqual => order.is_some_and(Ordering::is_le),
        Comparator::Greater => order.is_some_and(Ordering::is_gt),
        Comparator::GreaterOrEqual => order.is_some_and(Ordering::is_ge),
    }
}

fn condition(field: ScalarField, value: Number, expected: &Values) -> String {
    let relation = match expected.comparator {
        Comparator::Equal => "",
        Comparator::NotEqual => "anything but ",
        Comparator::Less => "less than ",
        Comparator::LessOrEqual => "at most ",
        Comparator::Greater => "more than ",
        Comparator::GreaterOrEqual => "at least ",
    };
    let margin = match expected.tolerance {
        None => String::new(),
        Some(Tolerance::Absolute(limit)) => format!(" ± {limit}"),
        Some(Tolerance::Percent(percent)) => format!(" ± {percent}%"),
    };
    format!("{relation}{}{margin}", field.display(value))
}

fn check_pixels(actual: View<'_>, expected: &Pixels) -> Check {
    let [width, height, _] = current_size(actual.declared, actual.bytes).map(|side| side as usize);
    let [columns, rows] = [0, 1].map(|axis| {
        let start = expected.origin[axis] as usize;
        start..start.saturating_add(expected.size[axis] as usize)
    });
    if columns.end > width || rows.end > height {
        return Err(format!(
            "is {width}×{height}; expected pixels up to ({}, {})",
            columns.end.saturating_sub(1),
            rows.end.saturating_sub(1)
        ));
    }
    let channels = color_channels(actual.declared, expected.color.len())?;
    let texel = |(x, y): (usize, usize)| &actual.bytes[(y * width + x) * actual.declared.layout.stride()..];
    let matches = |texel| {
        channels
            .iter()
            .all(|&(i, channel)| expected.tolerances[i].allows(channel.value(texel), expected.color[i]))
    };
    let positions = rows.clone().flat_map(|y| columns.clone().map(move |x| (x, y)));
    let mut wrong = actual.options.until_cancelled(positions).filter(|&position| !matches(texel(position)));
    let Some(first) = wrong.next() else { return Ok(()) };
    Err(format!(
        "has {} at pixel {first:?}; expected {} ({} of {} pixels differ)",
        out_of_255(channels.iter().map(|(_, channel)| channel.value(texel(first)))),
        out_of_255(channels.iter().map(|&(i, _)| expected.color[i])),
        1 + wrong.count(),
        columns.len() * rows.len(),
    ))
}

/// Those of the first `count` of R, G, B and A that the buffer has, each with its place in that list.
fn color_channels(buffer: &Buffer, count: usize) -> Result<Vec<(usize, &Channel)>, String> {
    let all = buffer.layout.format.as_ref().map_or(&[][..], |format| &format.channels);
    let named =
        |(index, name)| all.iter().find(|channel| channel.name == name).map(|channel| (index, channel));
    let channels: Vec<_> = "RGBA".chars().take(count).enumerate().filter_map(named).collect();
    if channels.is_empty() { Err("has no colour channels to compare".into()) } else { Ok(channels) }
}

fn out_of_255(color: impl Iterator<Item = f64>) -> String {
    let channels: Vec<_> = color.map(|value| ((value * 25500.0).round() / 100.0).to_string()).collect();
    channels.join(" ")
}

fn check_comparable(actual: View<'_>, other: View<'_>) -> Check {
    if actual.bytes.len() != other.bytes.len() {
        Err(format!("has {} bytes; `{}` has {}", actual.bytes.len(), other.name, other.bytes.len()))
    } else if actual.declared.layout.fields != other.declared.layout.fields {
        Err(format!("and `{}` have different types", other.name))
    } else {
        Ok(())
    }
}

fn check_equal(actual: View<'_>, other: View<'_>) -> Check {
    check_comparable(actual, other)?;
    let chunks = actual.bytes.chunks(CHUNK_BYTES).zip(other.bytes.chunks(CHUNK_BYTES));
    let Some(chunk) = actual.options.until_cancelled(chunks).position(|(x, y)| x != y) else { return Ok(()) };
    let byte =
        (chunk * CHUNK_BYTES..).find(|&at| actual.bytes[at] != other.bytes[at]).expect("the chunks differ");
    let mut wrong =
        actual.fields().filter(|field| actual.bytes[field.byte_range()] != other.bytes[field.byte_range()]);
    Err(match wrong.next() {
        None => format!("and `{}` differ in the padding at byte {byte}", other.name),
        Some(field) => format!(
            "{}; `{}` has {} ({} of {} values differ)",
            actual.describe(field, &actual.declared.layout),
            other.name,
            field.display(field.read(other.bytes)),
            1 + wrong.count(),
            actual.fields().count(),
        ),
    })
}

type Metric = fn(View<'_>, View<'_>) -> Result<f64, String>;

fn check_distance(what: &str, metric: Metric, actual: View<'_>, other: View<'_>, limit: f64) -> Check {
    check_comparable(actual, other)?;
    match metric(actual, other)? {
        distance if distance <= limit => Ok(()),
        distance => Err(format!("is at {what} {distance} from `{}`; expected at most {limit}", other.name)),
    }
}

fn rmse(x: View<'_>, y: View<'_>) -> Result<f64, String> {
    let sum: f64 = x.numbers().zip(y.numbers()).map(|(x, y)| (x - y) * (x - y)).sum();
    Ok((sum / x.fields().count().max(1) as f64).sqrt())
}

/// The earth mover's distance: the mean difference between two cumulative histograms, in the channel where it is
/// largest.
fn histogram_distance(x: View<'_>, y: View<'_>) -> Result<f64, String> {
    let fields = &x.declared.layout.fields;
    if fields.len() != 4 || x.declared.layout.stride() != 4 {
        return Err("needs four 8-bit channels for a histogram".into());
    }
    let texels = (x.bytes.len() / 4).max(1) as f64;
    let distance = |channel: usize| {
        let mut surplus = [0i64; 256];
        for (&x, &y) in x.options.until_cancelled(x.bytes.iter().zip(y.bytes).skip(channel).step_by(4)) {
            surplus[usize::from(x)] += 1;
            surplus[usize::from(y)] -= 1;
        }
        let carried = surplus.iter().scan(0, |carried, bin| {
            *carried += bin;
            Some(carried.abs())
        });
        carried.sum::<i64>() as f64 / texels / 256.0
    };
    Ok((0..4).map(distance).fold(0.0, f64::max))
}
