// The rows of the building blocks. A floor counts each input read once and each output written
// once.

#include <dptab/blocks/norm.hpp>
#include <dptab/blocks/routing.hpp>
#include <dptab/blocks/softmax.hpp>
#include <numeric>

#include "periodic_array.hpp"
#include "scan_peers.hpp"
#include "spaces.hpp"

namespace dptab::benchmark {
namespace {

using reference::Format;

/// Rows repeat after this many, a prime.
constexpr Index period_rows = 13;

template <class T>
constexpr double tolerance_of = std::is_same_v<T, double> ? 1e-13
                                : sizeof(T) == 4          ? 1e-5
                                                          : 0x1p-8;

enum class Form { plain, add_int8, backward };

template <class Space>
class Blocks {
  using Memory = typename Space::memory_space;
  template <class T>
  using Array = PeriodicArray<T, Space>;

 public:
  explicit Blocks(Frame& frame) : frame_(frame), on_gpu_(frame.settings().on_gpu) {}

  void run() {
    const int longest = on_gpu_ ? 28 : 24;
    if (frame_.settings().small) {
      for (int bits = 10; bits < longest; bits += 2) {
        scan<float>(detail::concat("scan_f32_2^", bits), Index{1} << bits);
      }
      norm<BFloat16>("rms_norm_bf16_4099", false, Form::plain, 32768, 4099);
      norm<float>("layer_norm_f32_4099", true, Form::plain, 32768, 4099);
      norm<BFloat16>("rms_norm_bf16_131072", false, Form::plain, 2048, 131072);
      norm<float>("layer_norm_backward_f32", true, Form::backward, 32768, 4096);
      norm<BFloat16>("rms_norm_backward_bf16", false, Form::backward, 32768, 8192);
      return;
    }
    scan<float>("scan_f32", Index{1} << longest);
    scan<std::int64_t>("scan_i64", Index{1} << (longest - 1));
    norm<BFloat16>("rms_norm_bf16", false, Form::plain, 32768, 8192);
    norm<float>("layer_norm_f32", true, Form::plain, 32768, 4096);
    norm<BFloat16>("rms_norm_add_int8_bf16", false, Form::add_int8, 32768, 7168);
    norm<BFloat16>("layer_norm_add_int8_bf16", true, Form::add_int8, 32768, 2880);
    norm<double>("rms_norm_narrow_f64", false, Form::plain, 2097152, 100);
    softmax_rows("softmax_f32", 32768, 4096);
    groups("group_quant_fp8_bf16", 32768, 7168);
    dispatch_and_combine("dispatch_combine_bf16", 16384, 7168);
  }

 private:
  /// A CPU gets fewer rows, but still more than its caches hold.
  Index scaled(Index rows) const { return on_gpu_ ? rows : rows / 16; }

  template <class T>
  void scan(const std::string& name, Index length) {
    if (!frame_.wants(name)) return;
    constexpr bool exclusive = std::is_integral_v<T>;
    // Whole numbers that add up to zero keep every order of summation exact.
    Values period = random_values<double>(100003, 1);
    for (double& value : period) value = std::round(8 * value);
    period.back() -= std::accumulate(period.begin(), period.end(), 0.0);
    const Values expected = reference::scan(period, exclusive, std::plus<>(), 0.0);
    const Array<T> x(length, period);
    const Array<T> out(length);
    const auto check = [&] { out.expect(name, expected, 0); };
    const auto time_of = [&](const PeerScan& peer) -> std::optional<double> {
      if (!peer) return std::nullopt;
      const double time = frame_.time_ms(peer);
      check();
      return time;
    };
    const ScanWorkspace<T, Memory> workspace(space_, length);
    const auto ours = [&, in = x.vector(), to = out.vector()](const LaunchParams& params) {
      (exclusive ? exclusive_sum<Space, T> : inclusive_sum<Space, T>)(space_, workspace, in, to, {},
                                                                      params);
    };
    const double bytes = 2.0 * length * sizeof(T);
    frame_.measure(name, ours, check,
                   time_of(best_known_scan<T>(frame_.settings(), x.data(), out.data(), length)),
                   bytes);
    if constexpr (std::is_same_v<T, float>) {
      out.poison();
      frame_.measure(name + "_vs_kokkos", ours, check,
                     time_of(kokkos_scan(frame_.settings(), x.data(), out.data(), length)), bytes);
    }
  }

  template <class T>
  void norm(const std::string& name, bool centered, Form form, Index all_rows, Index width) {
    if (!frame_.wants(name)) return;
    const Index rows = scaled(all_rows);
    const Index size = rows * width;
    reference::Norm in{centered,
                       format_of<T>,
                       1e-5,
                       random_values<T>(period_rows * width, 1),
                       random_values<T>(width, 2),
                       {},
                       {},
                       {}};
    if (centered) in.beta = random_values<T>(width, 3);
    const Values second_period = random_values<T>(period_rows * width, 4);
    const Array<T> x(size, in.x);
    const Array<T> gamma(width, in.gamma);
    const Array<T> beta(width, in.beta);
    const Array<T> second(form == Form::plain ? 0 : size, second_period);
    const Array<T> out(size);
    const double matrix_bytes = static_cast<double>(size) * sizeof(T);

    if (form == Form::backward) {
      const NormBackwardInputs<T, Memory> inputs{x.rows(width), gamma.vector(), second.rows(width)};
      const NormGradients<T, Memory> gradients{out.rows(width)};
      const auto call = centered ? layer_norm_backward<Space, T> : rms_norm_backward<Space, T>;
      const Values dx = reference::norm_backward(in, second_period, {}).dx;
      frame_.measure(
          name, [&](auto& params) { call(space_, inputs, gradients, params); },
          [&] { out.expect(name, dx, tolerance_of<T>); }, std::nullopt, 3 * matrix_bytes);
      return;
    }

    const bool fused = form == Form::add_int8;
    const Array<std::int8_t> q(fused ? size : 0);
    const Array<float> scale(fused ? rows : 0);
    NormInputs<T, Memory> inputs{x.rows(width), gamma.vector()};
    NormOutputs<T, Memory> outputs{out.rows(width)};
    if (centered) inputs.beta = beta.vector();
    if (fused) {
      in.residual = second_period;
      inputs.residual = second.rows(width);
      outputs = {{}, out.rows(width), q.rows(width), scale.vector()};
    }
    const reference::Normalized expected = reference::norm(in);
    const auto check = [&] {
      if (!fused) return out.expect(name, expected.out, tolerance_of<T>);
      const auto quantized = reference::quantize_rows(expected.out, width, {Format::int8});
      out.expect(name, expected.residual_out, 0);
      q.expect(name, quantized.q, 1.001 / 127);
      scale.expect(name, quantized.scale, tolerance_of<float>);
    };
    const auto call = centered ? layer_norm<Space, T> : rms_norm<Space, T>;
    frame_.measure(
        name, [&](auto& params) { call(space_, inputs, outputs, params); }, check, std::nullopt,
        fused ? 3 * matrix_bytes + size + 4.0 * rows : 2 * matrix_bytes);
  }

  void softmax_rows(const std::string& name, Index all_rows, Index width) {
    if (!frame_.wants(name)) return;
    const Index size = scaled(all_rows) * width;
    const Values period = random_values<float>(period_rows * width, 1);
    const Array<float> x(size, period);
    const Array<float> out(size);
    frame_.measure(
        name,
        [&, in = x.rows(width), to = out.rows(width)](auto& params) {
          softmax<float>(space_, in, to, params);
        },
        [&] { out.expect(name, reference::softmax(period, width), tolerance_of<float>); },
        std::nullopt, 8.0 * size);
  }

  void groups(const std::string& name, Index all_rows, Index width) {
    if (!frame_.wants(name)) return;
    const Index rows = scaled(all_rows);
    const Index per_row = width / GroupQuantOptions{}.group_size;
    Values period = random_values<BFloat16>(period_rows * width, 1);
    for (std::size_t i = 0; i < period.size(); ++i) period[i] *= 1 << (i / 128 % 5);
    const Array<BFloat16> x(rows * width, period);
    const Array<Float8> q(rows * width);
    const Array<std::int32_t> words(packed_scale_words(rows, per_row));
    const GroupQuantized<Memory> outputs{q.rows(width), {}, words.vector()};

    const auto expected = reference::quantize_groups(period, 128, 1e-10, true, {Format::fp8});
    Values scales(rows * per_row);
    for (std::size_t i = 0; i < scales.size(); ++i) {
      scales[i] = expected.scale[i % expected.scale.size()];
    }
    const auto packed = reference::pack_scales(scales, per_row);
    frame_.measure(
        name,
        [&, in = x.rows(width)](auto& params) {
          group_quantize<BFloat16>(space_, in, outputs, {}, params);
        },
        [&] {
          q.expect(name, expected.q, 0);
          words.expect(name, Values(packed.begin(), packed.end()), 0);
        },
        std::nullopt, 3.0 * rows * width + rows * per_row);
  }

  /// Times the routing too. Combine gets what dispatch wrote, so a row comes back as itself times
  /// the sum of its weights.
  void dispatch_and_combine(const std::string& name, Index all_rows, Index width) {
    if (!frame_.wants(name)) return;
    constexpr Index k = 8;
    constexpr Index buckets = 64;
    const Index rows = scaled(all_rows);
    std::vector<std::int32_t> choices;
    std::vector<std::int32_t> order(buckets);
    std::iota(order.begin(), order.end(), 0);
    std::mt19937 engine;
    for (Index row = 0; row < rows; ++row) {
      std::shuffle(order.begin(), order.end(), engine);
      choices.insert(choices.end(), order.begin(), order.begin() + k);
    }
    const Values period = random_values<BFloat16>(period_rows * width, 1);
    const Values weights = random_values<float>(period_rows * k, 2);
    Values expected = period;
    for (std::size_t i = 0; i < expected.size(); ++i) {
      expected[i] *= std::accumulate(&weights[i / width * k], &weights[i / width * k] + k, 0.0);
    }
    const std::vector<Index> slots = reference::route(choices, k, buckets).slot;

    const Array<BFloat16> x(rows * width, period);
    const Array<BFloat16> grouped(rows * k * width);
    const Array<BFloat16> out(rows * width);
    const Array<std::int32_t> bucket(rows * k, Values(choices.begin(), choices.end()));
    const Array<float> weight(rows * k, weights);
    const Array<Index> offsets(buckets + 1), slot(rows * k), source(rows * k), out_of_range(1);
    const Routes<Memory> routes{
        offsets.vector(), slot.rows(k), source.vector(), {out_of_range.data(), {}}};
    const ScanWorkspace<Index, Memory> workspace(space_, route_workspace_length(rows, k, buckets));
    frame_.measure(
        name,
        [&](auto& params) {
          route(space_, workspace, bucket.rows(k), routes);
          dispatch<BFloat16>(space_, routes, x.rows(width), grouped.rows(width), params);
          combine<BFloat16>(space_, routes, grouped.rows(width), weight.rows(k), out.rows(width),
                            params);
        },
        [&] {
          slot.expect(name, Values(slots.begin(), slots.end()), 0);
          out.expect(name, expected, tolerance_of<BFloat16>);
          grouped.poison();
        },
        std::nullopt, 2.0 * (1 + k) * rows * width * sizeof(BFloat16));
  }

  Frame& frame_;
  bool on_gpu_;
  Space space_;
};

}  // namespace

void run_blocks(Frame& frame) {
  on_space(frame.settings(),
           [&](const auto& space) { Blocks<std::decay_t<decltype(space)>>(frame).run(); });
}

}  // namespace dptab::benchmark
