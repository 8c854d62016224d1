//! A synthetic CT scan: a head with contrast agent in its vessels, on the scanner's table.

/// The voxels of the scan in x, y and z.
pub const SCAN: [usize; 3] = [232, 224, 208];
/// The first voxel of the cube that holds the head and leaves out the table.
pub const CROP: [usize; 3] = [24, 8, 12];
/// The side of that cube.
pub const SIDE: usize = 192;

// Densities, in Hounsfield units plus 1,000.
const AIR: i16 = 0;
const TISSUE: i16 = 1040;
const BONE: i16 = 2000;
const CONTRAST: i16 = 3100;
const TABLE: i16 = 4000;

type Point = [f32; 3];

/// The scan's voxels, x fastest.
pub fn voxels() -> Vec<i16> {
    let [width, height, depth] = SCAN;
    let mut scan = Vec::with_capacity(width * height * depth);
    for (y, z) in (0..depth).flat_map(|z| (0..height).map(move |y| (y, z))) {
        let on_table = y >= CROP[1] + SIDE + 8;
        scan.extend((0..width).map(|x| if on_table { TABLE } else { head(to_point([x, y, z])) }));
    }
    for side in [-1.0, 1.0] {
        grow_vessel(&mut scan, [0.12 * side, 0.05, -0.98], [0.1 * side, 0.0, 1.0], 0.55, 0);
    }
    scan
}

/// A voxel's place, with the cube running from -1 to 1.
fn to_point(voxel: [usize; 3]) -> Point {
    std::array::from_fn(|axis| (voxel[axis] as f32 - CROP[axis] as f32) * 2.0 / SIDE as f32 - 1.0)
}

/// Less than 1 inside an ellipsoid, and 1 on its surface.
fn level([x, y, z]: Point, centre: Point, radii: Point) -> f32 {
    let [x, y, z] =
        [(x - centre[0]) / radii[0], (y - centre[1]) / radii[1], (z - centre[2]) / radii[2]];
    (x * x + y * y + z * z).sqrt()
}

fn head([x, y, z]: Point) -> i16 {
    let point = [x.abs(), y, z];
    let skull = level(point, [0.0, 0.0, 0.2], [0.62, 0.8, 0.68]);
    let jaw = level(point, [0.0, -0.3, -0.35], [0.42, 0.48, 0.4]);
    let eye = level(point, [0.25, -0.7, 0.0], [0.17, 0.3, 0.14]);
    let outer = skull.min(jaw);
    if (0.88..1.0).contains(&outer) && eye > 1.0 {
        BONE
    } else if outer < 1.08 || (z < 0.0 && x * x + (y - 0.1) * (y - 0.1) < 0.12) {
        TISSUE
    } else {
        AIR
    }
}

/// Draws a vessel, and the two thinner ones that it forks into.
fn grow_vessel(scan: &mut [i16], mut at: Point, heading: Point, length: f32, generation: i32) {
    let norm = level(heading, [0.0; 3], [1.0; 3]);
    let heading = heading.map(|component| component / norm);
    let step = 1.0 / SIDE as f32;
    for _ in 0..(length / step) as usize {
        at = std::array::from_fn(|axis| at[axis] + heading[axis] * step);
        if generation > 0 && level(at, [0.0, 0.0, 0.1], [0.55, 0.7, 0.7]) > 1.0 {
            return;
        }
        fill_ball(scan, at, 3.2 * 0.78f32.powi(generation));
    }
    if generation < 5 {
        let (sin, cos) = (2.4 * generation as f32 + 9.0 * at[0]).sin_cos();
        for turn in [-0.6, 0.6] {
            let heading = [heading[0] + turn * sin, heading[1] + turn * cos, heading[2]];
            grow_vessel(scan, at, heading, length * 0.72, generation + 1);
        }
    }
}

fn fill_ball(scan: &mut [i16], centre: Point, radius: f32) {
    let centre: Point =
        std::array::from_fn(|i| (centre[i] + 1.0) * SIDE as f32 / 2.0 + CROP[i] as f32);
    let span = |axis: usize| (centre[axis] - radius) as usize..=(centre[axis] + radius) as usize;
    for (y, z) in span(2).flat_map(|z| span(1).map(move |y| (y, z))) {
        for x in
            span(0).filter(|&x| level([x as f32, y as f32, z as f32], centre, [radius; 3]) < 1.0)
        {
            scan[(z * SCAN[1] + y) * SCAN[0] + x] = CONTRAST;
        }
    }
}
