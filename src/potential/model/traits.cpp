#include "potential/model/traits.hpp"

#include <dptab/core/error.hpp>

namespace dptab::potential {

// The switches here have no default, so that the compiler points out a missing case.

detail::KindTraits detail::traits_of(DescriptorKind kind) {
  KindTraits traits;
  switch (kind) {
    case DescriptorKind::se_e2_a:
      traits.name = "se_e2_a";
      traits.family = Family::se_a;
      traits.has_axis = true;
      return traits;
    case DescriptorKind::se_r:
      traits.name = "se_r";
      traits.family = Family::se_r;
      traits.components = 1;
      traits.sum_divisor = 5;
      return traits;
    case DescriptorKind::se_e3:
      traits.name = "se_e3";
      traits.family = Family::se_e3;
      traits.embeds_pairs = true;
      return traits;
    case DescriptorKind::se_a_ebd:
      traits.name = "se_a_ebd";
      traits.family = Family::se_a;
      traits.has_axis = true;
      traits.has_type_vector = true;
      return traits;
    case DescriptorKind::se_atten:
    case DescriptorKind::se_atten_v2:
      traits.name = kind == DescriptorKind::se_atten ? "se_atten" : "se_atten_v2";
      traits.family = Family::se_a;
      traits.slots_by_type = false;
      traits.has_axis = true;
      traits.has_type_vector = true;
      return traits;
    case DescriptorKind::se_e3_tebd:
      traits.name = "se_e3_tebd";
      traits.family = Family::se_e3_tebd;
      traits.slots_by_type = false;
      traits.embeds_pairs = true;
      traits.has_type_vector = true;
      return traits;
  }
  fail("descriptor", "there is no kind ", static_cast<int>(kind));
}

detail::KindTraits detail::traits_of(const Descriptor& d) {
  KindTraits traits = traits_of(d.kind);
  traits.gated = traits.has_type_vector && !(d.strip.layers.empty() && d.strip_values.empty());
  traits.embeds_types = traits.has_type_vector && !traits.gated;
  if (!d.attention.layers.empty()) {
    traits.family = Family::attention;
    traits.reduces_columns = false;
  }
  return traits;
}

const char* name_of(DescriptorKind kind) { return detail::traits_of(kind).name; }

const char* name_of(Activation activation) {
  switch (activation) {
    case Activation::none:
      return "none";
    case Activation::tanh:
      return "tanh";
    case Activation::gelu:
      return "gelu";
    case Activation::softplus:
      return "softplus";
    case Activation::relu:
      return "relu";
    case Activation::relu6:
      return "relu6";
    case Activation::sigmoid:
      return "sigmoid";
    case Activation::silu:
      return "silu";
    case Activation::gelu_tf:
      return "gelu_tf";
    case Activation::silut:
      return "silut";
  }
  detail::fail("layer", "there is no activation ", static_cast<int>(activation));
}

}  // namespace dptab::potential
