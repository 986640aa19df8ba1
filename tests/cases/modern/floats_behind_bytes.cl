// expect: PASS
// where: memory_check = 'FULL' AND plan LIKE '%"lane_type":"SCALAR_TYPE_FLOAT"%'
kernel void roots(global const void* in, ulong in_offset, global char* out, ulong out_offset) {
  global const float* x = (global const float*)((global const char*)in + in_offset);
  ((global float*)(out + out_offset))[get_global_id(0)] = acos(x[get_global_id(0)]);
}
kernel void gather_rows(global const void* table, global const void* rows, global void* out) {
  int i = get_global_id(0);
  ((global float4*)out)[i] = ((global const float4*)table)[((global const int*)rows)[i]];
}
