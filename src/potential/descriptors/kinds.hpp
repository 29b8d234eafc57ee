#pragma once

// The only file that includes the kinds' folders.

#include "potential/descriptors/attention/kind.hpp"
#include "potential/descriptors/se_a/kind.hpp"
#include "potential/descriptors/se_e3/kind.hpp"
#include "potential/descriptors/se_e3_tebd/kind.hpp"
#include "potential/descriptors/se_r/kind.hpp"

namespace dptab::potential::detail {

template <class... Kind>
struct KindList {
  /// A stage on `source.tables` or, without them, on the networks; that one is in double.
  template <class Space, class Real>
  static StagePointer<Space, Real> make_stage(const StageSource& source) {
    StagePointer<Space, Real> stage;
    const auto offer = [&](auto kind) {
      using Offered = decltype(kind);
      if (Offered::family != traits_of(source.descriptor).family) return;
      if (source.tables != nullptr) {
        stage = Offered::template tabulated<Space, Real>(source);
      } else if constexpr (std::is_same_v<Real, double>) {
        stage = Offered::template untabulated<Space>(source);
      }
    };
    (offer(Kind()), ...);
    require(source.descriptor);
    return stage;
  }

  /// Throws `Error` unless one of the classes evaluates `d`.
  static void require(const Descriptor& d) {
    if (((Kind::family != traits_of(d).family) && ...))
      fail("descriptor", "nothing evaluates this form of ", name_of(d.kind));
  }

  /// Calls `body(the kind's class)` within a kernel, where no virtual call can.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION static void visit(Family family, const Body& body) {
    ((Kind::family == family ? body(Kind()) : void()), ...);
  }
};

using Kinds = KindList<SeA, SeAtten, SeR, SeE3, SeE3Tebd>;

}  // namespace dptab::potential::detail
