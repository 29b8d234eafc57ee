// Chains of blocks that reuse their buffers, under dependent launch and in a caller's graph.

#include "blocks/cuda_chain.hpp"

#include <dptab/blocks/norm.hpp>
#include <dptab/blocks/routing.hpp>
#include <dptab/blocks/softmax.hpp>

namespace dptab::test {
namespace {

/// From one team to more than the GPU holds at once.
class CudaBlocks : public CudaChain, public testing::WithParamInterface<Index> {
 protected:
  static constexpr Index width = 512;
  Index rows = GetParam();
};

INSTANTIATE_TEST_SUITE_P(, CudaBlocks, testing::Values(1, 37, 3000),
                         testing::PrintToStringParamName());

TEST_P(CudaBlocks, norm_quantize_and_scan) {
  constexpr int links = 24;
  constexpr Index groups = width / 128;
  const auto h = input<BFloat16, 2>({rows, width}, -1, 1);
  const auto y = input<BFloat16, 2>({rows, width}, -1, 1);
  const auto gamma = input<BFloat16, 1>({width}, 0.5, 1.5);
  const auto q = output<Float8, 2>({rows, width});
  const auto scale = output<float, 2>({rows, groups});
  const auto totals = output<float, 1>({links});
  const ScanWorkspace<float, Memory> workspace(space, scale.size());

  NormInputs<BFloat16, Memory> inputs{y, gamma};
  inputs.residual = h;
  const NormOutputs<BFloat16, Memory> outputs{y, h};
  const GroupQuantized<Memory> quantized{q, scale};
  const ArrayRef<float, 1, Memory> scales(scale.data(), {scale.size()});
  expect_same_bits([&] {
    for (int link = 0; link < links; ++link) {
      (link % 2 == 0 ? rms_norm<Kokkos::Cuda, BFloat16>
                     : layer_norm<Kokkos::Cuda, BFloat16>)(space, inputs, outputs, {});
      group_quantize<BFloat16>(space, y, quantized);
      const ArrayRef<float, 0, Memory> total(totals.data() + link, {});
      inclusive_sum(space, workspace, scales, scales, total);
    }
  });
}

TEST_P(CudaBlocks, scans_in_place) {
  const auto x = input<std::int64_t, 1>({rows * width * 2}, -1000, 1000);
  const ScanWorkspace<std::int64_t, Memory> workspace(space, x.size());
  expect_same_bits([&] {
    for (int i = 0; i < 8; ++i) exclusive_sum(space, workspace, x, x);
  });
}

TEST_P(CudaBlocks, softmax_and_the_backward_passes) {
  const auto x = input<float, 2>({rows, width}, -3, 3);
  const auto dy = input<float, 2>({rows, width}, -1, 1);
  const auto gamma = input<float, 1>({width}, 0.5, 1.5);
  const auto dx = output<float, 2>({rows, width});
  const auto dgamma = output<float, 1>({width});
  const auto dbeta = output<float, 1>({width});
  const auto statistics = output<float, 2>({rows, 2});
  const NormBackwardInputs<float, Memory> first{x, gamma, dy};
  const NormGradients<float, Memory> all{dx, dgamma, dbeta, statistics};
  // Even the weights may come from the kernel just before.
  const NormBackwardInputs<float, Memory> second{x, dgamma, dx};
  const NormGradients<float, Memory> back{dy};
  expect_same_bits([&] {
    softmax<float>(space, x, x);
    softmax_backward<float>(space, x, dy, dy);
    layer_norm_backward(space, first, all);
    rms_norm_backward(space, second, back);
  });
}

TEST_P(CudaBlocks, route_dispatch_and_combine) {
  constexpr Index k = 8;
  constexpr Index buckets = 20;
  constexpr Index columns = 64;
  const Index tokens = rows + 8;
  const auto bucket = input<std::int32_t, 2>({tokens, k}, 0, buckets);
  const auto weight = input<float, 2>({tokens, k}, 0, 0.25);
  const auto x = input<float, 2>({tokens, columns}, -1, 1);
  const auto grouped = output<float, 2>({tokens * k, columns});
  // The count of choices out of range never changes, so it shares an array with what does.
  const auto offsets = output<Index, 1>({buckets + 2});
  const Routes<Memory> routes{{offsets.data(), {buckets + 1}},
                              output<Index, 2>({tokens, k}),
                              output<Index, 1>({tokens * k}),
                              {offsets.data() + buckets + 1, {}}};
  const ScanWorkspace<Index, Memory> workspace(space, route_workspace_length(tokens, k, buckets));
  expect_same_bits([&] {
    for (int i = 0; i < 3; ++i) {
      route(space, workspace, bucket, routes);
      dispatch<float>(space, routes, x, grouped);
      combine<float>(space, routes, grouped, weight, x);
    }
  });
}

}  // namespace
}  // namespace dptab::test
