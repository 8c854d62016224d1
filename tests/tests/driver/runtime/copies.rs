//! Copies, fills and transfers at the sizes and alignments where their method changes.

use vkcl_tests::{Pod, Rect, Rig};

use super::discrete;

const SIZE: usize = 3 << 20;

fn random(seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; SIZE];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

fn fills<const N: usize>(rig: &Rig)
where
    [u8; N]: Pod,
{
    let mut model = random(1);
    let buffer = rig.buffer(&model);
    for (seed, (start, bytes)) in
        [(1, 2 << 20), (3, 70_000), (2, 300), (5, N)].into_iter().enumerate()
    {
        let pattern: [u8; N] = std::array::from_fn(|index| (index * 7 + seed) as u8);
        let (start, count) = (start * N, bytes / N + seed % 2);
        rig.queue.fill(&buffer, pattern, start, count * N).unwrap();
        model[start..][..count * N].copy_from_slice(&pattern.repeat(count));
    }
    assert!(rig.read(&buffer) == model, "patterns of {N} bytes");
}

fn rects(rig: &Rig) {
    let (source, mut model) = (random(2), random(3));
    let (from, to) = (rig.buffer(&source), rig.buffer(&model));
    // The bytes, rows and slices of a box; the gap after each row; and its offset.
    let boxes = [
        ([2 << 20, 1, 1], 0, 16),
        ([(2 << 20) + 1, 1, 1], 0, 3),
        ([16, 5000, 1], 32, 48),
        ([12, 70, 70], 4, 4),
        ([3, 5000, 2], 2, 1),
        ([4096, 3, 1], 64, 0),
    ];
    for (region @ [bytes, rows, slices], gap, offset) in boxes {
        let rect = |row, start| Rect { origin: [start, 0, 0], row, slice: row * (rows + gap / 4) };
        let sides = [rect(bytes + gap, offset), rect(bytes + 2 * gap, 2 * offset)];
        rig.queue.copy_rect((&from, sides[0]), (&to, sides[1]), region).unwrap();
        for line in 0..rows * slices {
            let [a, b] =
                sides.map(|it| it.origin[0] + line % rows * it.row + line / rows * it.slice);
            model[b..][..bytes].copy_from_slice(&source[a..][..bytes]);
        }
        assert!(rig.read(&to) == model, "a box of {region:?}");
    }
}

fn check(rig: &Rig) {
    fills::<1>(rig);
    fills::<2>(rig);
    fills::<4>(rig);
    fills::<8>(rig);
    fills::<128>(rig);
    rects(rig);
}

#[test]
fn with_the_device_s_own_choices() {
    vkcl_tests::run(check);
}

#[test]
fn with_kernels_and_staging() {
    discrete().env("VKCL_TRANSFER_THREADS", "3").run(check);
}
