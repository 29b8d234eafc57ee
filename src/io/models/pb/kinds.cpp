#include "io/models/pb/kinds.hpp"

#include <algorithm>
#include <dptab/core/error.hpp>
#include <map>

#include "util/text.hpp"

namespace dptab::io::detail::pb {
namespace {

using dptab::detail::concat;
using dptab::detail::printable;

void refuse_if(bool found, std::string_view kind) {
  if (found) throw Error(concat(kind, " is not supported"));
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

/// DeePMD-kit's forces are the derivative with respect to one copy of the environment matrix, so
/// they miss whatever reaches the energy through another.
bool bypasses_forces(const std::vector<const NodeDef*>& forward) {
  std::map<std::string_view, int> copies;
  for (const NodeDef* node : forward) {
    if (node->op == "ProdEnvMatAMix") copies[node->name] = 0;
    const std::vector<std::string_view> inputs = node->inputs();
    if (node->op == "Shape" || inputs.empty()) continue;
    const auto found = copies.find(inputs[0]);
    if (found != copies.end() && ++found->second > 1) return true;
  }
  return false;
}

}  // namespace

void refuse_other_models(const GraphDef& file) {
  const std::string_view type = file.text("model_attr/model_type");
  refuse_if(!type.empty() && type != "ener" && type != "dipole" && type != "polar",
            concat("a ", printable(type), " model"));
  // The table op had another formula in that version, and only its training input dates a file.
  const std::string_view input = file.text("train_attr/training_script");
  const bool from_223 =
      contains(input, "\"stripped_type_embedding\"") && !contains(input, "\"smooth_type_emb");
  for (const NodeDef& node : file.nodes()) {
    refuse_if(from_223 && node.op == "TabulateFusionSeAtten",
              "a compressed se_atten from DeePMD-kit 2.2.3, unlike the uncompressed one,");
    // A member of a linear model has its scopes under a prefix.
    refuse_if(
        contains(node.name, "spin_attr/ntypes_spin") && file.number({node.name}).value_or(0) > 0,
        "a spin model");
    refuse_if(contains(node.name, "modifier_attr/"), "a DPLR model, with its long-range modifier,");
    refuse_if(contains(node.name, "type_embed_layer_0/"), "the descriptor se_a_tpe");
    refuse_if(node.op == "DprcPairwiseIdx", "a pairwise DPRc model");
  }
}

void refuse_other_descriptors(const std::vector<const NodeDef*>& forward) {
  const auto count = [&](auto test) { return std::count_if(forward.begin(), forward.end(), test); };
  const auto has_op = [&](std::string_view op) {
    return count([&](const NodeDef* node) { return node->op == op; }) > 0;
  };
  const auto ops_with = [&](std::string_view part) {
    return count([&](const NodeDef* node) { return contains(node->op, part); });
  };
  refuse_if(has_op("Descrpt"), "the descriptor loc_frame");
  refuse_if(ops_with("DescrptSeAEf") > 0, "the descriptor se_a_ef");
  refuse_if(has_op("DescrptSeAMask"), "the descriptor se_a_mask");
  refuse_if(ops_with("Nvnmd") > 0, "a quantised NVNMD model");
  refuse_if(bypasses_forces(forward),
            "se_atten_v2 from DeePMD-kit 2.2.4 or 2.2.5, whose forces are not the gradient of its "
            "energy,");
}

}  // namespace dptab::io::detail::pb
