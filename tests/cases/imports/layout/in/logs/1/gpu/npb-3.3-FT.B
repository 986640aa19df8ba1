clCreateCommandQueue ; GPU ; G
clCreateBuffer ; 8 ; NULL ; 0
clEnqueueWriteBuffer ; a ; 8 ; 0.000010
clEnqueueNDRangeKernel ; k ; 16 ; 4 ; 5.000001
