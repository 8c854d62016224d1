// Loads through a view that cannot swizzle or decode sRGB: a storage image or a texel buffer.
// The position is inside the image.

static float4 image_load_f(ACCESS IMAGE image, int4 at) {
    uint state = __image_state(image);
    if (image_is_packed(state))
        return image_unpack(state, __image_read_ui(image, at.OPERAND_LANES).x);
    if (image_kind(state) == IMAGE_LEVELS)
        return convert_float4(__image_read_ui(image, at.OPERAND_LANES)) * (1.0f / USHRT_MAX);
    if (!image_is_float(state))
        return 0.0f;
    uint4 stored = as_uint4(__image_read_f(image, at.OPERAND_LANES));
    float4 colour = as_float4(image_to_colour(state, stored));
    return image_kind(state) == IMAGE_SRGB ? image_decode_srgb(colour) : colour;
}

static uint4 image_load_ui(ACCESS IMAGE image, int4 at) {
    uint state = __image_state(image);
    if (image_is_signed(state))
        return image_to_colour(state, as_uint4(__image_read_i(image, at.OPERAND_LANES)));
    if (image_is_unsigned(state))
        return image_to_colour(state, __image_read_ui(image, at.OPERAND_LANES));
    return 0;
}

static int4 image_load_i(ACCESS IMAGE image, int4 at) { return as_int4(image_load_ui(image, at)); }
