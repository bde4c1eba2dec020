//! The three source-over algorithms as one would write them with AVX2 intrinsics.

use std::arch::x86_64::*;

use super::{Algorithm, Blitter};

pub fn blitter(algorithm: Algorithm) -> Option<Blitter> {
    let blit = match algorithm {
        Algorithm::Float => float,
        Algorithm::I32 => i32,
        Algorithm::Swar => swar,
    };
    let is_supported = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    // SAFETY: the CPU has the features that these functions enable.
    is_supported.then(|| -> Blitter { Box::new(move |src, dst| unsafe { blit(src, dst) }) })
}

#[inline]
#[target_feature(enable = "avx2,fma")]
fn each_vector(src: &[u32], dst: &mut [u32], blend: impl Fn(__m256i, __m256i) -> __m256i) {
    let ((src, src_tail), (dst, dst_tail)) = (src[..dst.len()].as_chunks::<8>(), dst.as_chunks_mut::<8>());
    for (src, dst) in src.iter().zip(dst) {
        *dst = bytemuck::cast(blend(bytemuck::cast(*src), bytemuck::cast(*dst)));
    }
    if !dst_tail.is_empty() {
        let mask = _mm256_cmpgt_epi32(
            _mm256_set1_epi32(dst_tail.len() as _),
            _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7),
        );
        let (src, dst) = (src_tail.as_ptr().cast(), dst_tail.as_mut_ptr().cast());
        // SAFETY: the two tails have the same length, and the mask covers no more than that.
        unsafe {
            let blended = blend(_mm256_maskload_epi32(src, mask), _mm256_maskload_epi32(dst, mask));
            _mm256_maskstore_epi32(dst, mask, blended);
        }
    }
}

/// Builds each lane from its own bytes. Those of `picks` are 0 to 3, or 0x80 for a zero.
#[inline]
#[target_feature(enable = "avx2")]
fn shuffle(x: __m256i, picks: u32) -> __m256i {
    let control: [u32; 8] = std::array::from_fn(|lane| picks + 0x0404_0404 * (lane as u32 % 4));
    _mm256_shuffle_epi8(x, bytemuck::cast(control))
}

#[inline]
#[target_feature(enable = "avx2")]
fn unpack(x: __m256i) -> [__m256i; 4] {
    let low_byte = _mm256_and_si256(x, _mm256_set1_epi32(0xFF));
    [low_byte, shuffle(x, 0x8080_8001), shuffle(x, 0x8080_8002), _mm256_srli_epi32::<24>(x)]
}

#[inline]
#[target_feature(enable = "avx2")]
fn pack([red, green, blue, alpha]: [__m256i; 4]) -> __m256i {
    let low = _mm256_or_si256(red, _mm256_slli_epi32::<8>(green));
    let high = _mm256_or_si256(blue, _mm256_slli_epi32::<8>(alpha));
    _mm256_or_si256(low, _mm256_slli_epi32::<16>(high))
}

#[target_feature(enable = "avx2,fma")]
fn float(src: &[u32], dst: &mut [u32]) {
    each_vector(src, dst, |src, dst| {
        let to_float = |x| _mm256_mul_ps(_mm256_cvtepi32_ps(x), _mm256_set1_ps(1.0 / 255.0));
        let (s, d) = (unpack(src), unpack(dst));
        let transparency = _mm256_sub_ps(_mm256_set1_ps(1.0), to_float(s[3]));
        let channel = |i: usize| {
            let blended = _mm256_fmadd_ps(to_float(d[i]), transparency, to_float(s[i]));
            _mm256_cvtps_epi32(_mm256_mul_ps(blended, _mm256_set1_ps(255.0)))
        };
        pack([channel(0), channel(1), channel(2), channel(3)])
    });
}

#[target_feature(enable = "avx2,fma")]
fn i32(src: &[u32], dst: &mut [u32]) {
    each_vector(src, dst, |src, dst| {
        let (s, d) = (unpack(src), unpack(dst));
        let transparency = _mm256_sub_epi32(_mm256_set1_epi32(256), s[3]);
        let channel =
            |i: usize| _mm256_add_epi32(s[i], _mm256_srli_epi32::<8>(_mm256_mullo_epi16(d[i], transparency)));
        pack([channel(0), channel(1), channel(2), channel(3)])
    });
}

#[target_feature(enable = "avx2,fma")]
fn swar(src: &[u32], dst: &mut [u32]) {
    each_vector(src, dst, |src, dst| {
        let low_bytes = _mm256_set1_epi16(0xFF);
        let transparency = _mm256_sub_epi16(_mm256_set1_epi16(256), shuffle(src, 0x8003_8003));
        let red_blue =
            _mm256_srli_epi16::<8>(_mm256_mullo_epi16(_mm256_and_si256(dst, low_bytes), transparency));
        let green_alpha = _mm256_mullo_epi16(_mm256_srli_epi16::<8>(dst), transparency);
        _mm256_add_epi32(src, _mm256_or_si256(red_blue, _mm256_andnot_si256(low_bytes, green_alpha)))
    });
}
