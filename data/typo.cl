// Does not compile, as many scraped and generated kernels do not.
kernel void scale(global float* a) { a[get_global_id(0)] *= factor; }
