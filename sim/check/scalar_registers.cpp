// Finds scalar registers that the kernel descriptor does not allocate, and that another wave may own.
#include <fmt/format.h>

#include "sim/check/check.h"

namespace gfxsim::check {
namespace {

const Rule kScalarRegister("scalar-register", FindingKind::bounds);

class ScalarRegisters final : public Check {
 public:
  static bool applies(const LaunchContext& launch) {
    return launch.shape().target->has(isa::Feature::allocated_sgprs);
  }

  ScalarRegisters(const LaunchContext& launch, Log& log)
      : log_(log), allocated_(launch.dispatch().kernel().descriptor.allocated_sgprs()) {
    for (u32 id = allocated_; id < isa::slot::kSgprCount; ++id) assign(missing_, id, true);
  }

  void on_block(const isa::Wave& wave, const Block& /*block*/, const Plan& plan) override {
    if (!plan.touched.meets(missing_)) return;
    log_.add(kScalarRegister, 0, [&] {
      const auto op =
          std::ranges::find_if(plan.ops, [&](const Op& each) { return each.touched.meets(missing_); });
      return Sighting{
          op->instruction, wave.index, std::nullopt,
          fmt::format("this is outside the {} scalar registers that the kernel descriptor allocates",
                      allocated_),
          "raise .amdhsa_next_free_sgpr"};
    });
  }

 private:
  Log& log_;
  u32 allocated_;
  RegisterBits missing_{};
};

const Registration kScalarRegisters({FindingKind::bounds, Sees::blocks, make_check<ScalarRegisters>,
                                     ScalarRegisters::applies});

}  // namespace
}  // namespace gfxsim::check
