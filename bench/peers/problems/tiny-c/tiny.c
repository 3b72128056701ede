void tiny(float *out, const float *in) {
    for (int i = 0; i < 64; i++)
        out[i] = 2 * in[i];
}
