// Chains of small GPU kernels, where the gaps between them count. Times are for one link.

#include <dptab/blocks/norm.hpp>
#include <dptab/core/dependent_launch.hpp>

#include "frame.hpp"
#include "graph.hpp"
#include "periodic_array.hpp"

namespace dptab::benchmark {

#ifdef DPTAB_HAS_GPU
namespace {

using Space = detail::GpuSpace;
using Memory = Space::memory_space;
template <class T>
using Array = PeriodicArray<T, Space>;

/// Each link is an RMSNorm and the quantization of its result, and overwrites the link before.
class NormQuantizeChain {
 public:
  static constexpr int links = 64;

  explicit NormQuantizeChain(Index rows) : rows_(rows) {}

  void run(const Space& space) const {
    for (int link = 0; link < links; ++link) {
      rms_norm(space, inputs_, normalized_);
      group_quantize<BFloat16>(space, normalized_.out, quantized_);
    }
  }

  void check(const std::string& name) const {
    // From the rounded values that the second kernel has read.
    const auto expected = reference::quantize_groups(y_.read(0, period_), group_size, 1e-10, false,
                                                     {reference::Format::fp8});
    y_.expect(name, reference::norm(problem_).out, 0x1p-8);
    q_.expect(name, expected.q, 0);
    scale_.expect(name, expected.scale, 1e-6);
  }

 private:
  static constexpr Index width = 7168;
  static constexpr Index group_size = GroupQuantOptions{}.group_size;

  Index rows_;
  Index period_ = std::min<Index>(rows_, 13) * width;
  reference::Norm problem_{false,
                           reference::Format::bf16,
                           1e-5,
                           random_values<BFloat16>(period_, 1),
                           random_values<BFloat16>(width, 2),
                           {},
                           {},
                           {}};
  Array<BFloat16> x_{rows_ * width, problem_.x};
  Array<BFloat16> gamma_{width, problem_.gamma};
  Array<BFloat16> y_{rows_ * width};
  Array<Float8> q_{rows_ * width};
  Array<float> scale_{rows_ * width / group_size};
  NormInputs<BFloat16, Memory> inputs_{x_.rows(width), gamma_.vector()};
  NormOutputs<BFloat16, Memory> normalized_{y_.rows(width)};
  GroupQuantized<Memory> quantized_{q_.rows(width), scale_.rows(width / group_size)};
};

void measure_chain(Frame& frame, Index rows, bool in_graph, const char* suffix) {
  const std::string name =
      detail::concat("norm_quant_chain_", rows, in_graph ? "_graph" : "", suffix);
  if (!frame.wants(name)) return;
  const Space space;
  const NormQuantizeChain chain(rows);
  std::function<void()> work = [&] { chain.run(space); };
  if (in_graph) work = as_graph(space, work);
  if (!work) return;
  work();
  space.fence();
  chain.check(name);
  frame.print({name, frame.time_ms(work) / NormQuantizeChain::links, {}, {}});
}

}  // namespace
#endif

void run_chains([[maybe_unused]] Frame& frame) {
#ifdef DPTAB_HAS_GPU
  if (!frame.settings().on_gpu || !frame.settings().small) return;
  for (const Index rows : {1, 16, 256, 4096}) {
    for (const bool in_graph : {false, true}) {
      measure_chain(frame, rows, in_graph, "");
      if (!dependent_launch_enabled()) continue;
      enable_dependent_launch(false);
      measure_chain(frame, rows, in_graph, "_no_overlap");
      enable_dependent_launch(true);
    }
  }
#endif
}

}  // namespace dptab::benchmark
