#pragma once

// Maps a pass of a descriptor to its library call, for the kernels and the reference alike.

#include <dptab/descriptor/se_a.hpp>
#include <dptab/descriptor/se_r.hpp>
#include <dptab/descriptor/se_t.hpp>
#include <dptab/reference/descriptors.hpp>
#include <map>

#include "cli/on_space.hpp"

namespace dptab::cli {

enum class Descriptor { se_a, se_r, se_t, se_t_tebd };
enum class Pass { forward, grad, grad_grad };

/// The inputs of a pass, and room for its results, by their names in the file.
template <class Real>
using NamedArrays = std::map<std::string, io::Array<Real>>;

/// Makes call arguments of named arrays. An array that is not there gives an omitted argument.
template <class Real, class AnyStage>
struct Arguments {
  using Memory = typename AnyStage::MemorySpace;

  template <int Rank>
  ArrayRef<const Real, Rank, Memory> in(const char* name) const {
    if (arrays.count(name) == 0) return {};
    return stage.template in<Rank>(arrays.at(name));
  }

  template <int Rank>
  ArrayRef<Real, Rank, Memory> out(const char* name) const {
    if (arrays.count(name) == 0) return {};
    return stage.template out<Rank>(arrays.at(name));
  }

  NamedArrays<Real>& arrays;
  AnyStage& stage;
};

// The reference takes the kernels' arguments without the space, so with both sets of functions in
// scope, the `leading` arguments choose: a space and its table, or a `TableData` alone.
namespace overloads {

using dptab::se_a_forward, dptab::se_a_grad, dptab::se_a_grad_grad;
using dptab::se_r_forward, dptab::se_r_grad, dptab::se_r_grad_grad;
using dptab::se_t_forward, dptab::se_t_grad, dptab::se_t_grad_grad;
using dptab::se_t_tebd_forward, dptab::se_t_tebd_grad, dptab::se_t_tebd_grad_grad;
using reference::se_a_forward, reference::se_a_grad, reference::se_a_grad_grad;
using reference::se_r_forward, reference::se_r_grad, reference::se_r_grad_grad;
using reference::se_t_forward, reference::se_t_grad, reference::se_t_grad_grad;
using reference::se_t_tebd_forward, reference::se_t_tebd_grad, reference::se_t_tebd_grad_grad;

template <class Real, class AnyStage, class... Leading>
void call_se_a(Pass pass, bool is_sorted, const Arguments<Real, AnyStage>& a,
               const Leading&... leading) {
  using Memory = typename AnyStage::MemorySpace;
  const SeAInputs<Real, Memory> inputs{a.template in<2>("em_x"), a.template in<3>("em"),
                                       a.template in<3>("two_embed"), is_sorted};
  if (pass == Pass::forward) {
    se_a_forward(leading..., inputs, a.template out<3>("out"));
  } else if (pass == Pass::grad) {
    const SeADerivatives<Real, Memory> dy_d{
        a.template out<2>("dy_dem_x"), a.template out<3>("dy_dem"), a.template out<3>("dy_dtwo")};
    se_a_grad(leading..., inputs, a.template in<3>("dy"), dy_d);
  } else {
    const SeADerivatives<const Real, Memory> dz_dy_d{a.template in<2>("dz_dy_dem_x"),
                                                     a.template in<3>("dz_dy_dem"),
                                                     a.template in<3>("dz_dy_dtwo")};
    se_a_grad_grad(leading..., inputs, dz_dy_d, a.template out<3>("dz_dy"));
  }
}

template <class AnyArguments, class... Leading>
void call_se_r(Pass pass, const AnyArguments& a, const Leading&... leading) {
  const auto em = a.template in<2>("em");
  if (pass == Pass::forward) {
    se_r_forward(leading..., em, a.template out<3>("out"));
  } else if (pass == Pass::grad) {
    se_r_grad(leading..., em, a.template in<3>("dy"), a.template out<2>("dy_dem"));
  } else {
    se_r_grad_grad(leading..., em, a.template in<2>("dz_dy_dem"), a.template out<3>("dz_dy"));
  }
}

template <class AnyArguments, class... Leading>
void call_se_t(Pass pass, const AnyArguments& a, const Leading&... leading) {
  const auto em_x = a.template in<3>("em_x");
  if (pass == Pass::forward) {
    se_t_forward(leading..., em_x, a.template out<2>("out"));
  } else if (pass == Pass::grad) {
    se_t_grad(leading..., em_x, a.template in<2>("dy"), a.template out<3>("dy_dem_x"),
              a.template out<3>("dy_dem"));
  } else {
    se_t_grad_grad(leading..., em_x, a.template in<3>("dz_dy_dem_x"), a.template in<3>("dz_dy_dem"),
                   a.template out<2>("dz_dy"));
  }
}

template <class AnyArguments, class... Leading>
void call_se_t_tebd(Pass pass, const AnyArguments& a, const Leading&... leading) {
  const auto em_x = a.template in<3>("em_x");
  if (pass == Pass::forward) {
    se_t_tebd_forward(leading..., em_x, a.template out<4>("out"));
  } else if (pass == Pass::grad) {
    se_t_tebd_grad(leading..., em_x, a.template in<4>("dy"), a.template out<3>("dy_dem_x"));
  } else {
    se_t_tebd_grad_grad(leading..., em_x, a.template in<3>("dz_dy_dem_x"),
                        a.template out<4>("dz_dy"));
  }
}

}  // namespace overloads

/// What to call, and on which table.
struct DescriptorCall {
  Descriptor descriptor;
  Pass pass;
  bool is_sorted;
  const TableData& table;

  template <class Real>
  void on_kernels(const std::string& space_name, NamedArrays<Real>& arrays) const {
    on_space(space_name, [&](const auto& space) { this->on_instance(space, arrays); });
  }

  void on_reference(NamedArrays<double>& arrays) const {
    HostStage stage;
    call(Arguments<double, HostStage>{arrays, stage}, table);
  }

 private:
  template <class Space, class Real>
  void on_instance(const Space& space, NamedArrays<Real>& arrays) const {
    const TableOn<Real, Space> packed(space, table);
    Stage<Space> stage(space);
    call(Arguments<Real, Stage<Space>>{arrays, stage}, space, packed);
    stage.finish();
  }

  template <class AnyArguments, class... Leading>
  void call(const AnyArguments& arguments, const Leading&... leading) const {
    switch (descriptor) {
      case Descriptor::se_a:
        return overloads::call_se_a(pass, is_sorted, arguments, leading...);
      case Descriptor::se_r:
        return overloads::call_se_r(pass, arguments, leading...);
      case Descriptor::se_t:
        return overloads::call_se_t(pass, arguments, leading...);
      case Descriptor::se_t_tebd:
        return overloads::call_se_t_tebd(pass, arguments, leading...);
    }
  }
};

}  // namespace dptab::cli
