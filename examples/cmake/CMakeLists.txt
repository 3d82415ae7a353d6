cmake_minimum_required(VERSION 3.20)
project(kernels LANGUAGES NONE)

enable_testing()
include(../../cmake/GfxsimTest.cmake)

# gfx1100 has no MFMA, so CTest reports it as skipped.
gfxsim_add_test(NAME tile LAUNCH tile.yaml TARGETS gfx90a gfx942 gfx1100 ARGS -m 64 -n 48 -k 32)
gfxsim_add_test(NAME tile_code COMMAND inspect LAUNCH tile.yaml TARGETS gfx942
                ARGS --expect "v_mfma_f32_16x16x4*" --forbid "scratch_*" --max-vgprs 32 --min-occupancy 8)
