// Turns each hit's charge into an energy. The loop strides by the whole grid, so any
// number of threads and blocks covers all hits.
__kernel void calibrate(__global float *energy, __global const float *charge, __global const float *gain, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        energy[i] = gain[i] * log1p(charge[i]);
}
