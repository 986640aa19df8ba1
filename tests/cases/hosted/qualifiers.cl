// expect: -DENTRY=__kernel -DMEMORY=__global -DNO_ALIAS=
ENTRY void A(MEMORY float* NO_ALIAS a) { a[get_global_id(0)] += 1; }
