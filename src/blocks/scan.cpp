#include <dptab/blocks/custom_scan.hpp>

#include "core/instantiate.hpp"

namespace dptab {
namespace detail {

/// Signed overflow would be undefined.
struct WrappingSum {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T operator()(T a, T b) const {
    if constexpr (std::is_integral_v<T>) {
      using Unsigned = std::make_unsigned_t<T>;
      return static_cast<T>(static_cast<Unsigned>(a) + static_cast<Unsigned>(b));
    } else {
      return a + b;
    }
  }
};

}  // namespace detail

template <class Space, class T>
void inclusive_sum(const Space& space, const ScanWorkspaceOn<T, Space>& workspace,
                   const In<T, 1, Space>& x, const Out<T, 1, Space>& out,
                   const Out<T, 0, Space>& total, const LaunchParams& params) {
  detail::scan("dptab::inclusive_sum", space, workspace, x, out, false, detail::WrappingSum{}, T{},
               total, params);
}

template <class Space, class T>
void exclusive_sum(const Space& space, const ScanWorkspaceOn<T, Space>& workspace,
                   const In<T, 1, Space>& x, const Out<T, 1, Space>& out,
                   const Out<T, 0, Space>& total, const LaunchParams& params) {
  detail::scan("dptab::exclusive_sum", space, workspace, x, out, true, detail::WrappingSum{}, T{},
               total, params);
}

#define DPTAB_SUM(name, Space, T)                                                            \
  template void name(const Space&, const ScanWorkspaceOn<T, Space>&, const In<T, 1, Space>&, \
                     const Out<T, 1, Space>&, const Out<T, 0, Space>&, const LaunchParams&);
#define DPTAB_SUMS(Space, T) DPTAB_SUM(inclusive_sum, Space, T) DPTAB_SUM(exclusive_sum, Space, T)
#define DPTAB_INSTANTIATE(Space)  \
  DPTAB_SUMS(Space, std::int32_t) \
  DPTAB_SUMS(Space, std::int64_t) DPTAB_SUMS(Space, float) DPTAB_SUMS(Space, double)
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab
