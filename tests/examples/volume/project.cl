// Draws one view of a cubic volume per layer of the launch, turned about the volume's z axis.
// The densest voxel along a ray picks one of 256 colours, which is dimmed by its distance.

constant sampler_t voxels = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

kernel void project(read_only image3d_t volume, read_only image1d_buffer_t palette,
                    constant float2 *directions, write_only image2d_t picture) {
    int column = get_global_id(0), row = get_global_id(1), view = get_global_id(2);
    int side = get_image_width(volume);
    float middle = side / 2;
    float2 along = directions[view], across = (float2)(-along.y, along.x);
    float2 start = middle + across * (column - middle) - along * middle;

    int densest = 0, distance = 0;
    for (int step = 0; step < side; step++) {
        float2 at = start + along * step;
        int density = read_imagei(volume, voxels, (float4)(at, side - 1 - row, 0)).x;
        if (density > densest) {
            densest = density;
            distance = step;
        }
    }

    uint4 colour = read_imageui(palette, min(densest / 16, 255));
    colour.xyz = colour.xyz * (uint)(3 * side - 2 * distance) / (uint)(3 * side);
    write_imageui(picture, (int2)(view * side + column, row), colour);
}
