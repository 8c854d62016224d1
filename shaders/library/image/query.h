// The queries of one image type with one access qualifier, and the IR's operations on it.

int get_image_width(ACCESS IMAGE image) IR("image_query.width");
int get_image_channel_data_type(ACCESS IMAGE image) IR("image_query.channel_type");
int get_image_channel_order(ACCESS IMAGE image) IR("image_query.channel_order");

int __image_height(ACCESS IMAGE image) IR("image_query.height");
int __image_depth(ACCESS IMAGE image) IR("image_query.depth");
int __image_layers(ACCESS IMAGE image) IR("image_query.array_size");
uint __image_state(ACCESS IMAGE image) IR("image_query.state");

float4 __image_read_f(ACCESS IMAGE image, OPERAND(int) at) IR("image_read.float");
int4 __image_read_i(ACCESS IMAGE image, OPERAND(int) at) IR("image_read.signed");
uint4 __image_read_ui(ACCESS IMAGE image, OPERAND(int) at) IR("image_read.unsigned");

static int4 image_size(ACCESS IMAGE image) {
    return (int4)(get_image_width(image), AXES > 1 ? __image_height(image) : 1,
                  AXES > 2 ? __image_depth(image) : 1, LAYERED ? __image_layers(image) : 1);
}

void __image_fault(ACCESS IMAGE image, int4 at, bool written) IR("image_fault");

// Tells the checker, if it is on, of a position outside the image.
static void image_check(ACCESS IMAGE image, int4 at, int4 size, bool written) {
    if (__is_checked() && !image_contains(at, size))
        __image_fault(image, at, written);
}

#if AXES > 1
int get_image_height(ACCESS IMAGE image) { return __image_height(image); }
#endif

#if AXES == 2
int2 get_image_dim(ACCESS IMAGE image) { return image_size(image).xy; }
#elif AXES == 3
int get_image_depth(ACCESS IMAGE image) { return __image_depth(image); }
int4 get_image_dim(ACCESS IMAGE image) { return (int4)(image_size(image).xyz, 0); }
#endif

#if LAYERED
size_t get_image_array_size(ACCESS IMAGE image) { return (uint)__image_layers(image); }
#endif
