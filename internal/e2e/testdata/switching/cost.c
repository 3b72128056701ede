// Returns a time that follows its parameters, and is least at x = 3 and mode = fast.
enum { slow, fast };

#ifdef __cplusplus
extern "C"
#endif
float cost(float *out) {
    out[0] = 1;
    return 1 + (x - 3) * (x - 3) + (mode == slow);
}
