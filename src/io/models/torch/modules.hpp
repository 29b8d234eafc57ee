#pragma once

// A PyTorch model as a tree of modules: JSON objects that hold options, tensors and submodules. A
// frozen model is stored as such a tree, and a checkpoint is made into one. `describe_modules`
// turns either into the description that dp/ reads. Errors do not name the file.

#include <functional>
#include <nlohmann/json.hpp>

#include "io/models/torch/pickle.hpp"
#include "io/models/torch/tensors.hpp"

namespace dptab::io::detail {

using Tree = nlohmann::json;

/// Copies parts of a pickle into trees. An object becomes its attributes and "@class", and a tensor
/// what `Tensors` takes. Refuses cycles, and sharing that makes the copies far outgrow the pickle.
class TreeMaker {
 public:
  explicit TreeMaker(const Pickle& pickle);

  Tree copy(const PickleValue& value, int depth = 0);
  /// Counts one more value, with `text_bytes` of text.
  void spend(std::size_t text_bytes);

 private:
  Tree copy_members(const PickleValue& dictionary, int depth);
  Tree copy_call(const PickleValue& call, int depth);

  std::size_t bytes_left_;
};

/// Removes a member, and returns it or null.
Tree take(Tree& object, const std::string& key);
void drop(Tree& object, std::initializer_list<const char*> keys);
/// A list of modules has the attributes 0, 1 and so on.
Tree as_list(Tree modules);

struct Checkpoint {
  Tree model;               ///< with the training input's options among the attributes
  std::string head{};       ///< empty unless there are several tasks
  bool exportable = false;  ///< whether it is of DeePMD-kit's back end pt-expt
};

Checkpoint read_checkpoint(const Pickle& pickle, const std::string& head);

/// Moves what the `options` of a linear or ZBL checkpoint say of its members into their modules.
void add_member_options(Tree& atomic, Tree& options, bool exportable, TreeMaker& maker,
                        const std::function<void(Tree&, Tree)>& add_standard_options);
/// Describes the members of a linear or ZBL model.
void describe_members(Tree& model, const std::function<Tree(Tree)>& describe_atomic_model);

/// Attributes that are not known here are passed on, for the description's reader to refuse.
/// `compressed` is set if the model holds tables beside its networks.
Tree describe_modules(Tree model, Tensors& tensors, bool& compressed);

}  // namespace dptab::io::detail
