//! The format strings of `debugPrintfEXT`: C's, with `%v3f` for vectors.
//!
//! An argument's own type decides how its bits are read, so a wrong specifier can't garble a value.

use crate::spirv::analyze::types::Scalar;

/// A longer width or precision is cut to this.
const WIDEST: usize = 512;

struct Specifier {
    flags: String,
    width: usize,
    precision: Option<usize>,
    conversion: char,
}

/// Each argument is a type, and the bits of its components.
pub(super) fn format(mut template: &str, mut arguments: impl Iterator<Item = (Scalar, Vec<u64>)>) -> String {
    let mut text = String::new();
    while let Some((before, after)) = template.split_once('%') {
        text += before;
        template = after;
        if let Some(rest) = after.strip_prefix('%') {
            (text, template) = (text + "%", rest);
        } else if let Some(((specifier, rest), (scalar, components))) =
            parse(after).and_then(|parsed| Some((parsed, arguments.next()?)))
        {
            let components: Vec<_> = components.iter().map(|&bits| specifier.show(scalar, bits)).collect();
            (text, template) = (text + &components.join(", "), rest);
        } else {
            text.push('%');
        }
    }
    text + template
}

/// Reads what follows a `%`.
fn parse(mut text: &str) -> Option<(Specifier, &str)> {
    let mut take = |wanted: &str| {
        let taken;
        (taken, text) = text.split_at(text.find(|c| !wanted.contains(c)).unwrap_or(text.len()));
        taken
    };
    let number = |digits: &str| digits.parse().unwrap_or(0).min(WIDEST);
    let (flags, width) = (take("-+ #0").to_owned(), number(take("0123456789")));
    let precision = (!take(".").is_empty()).then(|| number(take("0123456789")));
    take("v234lh");
    let conversion = text.chars().next().filter(|&c| "diuoxXpaAeEfFgG".contains(c))?;
    // `%ul` is the extension's spelling of `%lu`.
    let rest = text.strip_prefix("ul").unwrap_or(&text[1..]);
    Some((Specifier { flags, width, precision, conversion }, rest))
}

impl Specifier {
    fn show(&self, scalar: Scalar, bits: u64) -> String {
        let unused = 64 - scalar.bits();
        let text = match (scalar, self.conversion) {
            (Scalar::Bool, _) => u64::from(bits != 0).to_string(),
            (_, 'x' | 'X' | 'p') => {
                format!("{}{:x}", if self.flags.contains('#') { "0x" } else { "" }, bits << unused >> unused)
            }
            (_, 'o') => format!("{:o}", bits << unused >> unused),
            (Scalar::Float { bits: 16 }, _) => self.real(half::f16::from_bits(bits as u16).to_f64()),
            (Scalar::Float { bits: 32 }, _) => self.real(f32::from_bits(bits as u32).into()),
            (Scalar::Float { .. }, _) => self.real(f64::from_bits(bits)),
            (Scalar::Int { is_signed: false, .. }, _) | (_, 'u') => (bits << unused >> unused).to_string(),
            (Scalar::Int { .. }, _) => ((bits << unused).cast_signed() >> unused).to_string(),
        };
        self.pad(if self.conversion.is_ascii_uppercase() { text.to_uppercase() } else { text })
    }

    fn real(&self, value: f64) -> String {
        let precision = self.precision.unwrap_or(6);
        match self.conversion.to_ascii_lowercase() {
            _ if !value.is_finite() => value.to_string().to_lowercase(),
            'f' => format!("{value:.precision$}"),
            'e' => with_exponent(scientific(value, precision)),
            'g' => shortest(value, precision.max(1)),
            _ => format!("{value:?}"),
        }
    }

    fn pad(&self, text: String) -> String {
        let (sign, digits) = match text.strip_prefix('-') {
            Some(digits) => ("-", digits),
            None => (if self.flags.contains('+') { "+" } else { "" }, text.as_str()),
        };
        let gap = self.width.saturating_sub(sign.len() + digits.len());
        match (self.flags.contains('-'), self.flags.contains('0')) {
            (true, _) => [sign, digits, &" ".repeat(gap)].concat(),
            (_, true) => [sign, &"0".repeat(gap), digits].concat(),
            _ => [&" ".repeat(gap), sign, digits].concat(),
        }
    }
}

fn scientific(value: f64, precision: usize) -> (String, i32) {
    let text = format!("{value:.precision$e}");
    let (mantissa, exponent) = text.split_once('e').expect("a finite number has an exponent");
    (mantissa.to_owned(), exponent.parse().expect("an exponent is an integer"))
}

fn with_exponent((mantissa, exponent): (String, i32)) -> String {
    format!("{mantissa}e{exponent:+03}")
}

/// C's `%g`.
fn shortest(value: f64, digits: usize) -> String {
    let trim = |text: String| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }
    };
    match scientific(value, digits - 1) {
        (_, exponent) if (-4..digits as i32).contains(&exponent) => {
            trim(format!("{value:.*}", (digits as i32 - 1 - exponent) as usize))
        }
        (mantissa, exponent) => with_exponent((trim(mantissa), exponent)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn specifiers_follow_c() {
        let float = |x: f32| (Scalar::Float { bits: 32 }, vec![x.to_bits().into()]);
        let floats = [float(1.5), float(-1234.5), float(0.25), float(1e10), float(f32::NAN)];
        assert_eq!(format("%f %.2e %g %g %f", floats.into_iter()), "1.500000 -1.23e+03 0.25 1e+10 nan");
        let integers = |bits: &[u64]| (Scalar::Int { bits: 32, is_signed: true }, bits.to_vec());
        let arguments = [integers(&[0xffff_fffb]), integers(&[255]), integers(&[1, 2]), integers(&[7])];
        assert_eq!(format("%04d %X%% (%v2d) %-2u| %d", arguments.into_iter()), "-005 FF% (1, 2) 7 | %d");
    }
}
