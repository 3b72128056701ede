// A matrix transpose as a library would ship it: a template in a namespace, which
// uses no macros. tune.toml names the instance to build.

namespace layout {

// A block of Side x Rows threads moves Tiles squares of Side x Side elements. Going
// through shared memory lets it both read and write along rows.
template <typename T, int Side, int Rows, int Tiles, int Padding>
__global__ void transpose(T *__restrict__ output, const T *__restrict__ input, int width, int height) {
    // Padding spreads a column over the banks.
    __shared__ T staged[Tiles * Side][Side + Padding];
    const int left = blockIdx.x * Side, top = blockIdx.y * Tiles * Side;
    const int lane = threadIdx.x;

#pragma unroll
    for (int step = 0; step < Tiles * Side; step += Rows) {
        const int y = step + threadIdx.y;
        if (top + y < height && left + lane < width)
            staged[y][lane] = input[(top + y) * width + left + lane];
    }
    __syncthreads();

#pragma unroll
    for (int step = 0; step < Side; step += Rows)
#pragma unroll
        for (int tile = 0; tile < Tiles; tile++) {
            const int x = step + threadIdx.y, y = tile * Side + lane;
            if (top + y < height && left + x < width)
                output[(left + x) * height + top + y] = staged[y][x];
        }
}

}  // namespace layout
