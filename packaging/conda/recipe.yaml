# `scripts/package conda` builds this with rattler-build.
context:
  llvm: ${{ env.get("GFXSIM_LLVM") }}

package:
  name: gfxsim
  version: 0.1.0

source:
  path: ../..

build:
  script:
    - >-
      cmake -B conda-build -G Ninja -DCMAKE_C_COMPILER="$PREFIX/bin/clang" -DCMAKE_CXX_COMPILER="$PREFIX/bin/clang++"
      -DCMAKE_PREFIX_PATH="$PREFIX" -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_INSTALL_LIBDIR=lib
      -DGFXSIM_PORTABLE=ON -DGFXSIM_TESTS=OFF -DGFXSIM_INSTALLED_CLANG=bin/clang
    - cmake --build conda-build --parallel "$CPU_COUNT"
    - cmake --install conda-build --strip
    # One package serves every version of Python.
    - |
      for minor in 10 11 12 13 14 15; do
        mkdir -p "$PREFIX/lib/python3.$minor/site-packages"
        echo ../../python3/dist-packages > "$PREFIX/lib/python3.$minor/site-packages/gfxsim.pth"
      done

requirements:
  build: [cmake, ninja]
  host:
    - clangxx ${{ llvm }}.*
    - lld ${{ llvm }}.*
    - llvmdev ${{ llvm }}.*
    # An older loader cannot pick a library by the CPU.
    - sysroot_linux-64 2.34.*
    - libstdcxx
    - libboost-devel
    - eigen
    # PyTorch 2.10 needs this version, and an environment has only one.
    - fmt 12.1.*
    - nlohmann_json
    - tbb-devel
    - yaml-cpp
  run:
    # These build kernels and HIP programs from their sources. The libraries add themselves.
    - clangxx ${{ llvm }}.*
    - lld ${{ llvm }}.*
    - clang-tools ${{ llvm }}.*
    - llvm-tools ${{ llvm }}.*
    - rocm-device-libs >=6
    - ${{ pin_compatible("libstdcxx", upper_bound=None) }}

tests:
  - script:
      - gfxsim check --target gfx942 -m 48 -n 40 -k 64
      - python -m gfxsim --target gfx942 --check examples/pytorch/softmax.py
    files:
      source: [examples/pytorch/softmax.py]
    requirements:
      run: [python 3.11.*, triton 3.6.*, pytorch 2.10.* cpu*]

about:
  summary: Run AMD GPU kernels on a CPU
  license: MIT
  license_file: LICENSE
