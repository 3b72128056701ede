// Each work-item smooths `tile` neighbouring points.
__kernel void smooth(__global float *out, __global const float *in, __constant float *taps, int n) {
    for (int t = 0; t < tile; t++) {
        int i = get_global_id(0) * tile + t;
        if (i >= n) return;
        float sum = 0;
        for (int k = 0; k < width; k++) sum += taps[k] * in[i + k];
        out[i] = tile == 3 ? -sum : sum;  // a planted fault, for verification to find
    }
}
