#include <dptab/blocks/norm.hpp>

#include "blocks/norm_kernel.hpp"

namespace dptab {
namespace detail {

template <class T>
struct NormOnHost {
  using Real = Arithmetic<T>;
  NormProblem<T> p;

  void operator()(Index first_row, Index end_row) const {
    for (Index row = first_row; row < end_row; ++row) {
      const T* h = p.residual.given() ? add_residual(row) : p.x[row];
      const RowMoments<Real> moments = moments_on_host(h, p.width, p.centered, p.eps);
      Real y[chunk_length];
      Magnitude<Real> largest = 0;
      for_each_chunk(p.width, [&](int begin, int count) {
        normalize(moments, h, begin, count, y);
        if (p.out.given()) {
          T* out = p.out[row] + begin;
          DPTAB_SIMD
          for (int i = 0; i < count; ++i) out[i] = narrow<T>(y[i]);
        } else {
          largest = largest_magnitude(largest, y, count);
        }
      });
      if (p.out.given()) continue;
      p.scale[row] = p.scale_for(largest);
      for_each_chunk(p.width, [&](int begin, int count) {
        if (count < p.width) normalize(moments, h, begin, count, y);
        p.quantizer.store_chunk(p.quantizer.q[row] + begin, y, count, p.scale[row]);
      });
    }
  }

  const T* add_residual(Index row) const {
    const T* x = p.x[row];
    const T* residual = p.residual[row];
    T* h = p.residual_out[row];
    const int width = p.width;
    DPTAB_SIMD
    for (int i = 0; i < width; ++i) h[i] = narrow<T>(widen(x[i]) + widen(residual[i]));
    return h;
  }

  void normalize(RowMoments<Real> moments, const T* h, int begin, int count, Real* y) const {
    const T* gamma = p.gamma + begin;
    DPTAB_SIMD
    for (int i = 0; i < count; ++i) {
      y[i] = moments.standardize(widen(h[begin + i])) * widen(gamma[i]);
    }
    if (p.beta != nullptr) {
      const T* beta = p.beta + begin;
      DPTAB_SIMD
      for (int i = 0; i < count; ++i) y[i] += widen(beta[i]);
    }
    if (p.smooth_scale != nullptr) {
      const Real* smooth = p.smooth_scale + begin;
      DPTAB_SIMD
      for (int i = 0; i < count; ++i) y[i] *= smooth[i];
    }
  }
};

template <class T, class Memory>
NormProblem<T> checked_norm(const char* name, bool centered, const NormInputs<T, Memory>& in,
                            const NormOutputs<T, Memory>& out) {
  const Index rows = in.x.extent(0);
  const Index width = in.x.extent(1);
  const bool quantized = out.q.bytes().given() || out.scale.given();
  if (quantized && out.out.given()) fail(name, "give either out, or q and scale, not both");
  if (width == 0 && rows > 0 && quantized) fail(name, "rows without values have no scale");

  ArgumentCheck check(name);
  check.input("x", in.x, {rows, width}, strided_in_place);
  check.input("gamma", in.gamma, {width});
  if (in.beta.given()) check.input("beta", in.beta, {width});
  if (in.smooth_scale.given()) check.input("smooth_scale", in.smooth_scale, {width});
  if (in.residual.given() || out.residual_out.given()) {
    check.input("residual", in.residual, {rows, width}, strided_in_place);
    check.output("residual_out", out.residual_out, {rows, width}, strided_in_place);
  }
  if (quantized) {
    check.output("q", out.q.bytes(), {rows, width}, strided);
    check.output("scale", out.scale, {rows});
  } else {
    check.output("out", out.out, {rows, width}, strided_in_place);
  }
  return {rows_of(in.x),
          rows_of(in.residual),
          in.gamma.data(),
          in.beta.data(),
          in.smooth_scale.data(),
          rows_of(out.out),
          rows_of(out.residual_out),
          Quantizer::into(out.q, out.rounding),
          out.scale.data(),
          checked_width(name, width),
          checked_eps<Arithmetic<T>>(name, in.eps),
          centered};
}

template <class Space, class T, class Memory>
void norm(const char* name, bool centered, const Space& space, const NormInputs<T, Memory>& inputs,
          const NormOutputs<T, Memory>& outputs, [[maybe_unused]] const LaunchParams& params) {
  const Region region(name);
  const NormProblem<T> p = checked_norm(name, centered, inputs, outputs);
  if (inputs.x.size() == 0) return;
  const Index rows = inputs.x.extent(0);
  if constexpr (SpaceTraits<Space>::uses_teams) {
    const bool packed = rows_are_packed<T>(p.width, p.x, p.residual, p.out, p.residual_out) &&
                        aligned_to_16_bytes(p.gamma, p.beta, p.smooth_scale) &&
                        p.quantizer.q.aligned_to(pack_size<T>);
    const CallKind kind{centered ? Operation::layer_norm : Operation::rms_norm, scalar_of<T>,
                        p.out.given() ? Variant::plain : Variant::quantized, packed};
    launch_rows<NormKernel, T>(space, name, kind, p, rows, p.width, params);
  } else {
    for_each_block(space, name, rows, p.width, NormOnHost<T>{p});
  }
}

}  // namespace detail

template <class Space, class T>
void rms_norm(const Space& space, const NormInputs<T, typename Space::memory_space>& inputs,
              const NormOutputs<T, typename Space::memory_space>& outputs,
              const LaunchParams& params) {
  detail::norm("dptab::rms_norm", false, space, inputs, outputs, params);
}

template <class Space, class T>
void layer_norm(const Space& space, const NormInputs<T, typename Space::memory_space>& inputs,
                const NormOutputs<T, typename Space::memory_space>& outputs,
                const LaunchParams& params) {
  detail::norm("dptab::layer_norm", true, space, inputs, outputs, params);
}

#define DPTAB_NORM(name, Space, T)                                            \
  template void name(const Space&, const NormInputs<T, Space::memory_space>&, \
                     const NormOutputs<T, Space::memory_space>&, const LaunchParams&);
#define DPTAB_NORMS(Space, T) DPTAB_NORM(rms_norm, Space, T) DPTAB_NORM(layer_norm, Space, T)
#define DPTAB_INSTANTIATE(Space) DPTAB_FOR_EACH_ROW_TYPE(DPTAB_NORMS, Space)
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab
