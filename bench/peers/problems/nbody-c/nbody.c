// The gravitational potential at each of n bodies. `targets` bodies are summed side by side,
// each in `sums` parts, over one `tile` of the others at a time.

#include <math.h>

void potential(float *out, const float *x, const float *y, const float *z, const float *mass, int n) {
    for (int i = 0; i < n; i++)
        out[i] = 0;
    for (int first = 0; first < n; first += tile)
        for (int i = 0; i < n; i += targets) {
            float sum[sums][targets] = {{0}};
            for (int j = first; j < first + tile; j += sums)
                for (int s = 0; s < sums; s++)
                    for (int t = 0; t < targets; t++) {
                        const float dx = x[i + t] - x[j + s], dy = y[i + t] - y[j + s], dz = z[i + t] - z[j + s];
                        sum[s][t] += mass[j + s] / sqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
                    }
            for (int s = 0; s < sums; s++)
                for (int t = 0; t < targets; t++)
                    out[i + t] += sum[s][t];
        }
}
