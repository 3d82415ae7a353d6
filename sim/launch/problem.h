// The buffers that a launch file describes, with their data, and the GEMM that they take part in.
#pragma once

#include "sim/launch/buffers.h"
#include "sim/launch/selection.h"

namespace gfxsim {

class Problem {
 public:
  /// Adds the buffers' names to the selection's scope. Nothing is filled yet.
  Problem(Selection& selection, const Request& request, DeviceMemory& memory);

  Buffers& buffers() { return buffers_; }
  const std::optional<ref::Gemm>& gemm() const { return gemm_; }
  ref::DataKind data() const { return data_; }
  ref::GemmOutput output();
  /// Holds D and every other output against the reference. With `regions`, only those parts of D are owed.
  std::vector<ref::Verdict> validate(const std::optional<std::vector<ref::Region>>& regions = {});
  void save(const fs::path& folder);

 private:
  void declare_buffer(const std::string& name, const Node& node);
  void give_values(Buffer& buffer, const Node& node);
  void load_inputs();
  ref::Epilogue epilogue_at(const Node& node, const ref::Gemm& gemm);
  void expect_of_gemm(Buffer& buffer, const Node& node);
  void note_saved_files(const fs::path& folder);

  Selection& selection_;
  const Request& request_;
  Buffers buffers_;
  std::optional<ref::Gemm> gemm_;
  /// The other factor, for a buffer that holds the sums of A or B.
  std::list<ref::Tensor> ones_;
  ref::DataKind data_ = ref::DataKind::random;
};

}  // namespace gfxsim
