// Maps a building-block case to the serial reference.

#include "cli/kinds/block_arrays.hpp"

namespace dptab::cli {
namespace {

using reference::Format;
using reference::Values;

class OnReference {
 public:
  explicit OnReference(BlockCall& call) : call_(call), x_(call.arrays.at("x")) {}

  void run() {
    if (call_.block == Block::scan) {
      // Unsigned sums wrap around as the kernels' do, and long double adds no error of its own.
      scan<std::int32_t, std::uint32_t>();
      scan<std::int64_t, std::uint64_t>();
      scan<float, long double>();
      scan<double, long double>();
    } else if (call_.block == Block::softmax) {
      put("out", reference::softmax(get("x"), width()));
      if (call_.has("dy")) put("dx", reference::softmax_backward(get("out"), get("dy"), width()));
    } else if (call_.block == Block::group_quant) {
      groups();
    } else if (call_.block == Block::routing) {
      routing();
    } else {
      norm();
    }
  }

 private:
  Values get(const char* name) const {
    return call_.has(name) ? values_of(call_.arrays.at(name)) : Values{};
  }

  void put(const char* name, const Values& values) const {
    if (call_.has(name)) assign(call_.arrays.at(name), values);
  }

  std::int64_t width() const {
    return std::visit([](const auto& array) { return array.shape.back(); }, x_);
  }

  reference::Quantization quantization() const {
    return {format_of(call_.arrays.at("q")), call_.truncates,
            format_of(x_) == Format::f64 ? Format::f64 : Format::f32};
  }

  template <class T, class Sum>
  void scan() const {
    const auto* x = std::get_if<io::Array<T>>(&x_);
    if (x == nullptr) return;
    std::vector<Sum> terms(x->values.begin(), x->values.end());
    terms.push_back(0);
    const std::vector<Sum> sums = reference::scan(terms, call_.exclusive, std::plus<>(), Sum{0});
    call_.get<T>("out").values.assign(sums.begin(), sums.end() - 1);
    call_.get<T>("total").values = {static_cast<T>(sums.back())};
  }

  void norm() const {
    reference::Norm inputs{call_.block == Block::layer_norm,
                           format_of(x_),
                           call_.eps,
                           get("x"),
                           get("gamma"),
                           get("beta"),
                           get("residual"),
                           get("smooth_scale")};
    const reference::Normalized normalized = reference::norm(inputs);
    put("out", normalized.out);
    put("residual_out", normalized.residual_out);
    if (call_.has("q")) {
      const auto quantized = reference::quantize_rows(normalized.out, width(), quantization());
      put("q", quantized.q);
      put("scale", quantized.scale);
    }
    if (!call_.has("dy")) return;
    if (call_.has("residual")) inputs.x = normalized.residual_out;
    const auto derivatives = reference::norm_backward(inputs, get("dy"), get("d_residual_out"));
    put("dx", derivatives.dx);
    put("dgamma", derivatives.dgamma);
    put("dbeta", derivatives.dbeta);
  }

  void groups() const {
    const bool packed = call_.has("packed_scale");
    const auto quantized =
        reference::quantize_groups(get("x"), call_.group_size, call_.eps, packed, quantization());
    put("q", quantized.q);
    put("scale", quantized.scale);
    if (!packed) return;
    call_.get<std::int32_t>("packed_scale").values =
        reference::pack_scales(quantized.scale, width() / call_.group_size);
  }

  void routing() const {
    const io::Array<std::int32_t>& bucket = call_.get<std::int32_t>("bucket");
    io::Array<std::int64_t>& offsets = call_.get<std::int64_t>("offsets");
    const auto routes = reference::route(bucket.values, bucket.shape[1], offsets.shape[0] - 1);
    offsets.values = routes.offsets;
    call_.get<std::int64_t>("slot").values = routes.slot;
    call_.get<std::int64_t>("source").values = routes.source;
    put("grouped", reference::dispatch(routes, get("x"), width()));
    const Values results = get(call_.has("results") ? "results" : "grouped");
    put("out", reference::combine(routes, results, get("weight"), width()));
  }

  BlockCall& call_;
  const AnyArray& x_;
};

template <class T>
constexpr bool has_format = !std::is_integral_v<T> || sizeof(T) == 1;

}  // namespace

Values values_of(const AnyArray& any) {
  Values values;
  std::visit(
      [&](const auto& array) {
        if constexpr (has_format<std::decay_t<decltype(array.values[0])>>) {
          values.reserve(array.values.size());
          for (const auto& value : array.values) values.push_back(widen(value));
        }
      },
      any);
  return values;
}

void assign(AnyArray& any, const Values& values) {
  std::visit(
      [&](auto& array) {
        using T = std::decay_t<decltype(array.values[0])>;
        if constexpr (has_format<T>) {
          for (std::size_t i = 0; i < array.values.size(); ++i) {
            const double rounded = reference::round_to(format_of(any), values.at(i));
            array.values[i] = narrow<T>(static_cast<Arithmetic<T>>(rounded));
          }
        }
      },
      any);
}

void run_on_reference(BlockCall& call) { OnReference(call).run(); }

}  // namespace dptab::cli
