//! Converts a fill colour to a pixel, as `write_image` does in a kernel.

use ash::vk;
use half::f16;

use super::format::{ChannelType, Format};

/// A colour as an image stores it.
#[derive(Clone, Copy)]
pub(super) struct Pixel {
    format: Format,
    /// The lanes of the Vulkan texel. Signed ones are sign-extended.
    lanes: [u32; 4],
}

impl Pixel {
    /// `colour` holds the bits of floats, or integers if the format's channels are.
    pub(super) fn new(format: Format, mut colour: [u32; 4]) -> Self {
        if format.order.is_srgb() {
            for channel in &mut colour[..3] {
                *channel = encode_srgb(f32::from_bits(*channel)).to_bits();
            }
        }
        let lanes = match format.data.packed_widths() {
            Some(widths) => [pack(colour, widths), 0, 0, 0],
            None => format.order.to_stored().map(|c| convert(format.data, colour[usize::from(c)])),
        };
        Self { format, lanes }
    }

    pub(super) fn bytes(self) -> Vec<u8> {
        let bytes = |lane: &u32| lane.to_le_bytes().into_iter().take(self.format.data.bytes() as _);
        self.lanes[..self.format.lanes()].iter().flat_map(bytes).collect()
    }

    /// A value that the format holds exactly, so that the driver's rounding has no say.
    pub(super) fn clear_value(self) -> vk::ClearColorValue {
        let exact = |lane: u32| match self.format.data {
            ChannelType::Unorm8 => (lane as f32 / 255.0).to_bits(),
            ChannelType::Unorm16 => (lane as f32 / 65535.0).to_bits(),
            ChannelType::Snorm8 => (lane as i32 as f32 / 127.0).to_bits(),
            ChannelType::Snorm16 => (lane as i32 as f32 / 32767.0).to_bits(),
            ChannelType::Half => f16::from_bits(lane as u16).to_f32().to_bits(),
            _ => lane,
        };
        vk::ClearColorValue { uint32: self.lanes.map(exact) }
    }
}

fn convert(data: ChannelType, bits: u32) -> u32 {
    let spare = 32 - 8 * data.bytes() as u32;
    let (most_signed, most_unsigned) = (i32::MAX >> spare, u32::MAX >> spare);
    match data {
        ChannelType::Unorm8 | ChannelType::Unorm16 => normalize(bits, 0.0, most_unsigned),
        ChannelType::Snorm8 | ChannelType::Snorm16 => normalize(bits, -1.0, most_signed as u32),
        ChannelType::Signed8 | ChannelType::Signed16 => {
            (bits as i32).clamp(!most_signed, most_signed) as u32
        }
        ChannelType::Unsigned8 | ChannelType::Unsigned16 => bits.min(most_unsigned),
        ChannelType::Half => f16::from_f32(f32::from_bits(bits)).to_bits().into(),
        _ => bits,
    }
}

/// Maps the floats from `least` to 1 onto integers up to `most`. NaN gives 0.
fn normalize(bits: u32, least: f32, most: u32) -> u32 {
    (f32::from_bits(bits).clamp(least, 1.0) * most as f32).round_ties_even() as i32 as u32
}

fn pack(colour: [u32; 4], widths: [u32; 4]) -> u32 {
    let append = |word: u32, (bits, width): (u32, u32)| {
        (word << width) | normalize(bits, 0.0, (1 << width) - 1)
    };
    colour.into_iter().zip(widths).fold(0, append)
}

fn encode_srgb(linear: f32) -> f32 {
    let c = f64::from(linear);
    (if c < 0.0031308 { 12.92 * c } else { 1.055 * c.powf(1.0 / 2.4) - 0.055 }) as f32
}

#[cfg(test)]
mod tests {
    use super::super::format::ChannelOrder as Order;
    use super::*;

    fn floats(order: Order, data: ChannelType, colour: [f32; 4]) -> Vec<u8> {
        Pixel::new(Format { order, data }, colour.map(f32::to_bits)).bytes()
    }

    #[test]
    fn normalized_channels_saturate_and_round_to_even() {
        let colour = [0.5, 7.0, -7.0, f32::NAN];
        assert_eq!(floats(Order::Rgba, ChannelType::Unorm8, colour), [128, 255, 0, 0]);
        assert_eq!(floats(Order::Argb, ChannelType::Snorm8, colour), [0, 64, 127, 0x81]);
    }

    #[test]
    fn integers_saturate() {
        let colour = [-300i32 as u32, 0, 0, 300];
        let bytes = |data| Pixel::new(Format { order: Order::Ra, data }, colour).bytes();
        assert_eq!(bytes(ChannelType::Signed8), [0x80, 0x7F]);
        assert_eq!(bytes(ChannelType::Unsigned16), [0xFF, 0xFF, 0x2C, 0x01]);
    }

    #[test]
    fn packed_types_put_red_highest() {
        let colour = [1.0, 0.0, 0.0, 1.0];
        assert_eq!(floats(Order::Rgb, ChannelType::Unorm565, colour), 0xF800u16.to_le_bytes());
        assert_eq!(floats(Order::Rgbx, ChannelType::Unorm555, colour), 0x7C00u16.to_le_bytes());
        let wide = floats(Order::Rgba, ChannelType::Unorm1010102, colour);
        assert_eq!(wide, 0xFFC0_0003u32.to_le_bytes());
    }

    #[test]
    fn srgb_leaves_alpha_linear() {
        let colour = [0.5, 0.001, 1.0, 0.5];
        assert_eq!(floats(Order::Sbgra, ChannelType::Unorm8, colour), [255, 3, 188, 128]);
    }
}
