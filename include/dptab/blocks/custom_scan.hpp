#pragma once

// Scans with the caller's operator, which is associative, need not be commutative and can be called
// on `space`. `identity` leaves any value unchanged from either side.

#include <dptab/blocks/detail/scan_host.hpp>
#include <dptab/blocks/detail/scan_kernel.hpp>
#include <dptab/blocks/scan.hpp>
#include <dptab/core/argument_check.hpp>
#include <dptab/tuning/detail/launch_as_chosen.hpp>

namespace dptab {
namespace detail {

template <class Space, class T, class Op>
void scan(const char* name, const Space& space, const ScanWorkspaceOn<T, Space>& workspace,
          const In<T, 1, Space>& x, const Out<T, 1, Space>& out, bool exclusive, const Op& op,
          const T& identity, const Out<T, 0, Space>& total,
          [[maybe_unused]] const LaunchParams& params) {
  const Region region(name);
  const Index length = x.extent(0);
  constexpr Leeway in_place{false, true};
  ArgumentCheck check(name);
  check.input("x", x, {length}, in_place);
  check.output("out", out, {length}, in_place);
  if (total.given()) check.output("total", total, {});
  if (length > workspace.max_length()) {
    fail(name, "x has ", length, " values, but the workspace was made for at most ",
         workspace.max_length());
  }
  if (length == 0 && !total.given()) return;

  const ScanProblem<T, Op> problem{x.data(),  out.data(), total.data(), length,
                                   exclusive, op,         identity,     workspace.state()};
  if constexpr (SpaceTraits<Space>::uses_teams) {
    Problem work{{Operation::scan, scalar_of<T>}, length};
    work.pack = ScanItems<T>::per_thread;
    launch_as_chosen(space, name, work, params, [&](const LaunchParams& chosen) {
      const int waves = chosen.team_size / SpaceTraits<Space>::wave_size;
      ScratchLayout scratch;
      const ScanKernel<T, Op> kernel{
          problem, scratch.add<Ticket>(1), scratch.add<T>(waves),
          ScanKernel<T, Op>::prefetch_distance(SpaceTraits<Space>::compute_units(space))};
      const Index tile = Index{chosen.team_size} * work.pack;
      const Index teams = std::max<Index>((length + tile - 1) / tile, 1);
      launch(space, name, {teams, chosen.team_size, scratch.bytes()}, kernel);
    });
  } else {
    HostScan<T, Op>(problem).run(space);
  }
}

}  // namespace detail

/// out[i] = op(... op(x[0], x[1]) ..., x[i]). `out` may be `x`. `total`, if given, receives all
/// values combined.
template <class Space, class T, class Op>
void inclusive_scan(const Space& space, const ScanWorkspaceOn<T, Space>& workspace,
                    const In<T, 1, Space>& x, const Out<T, 1, Space>& out, const Op& op,
                    const detail::Given<T>& identity, const Out<T, 0, Space>& total = {},
                    const LaunchParams& params = {}) {
  detail::scan("dptab::inclusive_scan", space, workspace, x, out, false, op, identity, total,
               params);
}

/// out[0] = identity and out[i] combines x[0] to x[i - 1], otherwise as `inclusive_scan`.
template <class Space, class T, class Op>
void exclusive_scan(const Space& space, const ScanWorkspaceOn<T, Space>& workspace,
                    const In<T, 1, Space>& x, const Out<T, 1, Space>& out, const Op& op,
                    const detail::Given<T>& identity, const Out<T, 0, Space>& total = {},
                    const LaunchParams& params = {}) {
  detail::scan("dptab::exclusive_scan", space, workspace, x, out, true, op, identity, total,
               params);
}

}  // namespace dptab
