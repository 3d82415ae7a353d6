// Both halves of the C++ API: a GEMM that gfxsim validates, and a kernel on buffers of our own.
#include <gfxsim/gfxsim.h>

#include <iostream>

namespace {

bool bundled_gemm() {
  const gfxsim::Job job{.launch = "mfma", .target = "gfx942", .type = "f16", .m = 200, .n = 100, .k = 64};
  const gfxsim::Report ran = gfxsim::run(job);
  const gfxsim::Report timed = gfxsim::time(job);
  if (!ran.passed() || !timed.passed()) {
    std::cerr << ran.text << timed.text;
    return false;
  }
  std::cout << ran.kernel << ": " << ran.validation->mismatches << " of " << ran.validation->checked
            << " elements are wrong; " << timed.timing->us << " us on " << timed.timing->device << '\n';
  return true;
}

bool own_kernel(const char* source) {
  gfxsim::Device device("gfx1100");
  const gfxsim::Kernel saxpy = device.load(source);
  const gfxsim::Buffer x = device.upload(std::vector<float>(1000, 3), "x");
  const gfxsim::Buffer y = device.upload(std::vector<float>(1000, 1), "y");

  const gfxsim::Report report =
      device.check(saxpy, {.grid = {4}, .block = {256}, .args = {2.0F, x, y, 1000}});
  std::cout << report.message << "; y[999] = " << y.download<float>()[999] << '\n';

  // With too large an n, the kernel leaves its buffers.
  const gfxsim::Report faulty = device.run(saxpy, {.grid = {4}, .block = {256}, .args = {0.0F, x, y, 1024}});
  for (const gfxsim::Finding& finding : faulty.findings)
    std::cout << finding.kind << " at " << finding.source << ": " << finding.instruction << '\n';

  return report.passed() && y.download<float>() == std::vector<float>(1000, 7) && !faulty.passed();
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return bundled_gemm() && own_kernel(argc > 1 ? argv[1] : "saxpy.hip") ? 0 : 1;
  } catch (const gfxsim::Error& error) {
    std::cerr << error.what() << '\n';
    return static_cast<int>(error.status());
  }
}
