// Times the same kernels written in SYCL and in OpenCL C, on one device, and compares their results.
//
//     icpx -fsycl -O2 sycl_speed.cpp -lOpenCL -o sycl_speed && vkcl run -- ./sycl_speed
//
// An argument divides each side of the problem, for slow devices.

#define CL_TARGET_OPENCL_VERSION 300

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <sycl/backend/opencl.hpp>
#include <sycl/sycl.hpp>
#include <vector>

constexpr int TILE = 16;

static const char *SOURCE = R"(
#define KERNEL(name) kernel void name(global const float *a, global float *out, int n)
KERNEL(stream) {
    size_t i = get_global_id(1) * n + get_global_id(0);
    out[i] = 2 * a[i] + 1;
}
KERNEL(stencil) {
    int x = get_global_id(0), y = get_global_id(1);
    out[y * n + x] = a[y * n + max(x - 1, 0)] + a[y * n + min(x + 1, n - 1)] +
                     a[max(y - 1, 0) * n + x] + a[min(y + 1, n - 1) * n + x];
}
KERNEL(functions) {
    size_t i = get_global_id(1) * n + get_global_id(0);
    float x = a[i];
    for (int k = 0; k < 8; k++) x = sin(x) + exp(-x * x);
    out[i] = x;
}
KERNEL(product) {
    local float left[16][16], right[16][16];
    int x = get_global_id(0), y = get_global_id(1), i = get_local_id(0), j = get_local_id(1);
    float sum = 0;
    for (int at = 0; at < n; at += 16) {
        left[j][i] = a[y * n + at + i];
        right[j][i] = a[(at + j) * n + x];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++) sum += left[j][k] * right[k][i];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[y * n + x] = sum;
})";

static void require(cl_int code) {
    if (code != CL_SUCCESS) {
        std::fprintf(stderr, "an OpenCL call gave %d\n", code);
        std::exit(1);
    }
}

// The median time of a launch in five batches, after one that warms up.
template <class Launch, class Finish> double seconds(Launch launch, Finish finish) {
    constexpr int BATCH = 20;
    std::vector<double> times;
    for (int batch = 0; batch < 6; batch++) {
        auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < BATCH; i++) launch();
        finish();
        times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    std::sort(times.begin() + 1, times.end());
    return times[3] / BATCH;
}

struct Rig {
    sycl::queue queue{sycl::property::queue::in_order()};
    cl_context context = sycl::get_native<sycl::backend::opencl>(queue.get_context());
    cl_device_id device = sycl::get_native<sycl::backend::opencl>(queue.get_device());
    cl_command_queue commands = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
    cl_program program = clCreateProgramWithSource(context, 1, &SOURCE, nullptr, nullptr);

    // `make` takes a handler and the kernel's arguments, and gives the SYCL kernel.
    template <class Make> void compare(const char *name, int n, Make make) {
        size_t count = size_t(n) * n, bytes = count * sizeof(float);
        std::vector<float> input(count), ours(count), theirs(count);
        for (size_t i = 0; i < count; i++) input[i] = float(i % 97) / 97;

        float *a = sycl::malloc_device<float>(count, queue), *out = sycl::malloc_device<float>(count, queue);
        queue.memcpy(a, input.data(), bytes);
        sycl::nd_range<2> range({size_t(n), size_t(n)}, {TILE, TILE});
        auto submit = [&](sycl::handler &handler) { handler.parallel_for(range, make(handler, a, out, n)); };
        double in_sycl = seconds([&] { queue.submit(submit); }, [&] { queue.wait_and_throw(); });
        queue.memcpy(ours.data(), out, bytes).wait();
        for (float *memory : {a, out}) sycl::free(memory, queue);

        cl_kernel kernel = clCreateKernel(program, name, nullptr);
        cl_mem buffers[] = {clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, input.data(), nullptr),
                            clCreateBuffer(context, 0, bytes, nullptr, nullptr)};
        for (int i : {0, 1}) require(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
        require(clSetKernelArg(kernel, 2, sizeof n, &n));
        size_t global[] = {size_t(n), size_t(n)}, local[] = {TILE, TILE};
        double in_opencl = seconds(
            [&] { require(clEnqueueNDRangeKernel(commands, kernel, 2, nullptr, global, local, 0, nullptr, nullptr)); },
            [&] { require(clFinish(commands)); });
        require(clEnqueueReadBuffer(commands, buffers[1], CL_TRUE, 0, bytes, theirs.data(), 0, nullptr, nullptr));
        for (cl_mem buffer : buffers) clReleaseMemObject(buffer);
        clReleaseKernel(kernel);

        auto agree = [](float x, float y) { return std::fabs(x - y) <= 1e-3f * (1 + std::fabs(y)); };
        if (!std::equal(ours.begin(), ours.end(), theirs.begin(), agree)) {
            std::fprintf(stderr, "%s: the results differ\n", name);
            std::exit(1);
        }
        std::printf("%s: SYCL %.0f us, OpenCL C %.0f us, %.2fx\n", name, in_sycl * 1e6, in_opencl * 1e6, in_sycl / in_opencl);
    }
};

int main(int argc, char **argv) {
    using Item = sycl::nd_item<2>;
    int side = 8192 / (argc > 1 ? std::atoi(argv[1]) : 1);
    Rig rig;
    require(clBuildProgram(rig.program, 0, nullptr, "", nullptr, nullptr));
    rig.compare("stream", side, [](sycl::handler &, const float *a, float *out, int n) {
        return [=](Item item) {
            size_t i = item.get_global_id(0) * n + item.get_global_id(1);
            out[i] = 2 * a[i] + 1;
        };
    });
    rig.compare("stencil", side, [](sycl::handler &, const float *a, float *out, int n) {
        return [=](Item item) {
            int x = item.get_global_id(1), y = item.get_global_id(0);
            out[y * n + x] = a[y * n + std::max(x - 1, 0)] + a[y * n + std::min(x + 1, n - 1)] +
                             a[std::max(y - 1, 0) * n + x] + a[std::min(y + 1, n - 1) * n + x];
        };
    });
    rig.compare("functions", side / 2, [](sycl::handler &, const float *a, float *out, int n) {
        return [=](Item item) {
            size_t i = item.get_global_id(0) * n + item.get_global_id(1);
            float x = a[i];
            for (int k = 0; k < 8; k++) x = sycl::sin(x) + sycl::exp(-x * x);
            out[i] = x;
        };
    });
    rig.compare("product", side / 4, [](sycl::handler &handler, const float *a, float *out, int n) {
        sycl::local_accessor<float[TILE][TILE]> tiles(2, handler);
        return [=](Item item) {
            auto &left = tiles[0], &right = tiles[1];
            int x = item.get_global_id(1), y = item.get_global_id(0), i = item.get_local_id(1), j = item.get_local_id(0);
            float sum = 0;
            for (int at = 0; at < n; at += TILE) {
                left[j][i] = a[y * n + at + i];
                right[j][i] = a[(at + j) * n + x];
                sycl::group_barrier(item.get_group());
                for (int k = 0; k < TILE; k++) sum += left[j][k] * right[k][i];
                sycl::group_barrier(item.get_group());
            }
            out[y * n + x] = sum;
        };
    });
}
