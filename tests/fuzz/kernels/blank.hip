// Room for a fuzzer's instructions, after registers are set so that many of them reach memory.
extern "C" __global__ __launch_bounds__(128) void blank(int* data) {
#if defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
  asm volatile("" ::: "a127");
#endif
  volatile int scratch[8];
  scratch[threadIdx.x % 8] = 0;
  asm volatile(R"(
      .irp first, 0, 4, 8
      s_mov_b64 s[\first:\first + 1], s[20:21]
      s_mov_b32 s[\first + 2], 4096
      s_mov_b32 s[\first + 3], 0x21027000
      .endr
      .irp offset, 0, 1, 4
      v_mov_b32 v[\offset], v20
      .endr
      v_mov_b32 v2, v22
      v_mov_b32 v3, v23
      .rept 32
      s_nop 1
      .endr
      s_endpgm)" ::"{s[20:21]}"(data),
               "{v20}"(threadIdx.x * 16), "{v[22:23]}"(data + threadIdx.x * 4)
               : "v255", "s95", "memory");
}
