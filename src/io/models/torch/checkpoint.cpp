// A checkpoint maps dotted paths to tensors, and has the training input beside them.

#include <dptab/io/model.hpp>

#include "io/models/torch/modules.hpp"
#include "util/text.hpp"

namespace dptab::io::detail {
namespace {

using dptab::detail::concat;
using dptab::detail::lower_case;
using dptab::detail::printable;

/// DeePMD-kit takes a head's name or one of its aliases, and failing that ignores the letter case.
std::optional<std::string> find_head(const Tree& heads, const std::string& wanted) {
  for (const bool exact : {true, false}) {
    for (const auto& head : heads.items()) {
      Tree names = head.value().value("model_branch_alias", Tree::array());
      names.push_back(head.key());
      for (const Tree& item : names) {
        const std::string name = item.get<std::string>();
        if (exact ? name == wanted : lower_case(name) == lower_case(wanted)) return head.key();
      }
    }
  }
  return std::nullopt;
}

std::string choose_head(const Tree& heads, const std::string& wanted) {
  if (const auto found = find_head(heads, wanted.empty() ? "Default" : wanted)) return *found;
  std::vector<std::string> names;
  for (const auto& head : heads.items()) names.push_back(head.key());
  if (wanted.empty() && names.size() == 1) return names.front();
  throw Error(
      concat("this multi-task checkpoint ",
             wanted.empty() ? "needs a head to be chosen" : "has no head " + printable(wanted),
             "; its heads are ", printable(dptab::detail::joined(names), 2000)));
}

/// Nests the tensors whose paths start with `prefix`.
Tree nest_tensors(const PickleValue& state, const std::string& prefix, TreeMaker& maker) {
  Tree root = Tree::object();
  for (std::size_t index = 0; index + 1 < state.items.size(); index += 2) {
    const std::string_view path = state.items[index]->text;
    maker.spend(path.size());
    if (path.substr(0, prefix.size()) != prefix) continue;
    Tree* node = &root;
    int depth = 0;
    for (const std::string_view name : dptab::detail::split(path.substr(prefix.size()), ".")) {
      if (++depth > max_model_json_depth) break;  // which `copy` refuses
      maker.spend(0);
      node = &(*node)[std::string(name)];
    }
    *node = maker.copy(*state.items[index + 1], depth);
  }
  return root;
}

/// A tensor wins over an option of the same name.
void add_options(Tree& module, Tree options) {
  for (auto& option : options.items()) module.emplace(option.key(), std::move(option.value()));
}

void add_descriptor_options(Tree& module, Tree options) {
  Tree members = take(options, "list");
  for (std::size_t index = 0; index < members.size(); ++index) {
    add_descriptor_options(module["descrpt_list"][std::to_string(index)],
                           std::move(members.at(index)));
  }
  add_options(module, std::move(options));
}

void add_standard_options(Tree& atomic, Tree options) {
  add_descriptor_options(atomic["descriptor"], take(options, "descriptor"));
  Tree fitting = take(options, "fitting_net");
  // PyTorch ignores these: only the model's atom_exclude_types leaves atoms out.
  drop(fitting, {"sel_type", "exclude_types"});
  add_options(atomic["fitting_net"], std::move(fitting));
  add_options(atomic, std::move(options));
}

}  // namespace

Checkpoint read_checkpoint(const Pickle& pickle, const std::string& head) {
  // The optimizer's state lies beside the model's, and is never copied.
  const PickleValue* state = pickle.root().find("model");
  if (state == nullptr) state = &pickle.root();
  const PickleValue* extra = state->find("_extra_state");
  const PickleValue* input = extra == nullptr ? nullptr : extra->find("model_params");
  if (input == nullptr) {
    throw Error("is a PyTorch file, but not a DeePMD-kit checkpoint: it has no model_params");
  }

  TreeMaker maker(pickle);
  Tree options = maker.copy(*input);
  Checkpoint checkpoint;
  if (Tree heads = take(options, "model_dict"); !heads.is_null()) {
    checkpoint.head = choose_head(heads, head);
    options = take(heads, checkpoint.head);
  }
  const std::string name = checkpoint.head.empty() ? "Default" : checkpoint.head;
  Tree& model = checkpoint.model = nest_tensors(*state, "model." + name + ".", maker);
  // Training with torch.compile wraps the model, and stores copies of its weights beside it.
  if (model.contains("original_model")) model = take(model, "original_model");
  checkpoint.exportable = model.contains("_min_nbor_dist");

  // These keys say what kind of model it is, as the class of a frozen one does.
  model["type"] = options.value("type", "standard");
  options.erase("type");
  if (!take(options, "use_srtab").is_null() && model["type"] == "standard") model["type"] = "zbl";
  if (!take(options, "spin").is_null()) model["type"] = "spin_ener";
  const std::string bridging = lower_case(options.value("bridging_method", "none"));
  if (!bridging.empty() && bridging != "none") model["type"] = "bridging_method " + bridging;
  model["modifier"] = take(options, "modifier");
  const bool has_members = model["type"] == "zbl" || model["type"] == "linear_ener";
  if ((model["type"] != "standard" && !has_members) || !model.contains("atomic_model"))
    return checkpoint;
  Tree& atomic = model["atomic_model"];
  if (has_members)
    add_member_options(atomic, options, checkpoint.exportable, maker, add_standard_options);

  // These steer training, or belong to the kinds above.
  drop(options, {"data_stat_nbatch",
                 "data_bias_nsample",
                 "model_branch_alias",
                 "info",
                 "compress",
                 "finetune_head",
                 "hessian_mode",
                 "resuming",
                 "bias_shift",
                 "finetune_multi_task",
                 "model_branch_chosen",
                 "new_fitting",
                 "new_type_map",
                 "smin_alpha",
                 "sw_rmin",
                 "sw_rmax",
                 "srtab_add_bias",
                 "bridging_method",
                 "bridging_r_inner",
                 "bridging_r_outer",
                 "_comment"});
  (has_members ? add_options : add_standard_options)(atomic, std::move(options));
  return checkpoint;
}

}  // namespace dptab::io::detail
