// floatv is vector_width floats. OpenCL has no vectors of one, so that is a plain float.

#define PASTE(a, b) a##b
#define WITH_WIDTH(name, width) PASTE(name, width)

#if vector_width == 1
typedef float floatv;
#define load_vector(address) (*(address))
#define store_vector(value, address) (*(address) = (value))
#else
typedef WITH_WIDTH(float, vector_width) floatv;
#define load_vector(address) WITH_WIDTH(vload, vector_width)(0, address)
#define store_vector(value, address) WITH_WIDTH(vstore, vector_width)(value, 0, address)
#endif
