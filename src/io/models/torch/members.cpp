// The modules of linear and ZBL models, whose members are atomic models of their own.

#include <dptab/core/error.hpp>
#include <dptab/potential/model.hpp>

#include "io/models/torch/modules.hpp"
#include "util/text.hpp"

namespace dptab::io::detail {
namespace {

/// A member's input may name an entry of `shared`, with a level of sharing after a colon.
void resolve_shared(Tree& option, const Tree& shared, TreeMaker& maker) {
  if (option.is_string()) {
    const std::string name = option.get<std::string>();
    option = shared.at(name.substr(0, name.find(':')));
    maker.spend(option.dump(-1, ' ', false, Tree::error_handler_t::ignore).size());
  }
}

}  // namespace

void add_member_options(Tree& atomic, Tree& options, bool exportable, TreeMaker& maker,
                        const std::function<void(Tree&, Tree)>& add_standard_options) {
  const Tree& type_map = options["type_map"];
  if (!options.contains("models")) {
    // The table has the descriptor's list. PyTorch ignores the input's smin_alpha.
    Tree& networks = atomic["models"]["0"];
    add_standard_options(networks, {{"type_map", type_map},
                                    {"descriptor", take(options, "descriptor")},
                                    {"fitting_net", take(options, "fitting_net")}});
    atomic["models"]["1"]["type_map"] = type_map;
    for (const char* name : {"sw_rmin", "sw_rmax"}) atomic[name] = take(options, name);
    if (exportable) atomic["smin_alpha"] = take(options, "smin_alpha");
    return;
  }

  const Tree shared = take(options, "shared_dict");
  Tree members = take(options, "models");
  for (std::size_t index = 0; index < members.size(); ++index) {
    Tree& given = members.at(index);
    Tree& module = atomic["models"][std::to_string(index)];
    // DeePMD-kit builds a member from these options alone.
    Tree own = {{"type_map", given.value("type_map", type_map)}};
    resolve_shared(own["type_map"], shared, maker);
    if (options["type_map"].is_null()) options["type_map"] = own["type_map"];
    if (!given.contains("descriptor")) {
      module["type_map"] = exportable ? type_map : own["type_map"];
      for (const char* name : {"type", "rcut", "sel"}) module[name] = take(given, name);
      continue;
    }
    for (const char* name : {"descriptor", "fitting_net"})
      resolve_shared(own[name] = take(given, name), shared, maker);
    if (own["descriptor"].contains("list")) {
      for (Tree& part : own["descriptor"]["list"]) resolve_shared(part, shared, maker);
    }
    add_standard_options(module, std::move(own));
  }
}

void describe_members(Tree& model, const std::function<Tree(Tree)>& describe_atomic_model) {
  Tree& members = model["models"] = as_list(take(model, "models"));
  if (members.size() > potential::max_members) {
    throw Error(dptab::detail::concat("has ", members.size(), " members; the limit is ",
                                      potential::max_members));
  }
  for (Tree& member : members) {
    const bool is_table = member.contains("tab_data");
    if (!is_table && !member.contains("descriptor")) {
      // The description's reader refuses it by this name.
      member.emplace("type", member.value("@class", "unknown"));
      continue;
    }
    member["type"] = is_table ? "pairtab" : "standard";
    if (is_table) {
      for (const char* name : {"tab_info", "tab_data"})
        member["tab"]["@variables"][name] = take(member, name);
      member["tab"]["rcut"] = take(member, "rcut");
      // The bias is not used.
      drop(member, {"tab_file", "bias_atom_e"});
    }
    Tree sel = is_table ? take(member, "sel") : Tree();
    member = describe_atomic_model(std::move(member));
    if (!is_table) continue;
    member["rcut"] = member["tab"]["rcut"];
    member["sel"] = std::move(sel);
  }
  if (model["mapping_list"].is_object())
    model["mapping_list"] = as_list(take(model, "mapping_list"));
  drop(model, {"mixed_types_list", "rcuts", "nsels", "zbl_weight"});
}

}  // namespace dptab::io::detail
