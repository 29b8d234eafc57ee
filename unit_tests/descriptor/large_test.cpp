// Arrays of more than 2^31 elements. They need 30 GB, so they run only with DPTAB_LARGE_TESTS set.

#include <gtest/gtest.h>

#include <cstdlib>
#include <dptab/descriptor/se_a.hpp>
#include <dptab/descriptor/se_r.hpp>
#include <dptab/descriptor/se_t.hpp>
#include <limits>

#include "descriptor/harness.hpp"

namespace dptab::test {
namespace {

using Space = Kokkos::DefaultExecutionSpace;
using Vector = Kokkos::View<float*, Space>;

/// A case of a few atoms, repeated until the array `largest` passes 2^31 elements.
class Repeated {
 public:
  Repeated(Kind kind, const Sizes& sizes, const std::string& largest)
      : case_(random_case(kind, sizes)),
        table_(Space(), *case_.table),
        copies_((Index{1} << 31) / static_cast<Index>(case_.size(largest)) + 2) {}

  const Table<float>& table() const { return table_; }

  template <int Rank>
  ArrayRef<float, Rank, Space::memory_space> array(const std::string& name) {
    const auto size = static_cast<Index>(case_.size(name));
    Vector& view = views_[name];
    if (view.size() == 0) view = Vector(name, size * copies_);
    if (case_.arrays.count(name) == 0) {
      Kokkos::deep_copy(view, std::numeric_limits<float>::quiet_NaN());
    } else {
      const auto host = Kokkos::create_mirror_view(part(view, 0, size));
      std::copy(case_.arrays[name].begin(), case_.arrays[name].end(), host.data());
      Kokkos::deep_copy(part(view, 0, size), host);
      for (Index filled = size; filled < size * copies_; filled *= 2) {
        const Index count = std::min(filled, size * copies_ - filled);
        Kokkos::deep_copy(part(view, filled, count), part(view, 0, count));
      }
    }
    std::array<Index, Rank> extents{};
    std::copy_n(case_.extents(name).begin(), Rank, extents.begin());
    extents[0] *= copies_;
    return {view.data(), extents};
  }

  /// Checks the first, a middle and the last copy of each result, and frees it.
  void expect_reference(Pass pass) {
    const Arrays expected = run_reference(case_, pass);
    for (const auto& [name, values] : expected) {
      const auto size = static_cast<Index>(values.size());
      for (const Index copy : {Index{0}, copies_ / 2, copies_ - 1}) {
        SCOPED_TRACE(testing::Message() << name_of(pass) << ", copy " << copy);
        const auto host = Kokkos::create_mirror_view_and_copy(
            Kokkos::HostSpace(), part(views_.at(name), copy * size, size));
        expect_close({{name, {host.data(), host.data() + size}}}, expected, 1e-5);
      }
      views_.erase(name);
    }
  }

 private:
  static Vector part(const Vector& view, Index first, Index count) {
    return {view, std::pair(first, first + count)};
  }

  Case case_;
  Table<float> table_;
  Index copies_;
  std::map<std::string, Vector> views_;
};

class BeyondTwoToThe31 : public testing::Test {
 protected:
  void SetUp() override {
    // NOLINTNEXTLINE(concurrency-mt-unsafe)
    if (std::getenv("DPTAB_LARGE_TESTS") == nullptr) GTEST_SKIP() << "set DPTAB_LARGE_TESTS";
  }
  Space space;
};

TEST_F(BeyondTwoToThe31, se_r) {
  Repeated c(Kind::se_r, {3, 138, 100}, "out");
  se_r_forward(space, c.table(), c.array<2>("em"), c.array<3>("out"));
  c.expect_reference(Pass::forward);
  for (const Shape shape : {Shape::waves, Shape::tiled}) {
    se_r_grad(space, c.table(), c.array<2>("em"), c.array<3>("dy"), c.array<2>("dy_dem"), {shape});
    c.expect_reference(Pass::grad);
  }
}

TEST_F(BeyondTwoToThe31, se_a) {
  for (const auto& [sizes, largest] : {std::pair{Sizes{3, 138, 100, 0, 4, true, true}, "two_embed"},
                                       {Sizes{3, 138, 4, 0, 4, false, true}, "em"},
                                       {Sizes{3, 2, 100, 0, 4, false, true}, "out"}}) {
    SCOPED_TRACE(largest);
    Repeated c(Kind::se_a, sizes, largest);
    const bool two = sizes.two_embed;
    const auto optional = [&](const char* name) {
      return two ? c.array<3>(name) : ArrayRef<float, 3, Space::memory_space>();
    };
    const SeAInputsOn<float, Space> inputs{c.array<2>("em_x"), c.array<3>("em"),
                                           optional("two_embed"), true};
    se_a_forward(space, c.table(), inputs, c.array<3>("out"));
    c.expect_reference(Pass::forward);
    for (const Shape shape : {Shape::waves, Shape::tiled}) {
      se_a_grad(space, c.table(), inputs, c.array<3>("dy"),
                {c.array<2>("dy_dem_x"), c.array<3>("dy_dem"), optional("dy_dtwo")}, {shape});
      c.expect_reference(Pass::grad);
    }
  }
}

TEST_F(BeyondTwoToThe31, se_t) {
  Repeated c(Kind::se_t, {3, 40, 8, 40}, "em_x");
  const auto em_x = c.array<3>("em_x");
  se_t_forward(space, c.table(), em_x, c.array<2>("out"));
  c.expect_reference(Pass::forward);
  for (const Shape shape : {Shape::contracted, Shape::tiled}) {
    se_t_grad(space, c.table(), em_x, c.array<2>("dy"), c.array<3>("dy_dem_x"),
              c.array<3>("dy_dem"), {shape});
    c.expect_reference(Pass::grad);
  }
}

}  // namespace
}  // namespace dptab::test
