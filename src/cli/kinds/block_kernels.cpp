// Maps a building-block case to its library calls.

#include <dptab/blocks/norm.hpp>
#include <dptab/blocks/routing.hpp>
#include <dptab/blocks/softmax.hpp>

#include "cli/kinds/block_arrays.hpp"
#include "cli/on_space.hpp"

namespace dptab::cli {
namespace {

using reference::Format;

/// Calls `body(T{})` with the element type of `array`, if that is one of `Types`.
template <class... Types, class Body>
void with_type_of(const AnyArray& array, const Body& body) {
  ((std::holds_alternative<io::Array<Types>>(array) ? body(Types{}) : void()), ...);
}

template <class Space>
class OnKernels {
  using Memory = typename Space::memory_space;

 public:
  OnKernels(const Space& space, BlockCall& call) : space_(space), stage_(space), call_(call) {}

  void run() {
    const AnyArray& x = call_.arrays.at("x");
    if (call_.block == Block::scan) {
      with_type_of<std::int32_t, std::int64_t, float, double>(
          x, [&](auto zero) { this->scan<decltype(zero)>(); });
    } else {
      with_type_of<double, float, Half, BFloat16>(x,
                                                  [&](auto zero) { this->rows<decltype(zero)>(); });
    }
    stage_.finish();
  }

 private:
  // An array that is not there gives an omitted argument.
  template <class T, int Rank>
  ArrayRef<const T, Rank, Memory> in(const char* name) {
    if (!call_.has(name)) return {};
    return stage_.template in<Rank>(call_.get<T>(name));
  }

  template <class T, int Rank>
  ArrayRef<T, Rank, Memory> out(const char* name) {
    if (!call_.has(name)) return {};
    return stage_.template out<Rank>(call_.get<T>(name));
  }

  QuantizedRef<Memory> quantized() {
    if (call_.has("q") && format_of(call_.arrays.at("q")) == Format::fp8)
      return out<Float8, 2>("q");
    return out<std::int8_t, 2>("q");
  }

  Rounding rounding() const {
    return call_.truncates ? Rounding::toward_zero : Rounding::nearest_even;
  }

  template <class T>
  void scan() {
    const auto x = in<T, 1>("x");
    const ScanWorkspace<T, Memory> workspace(space_, x.size());
    const auto sum = call_.exclusive ? exclusive_sum<Space, T> : inclusive_sum<Space, T>;
    sum(space_, workspace, x, out<T, 1>("out"), out<T, 0>("total"), {});
    space_.fence();
  }

  template <class T>
  void rows() {
    const auto x = in<T, 2>("x");
    if (call_.block == Block::softmax) {
      const auto y = out<T, 2>("out");
      softmax<T>(space_, x, y);
      if (call_.has("dy")) softmax_backward<T>(space_, y, in<T, 2>("dy"), out<T, 2>("dx"));
    } else if (call_.block == Block::group_quant) {
      group_quantize<T>(space_, x,
                        {quantized(), out<float, 2>("scale"), out<std::int32_t, 1>("packed_scale")},
                        {call_.group_size, call_.eps, rounding()});
    } else if (call_.block == Block::routing) {
      routing(x);
    } else {
      norm(x);
    }
  }

  template <class T>
  void norm(const ArrayRef<const T, 2, Memory>& x) {
    using Real = Arithmetic<T>;
    const bool centered = call_.block == Block::layer_norm;
    const NormInputs<T, Memory> inputs{x,
                                       in<T, 1>("gamma"),
                                       in<T, 1>("beta"),
                                       in<T, 2>("residual"),
                                       in<Real, 1>("smooth_scale"),
                                       call_.eps};
    const NormOutputs<T, Memory> outputs{out<T, 2>("out"), out<T, 2>("residual_out"), quantized(),
                                         out<float, 1>("scale"), rounding()};
    (centered ? layer_norm<Space, T> : rms_norm<Space, T>)(space_, inputs, outputs, {});
    if (!call_.has("dy")) return;
    NormBackwardInputs<T, Memory> saved{x, inputs.gamma, in<T, 2>("dy"), in<T, 2>("d_residual_out"),
                                        call_.eps};
    if (call_.has("residual")) saved.x = outputs.residual_out;
    const NormGradients<T, Memory> gradients{out<T, 2>("dx"), out<Real, 1>("dgamma"),
                                             out<Real, 1>("dbeta"), out<Real, 2>("statistics")};
    (centered ? layer_norm_backward<Space, T> : rms_norm_backward<Space, T>)(space_, saved,
                                                                             gradients, {});
  }

  template <class T>
  void routing(const ArrayRef<const T, 2, Memory>& x) {
    const auto bucket = in<std::int32_t, 2>("bucket");
    const Routes<Memory> routes{out<Index, 1>("offsets"), out<Index, 2>("slot"),
                                out<Index, 1>("source"), out<Index, 0>("out_of_range")};
    const ScanWorkspace<Index, Memory> workspace(
        space_,
        route_workspace_length(bucket.extent(0), bucket.extent(1), routes.offsets.size() - 1));
    route(space_, workspace, bucket, routes);
    const auto grouped = out<T, 2>("grouped");
    dispatch<T>(space_, routes, x, grouped);
    ArrayRef<const T, 2, Memory> results = grouped;
    if (call_.has("results")) results = in<T, 2>("results");
    combine<T>(space_, routes, results, in<Arithmetic<T>, 2>("weight"), out<T, 2>("out"));
    space_.fence();
  }

  Space space_;
  Stage<Space> stage_;
  BlockCall& call_;
};

}  // namespace

void run_on_kernels(const std::string& space_name, BlockCall& call) {
  on_space(space_name,
           [&](const auto& space) { OnKernels<std::decay_t<decltype(space)>>(space, call).run(); });
}

}  // namespace dptab::cli
