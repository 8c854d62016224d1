// The image functions: those of type.h, once for each image type.
//
// IMAGE is the type, AXES the number of its dimensions, and LAYERED whether it is an array. DEPTH
// and BUFFER are defined for the types that hold depths and that are views of a buffer.

#include "../core/gentype.h"
#include "address.cl"
#include "format.cl"

#define IMAGE image1d_t
#define AXES 1
#define LAYERED 0
#include "type.h"

#define IMAGE image1d_buffer_t
#define AXES 1
#define LAYERED 0
#define BUFFER
#include "type.h"

#define IMAGE image1d_array_t
#define AXES 1
#define LAYERED 1
#include "type.h"

#define IMAGE image2d_t
#define AXES 2
#define LAYERED 0
#include "type.h"

#define IMAGE image2d_depth_t
#define AXES 2
#define LAYERED 0
#define DEPTH
#include "type.h"

#define IMAGE image2d_array_t
#define AXES 2
#define LAYERED 1
#include "type.h"

#define IMAGE image2d_array_depth_t
#define AXES 2
#define LAYERED 1
#define DEPTH
#include "type.h"

#define IMAGE image3d_t
#define AXES 3
#define LAYERED 0
#include "type.h"
