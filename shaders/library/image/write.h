// Writes. One outside the image is dropped, as GPUs' own drivers do and many programs rely on.

void __image_write(ACCESS IMAGE image, OPERAND(int) at, float4 texel) IR("image_write.float");
void __image_write(ACCESS IMAGE image, OPERAND(int) at, int4 texel) IR("image_write.signed");
void __image_write(ACCESS IMAGE image, OPERAND(int) at, uint4 texel) IR("image_write.unsigned");

void write_imagef(ACCESS IMAGE image, COORD(int) coord, COLOUR colour) {
    int4 at = image_clamp_layer(POSITION(int4, coord, 0), image_size(image));
    uint state = __image_state(image);
    image_check(image, at, true);
    if (!image_contains(at, image_size(image)))
        return;
    if (image_is_packed(state))
        __image_write(image, at.OPERAND_LANES, (uint4)image_pack(state, (float4)colour));
    else if (image_kind(state) == IMAGE_LEVELS)
        __image_write(image, at.OPERAND_LANES, image_levels((float4)colour, (uint4)USHRT_MAX));
    else if (image_is_float(state))
        __image_write(image, at.OPERAND_LANES, image_encode(state, (float4)colour));
}

#ifndef DEPTH
void write_imageh(ACCESS IMAGE image, COORD(int) coord, half4 colour) {
    write_imagef(image, coord, convert_float4(colour));
}

void write_imageui(ACCESS IMAGE image, COORD(int) coord, uint4 colour) {
    int4 at = image_clamp_layer(POSITION(int4, coord, 0), image_size(image));
    uint state = __image_state(image);
    image_check(image, at, true);
    if (!image_contains(at, image_size(image)))
        return;
    uint4 stored = image_to_stored(state, colour);
    if (image_is_signed(state))
        __image_write(image, at.OPERAND_LANES, image_saturate(state, as_int4(stored)));
    else if (image_is_unsigned(state))
        __image_write(image, at.OPERAND_LANES, image_saturate(state, stored));
}

// The image's type decides the sign: the result is undefined if it is not the function's.
void write_imagei(ACCESS IMAGE image, COORD(int) coord, int4 colour) {
    write_imageui(image, coord, as_uint4(colour));
}
#endif
