#include <dptab/blocks/norm.hpp>

#include "blocks/norm_backward_kernels.hpp"

namespace dptab {
namespace detail {

template <class T>
struct NormBackwardOnHost {
  using Real = Arithmetic<T>;
  NormBackwardProblem<T> p;

  void operator()(Index first_row, Index end_row) const {
    const T* gamma = p.gamma;
    const auto width = static_cast<Real>(p.width);
    for (Index row = first_row; row < end_row; ++row) {
      const T* x = p.x[row];
      const T* dy = p.dy[row];
      const RowMoments<Real> moments = moments_on_host(x, p.width, p.centered, p.eps);
      p.keep(row, moments);
      const auto g = [=](int i) { return widen(dy[i]) * widen(gamma[i]); };
      const auto z = [=](int i) { return moments.standardize(widen(x[i])); };
      const Real mean_g = p.centered ? sum_over_row<Real>(p.width, g) / width : 0;
      const Real mean_gz = sum_over_row<Real>(p.width, [=](int i) { return g(i) * z(i); }) / width;
      for_each_chunk(p.width, [&](int begin, int count) {
        Real values[chunk_length];
        DPTAB_SIMD
        for (int i = 0; i < count; ++i) {
          values[i] = (g(begin + i) - mean_g - z(begin + i) * mean_gz) * moments.inverse_deviation;
        }
        if (p.d_residual_out.given()) {
          const T* added = p.d_residual_out[row] + begin;
          DPTAB_SIMD
          for (int i = 0; i < count; ++i) values[i] += widen(added[i]);
        }
        T* dx = p.dx[row] + begin;
        DPTAB_SIMD
        for (int i = 0; i < count; ++i) dx[i] = narrow<T>(values[i]);
      });
    }
  }
};

template <class T>
struct ColumnSumsOnHost {
  using Real = Arithmetic<T>;
  static constexpr int strip = 64;
  NormBackwardProblem<T> p;

  void operator()(Index first_strip, Index end_strip) const {
    for (Index begin = first_strip * strip; begin < end_strip * strip; begin += strip) {
      const auto count = static_cast<int>(smaller<Index>(strip, p.width - begin));
      // In double, because one thread adds up every row.
      double dgamma[strip] = {};
      double dbeta[strip] = {};
      for (Index row = 0; row < p.rows; ++row) {
        const T* x = p.x[row] + begin;
        const T* dy = p.dy[row] + begin;
        const RowMoments<Real> moments = p.dgamma != nullptr ? p.kept(row) : RowMoments<Real>{};
        DPTAB_SIMD
        for (int i = 0; i < count; ++i) {
          dgamma[i] += widen(dy[i]) * moments.standardize(widen(x[i]));
          dbeta[i] += widen(dy[i]);
        }
      }
      if (p.dgamma != nullptr) std::copy_n(dgamma, count, p.dgamma + begin);
      if (p.dbeta != nullptr) std::copy_n(dbeta, count, p.dbeta + begin);
    }
  }
};

template <class T, class Memory>
NormBackwardProblem<T> checked_norm_backward(const char* name, bool centered,
                                             const NormBackwardInputs<T, Memory>& in,
                                             const NormGradients<T, Memory>& out) {
  const Index rows = in.x.extent(0);
  const Index width = in.x.extent(1);
  if (width == 0 && rows > 0 && out.statistics.given()) {
    fail(name, "rows without values have no statistics");
  }
  // The column sums read x and dy after dx is written.
  const Leeway reread = out.dgamma.given() || out.dbeta.given() ? strided : strided_in_place;
  ArgumentCheck check(name);
  check.input("x", in.x, {rows, width}, reread);
  check.input("gamma", in.gamma, {width});
  check.input("dy", in.dy, {rows, width}, reread);
  if (in.d_residual_out.given()) {
    check.input("d_residual_out", in.d_residual_out, {rows, width}, strided_in_place);
  }
  check.output("dx", out.dx, {rows, width}, strided_in_place);
  if (out.dgamma.given()) check.output("dgamma", out.dgamma, {width});
  if (out.dbeta.given()) check.output("dbeta", out.dbeta, {width});
  if (out.dgamma.given() || out.statistics.given()) {
    check.output("statistics", out.statistics, {rows, 2});
  }
  return {rows_of(in.x),
          rows_of(in.dy),
          rows_of(in.d_residual_out),
          in.gamma.data(),
          rows_of(out.dx),
          out.dgamma.data(),
          out.dbeta.data(),
          out.statistics.data(),
          rows,
          checked_width(name, width),
          checked_eps<Arithmetic<T>>(name, in.eps),
          centered};
}

template <class Space, class T, class Memory>
void norm_backward(const char* name, bool centered, const Space& space,
                   const NormBackwardInputs<T, Memory>& inputs,
                   const NormGradients<T, Memory>& gradients,
                   [[maybe_unused]] const LaunchParams& params) {
  const Region region(name);
  const NormBackwardProblem<T> p = checked_norm_backward(name, centered, inputs, gradients);
  if (p.width == 0) return;
  const bool sums_columns = p.dgamma != nullptr || p.dbeta != nullptr;
  const char* columns_label = "dptab::norm_backward::columns";
  if constexpr (SpaceTraits<Space>::uses_teams) {
    const bool packed = rows_are_packed<T>(p.width, p.x, p.dy, p.d_residual_out, p.dx) &&
                        aligned_to_16_bytes(p.gamma);
    const CallKind kind{centered ? Operation::layer_norm_backward : Operation::rms_norm_backward,
                        scalar_of<T>, Variant::plain, packed};
    launch_rows<NormBackwardKernel, T>(space, name, kind, p, p.rows, p.width, params);
    if (!sums_columns) return;
    using Kernel = ColumnSumKernel<T>;
    const int team_size = column_team_size(p.rows, SpaceTraits<Space>::wave_size);
    ScratchLayout scratch;
    const Kernel kernel{p, scratch.add<Sums<Arithmetic<T>, 2>>(team_size)};
    launch(space, columns_label, {divide_up(p.width, Kernel::strip), team_size, scratch.bytes()},
           kernel);
  } else {
    for_each_block(space, name, p.rows, p.width, NormBackwardOnHost<T>{p});
    if (!sums_columns) return;
    constexpr int strip = ColumnSumsOnHost<T>::strip;
    for_each_block(space, columns_label, divide_up(p.width, strip), p.rows * strip,
                   ColumnSumsOnHost<T>{p});
  }
}

}  // namespace detail

template <class Space, class T>
void rms_norm_backward(const Space& space,
                       const NormBackwardInputs<T, typename Space::memory_space>& inputs,
                       const NormGradients<T, typename Space::memory_space>& gradients,
                       const LaunchParams& params) {
  detail::norm_backward("dptab::rms_norm_backward", false, space, inputs, gradients, params);
}

template <class Space, class T>
void layer_norm_backward(const Space& space,
                         const NormBackwardInputs<T, typename Space::memory_space>& inputs,
                         const NormGradients<T, typename Space::memory_space>& gradients,
                         const LaunchParams& params) {
  detail::norm_backward("dptab::layer_norm_backward", true, space, inputs, gradients, params);
}

#define DPTAB_BACKWARD(name, Space, T)                                                \
  template void name(const Space&, const NormBackwardInputs<T, Space::memory_space>&, \
                     const NormGradients<T, Space::memory_space>&, const LaunchParams&);
#define DPTAB_BACKWARDS(Space, T) \
  DPTAB_BACKWARD(rms_norm_backward, Space, T) DPTAB_BACKWARD(layer_norm_backward, Space, T)
#define DPTAB_INSTANTIATE(Space) DPTAB_FOR_EACH_ROW_TYPE(DPTAB_BACKWARDS, Space)
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab
