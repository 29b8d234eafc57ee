#include "core/instantiate.hpp"
#include "potential/host_evaluator_on.hpp"
#include "util/text.hpp"

namespace dptab::potential {
namespace {

struct Choice {
  std::string name;
  std::unique_ptr<detail::HostEvaluator> (*make)(const Potential&);
};

template <class Space>
Choice choice_of() {
  return {detail::lower_case(Space::name()),
          [](const Potential& potential) -> std::unique_ptr<detail::HostEvaluator> {
            return std::make_unique<detail::HostEvaluatorOn<Space>>(Space(), potential);
          }};
}

std::unique_ptr<detail::HostEvaluator> on_borrowed_threads(const Potential& potential) {
  using Space = detail::PlainHostSpace;
  return std::make_unique<detail::HostEvaluatorOn<Space>>(Space(), potential,
                                                          detail::openmp_threads());
}

std::vector<Choice> choices() {
#define DPTAB_CHOICE(Space) choice_of<Space>(),
  std::vector<Choice> all{DPTAB_ON_GPU(DPTAB_CHOICE) DPTAB_ON_THREADS(DPTAB_CHOICE)
                              DPTAB_ON_SERIAL(DPTAB_CHOICE)};
  if (!detail::kokkos_has_threads && detail::has_openmp_threads())
    all.insert(all.end() - 1, {"openmp", on_borrowed_threads});
  return all;
}

}  // namespace

std::vector<std::string> Calculator::spaces() {
  std::vector<std::string> names;
  for (const Choice& choice : choices()) names.push_back(choice.name);
  return names;
}

Calculator::Calculator(const Potential& potential, const std::string& space) {
  const char* name = "dptab::potential::Calculator";
  if (!Kokkos::is_initialized()) dptab::detail::fail(name, "Kokkos is not initialised");
  for (const Choice& choice : choices()) {
    if (space.empty() || space == choice.name) {
      evaluator_ = choice.make(potential);
      evaluator_->fparams = potential.model().fparams();
      evaluator_->aparams = potential.model().aparams();
      return;
    }
  }
  dptab::detail::fail(name, "this build has no space \"", space, "\"; it has ",
                      dptab::detail::joined(spaces()));
}

Calculator::~Calculator() = default;
Calculator::Calculator(Calculator&&) noexcept = default;
Calculator& Calculator::operator=(Calculator&&) noexcept = default;

const Results& Calculator::evaluate(Span<std::int32_t> types, const Cell& cell,
                                    const Request& request) {
  return evaluator_->evaluate(types, cell, request);
}

void Calculator::set_neighbours(Span<std::int32_t> types, Span<std::int64_t> offsets,
                                Span<std::int32_t> indices) {
  evaluator_->set_neighbours(types, offsets, indices);
}

const Results& Calculator::evaluate(const Request& request) {
  return evaluator_->evaluate(request);
}

const BatchResults& Calculator::evaluate_batch(const Batch& batch) {
  BatchResults& all = evaluator_->batch_results[0] = {};
  const std::size_t fparams = evaluator_->fparams;
  const std::size_t aparams = evaluator_->aparams;
  for (std::int64_t f = 0; f < batch.frames(); ++f) {
    const std::size_t first = batch.first_atom.data[f];
    const std::size_t atoms = batch.first_atom.data[f + 1] - first;
    const Cell cell =
        batch.cells.size == 0 ? Cell{} : batch.cells.data[batch.cells.size > 1 ? f : 0];
    const Request request{{batch.positions.data + 3 * first, 3 * atoms},
                          batch.fparam.size > fparams
                              ? Span<double>{batch.fparam.data + f * fparams, fparams}
                              : batch.fparam,
                          {batch.aparam.data + first * aparams, atoms * aparams},
                          batch.atom_virial};
    Results one{NAN,
                {},
                std::vector<double>(3 * atoms, NAN),
                std::vector<double>(atoms, NAN),
                std::vector<double>(batch.atom_virial ? 9 * atoms : 0, NAN),
                {}};
    one.virial.fill(NAN);
    try {
      one = evaluate({batch.types.data + first, atoms}, cell, request);
    } catch (const AtomError& e) {
      all.errors.push_back({f, e.what(), e.cause, e.atom, e.other});
    } catch (const Error& e) {
      all.errors.push_back({f, e.what()});
    }
    const auto append = [](auto& to, const auto& from) {
      to.insert(to.end(), from.begin(), from.end());
    };
    all.energy.push_back(one.energy);
    all.status.push_back(one.status);
    append(all.virial, one.virial);
    append(all.forces, one.forces);
    append(all.atom_energy, one.atom_energy);
    append(all.atom_virial, one.atom_virial);
  }
  return all;
}

const BatchDescriptors& Calculator::describe(const Batch& /*batch*/) {
  dptab::detail::fail("dptab::potential::Calculator", "descriptors are not available yet");
}

Committee::Committee(const std::vector<Potential>& members, const std::string& space,
                     const MemberTypes& types)
    : evaluator_(choices().back().make(members.at(0))) {
  evaluator_->member_types = types;
  for (const Potential& member : members) {
    evaluator_->members.emplace_back(member, space);
    if (!types.empty()) continue;
    const Model& first = members[0].model();
    const std::vector<std::string>& names = member.model().type_map;
    std::vector<std::int32_t>& own = evaluator_->member_types.emplace_back();
    for (int t = 0; t < first.types(); ++t) {
      const auto found = std::find(names.begin(), names.end(), first.type_map[t]) - names.begin();
      const auto type = first.has_type_names && member.model().has_type_names ? found : t;
      own.push_back(type < member.model().types() ? static_cast<int>(type) : unknown_type);
    }
  }
}

Committee::~Committee() = default;
Committee::Committee(Committee&&) noexcept = default;
Committee& Committee::operator=(Committee&&) noexcept = default;

static std::vector<std::int32_t> mapped(Span<std::int32_t> types,
                                        const std::vector<std::int32_t>& own) {
  std::vector<std::int32_t> result(types.data, types.data + types.size);
  for (std::int32_t& type : result)
    type = type < 0 ? type : type < static_cast<int>(own.size()) ? own[type] : unknown_type;
  return result;
}

const std::vector<BatchResults>& Committee::evaluate_batch(const Batch& batch) {
  evaluator_->batch_results.clear();
  for (std::size_t m = 0; m < evaluator_->members.size(); ++m) {
    const std::vector<std::int32_t> types = mapped(batch.types, evaluator_->member_types[m]);
    Batch own = batch;
    own.types = types;
    evaluator_->batch_results.push_back(evaluator_->members[m].evaluate_batch(own));
  }
  return evaluator_->batch_results;
}

void Committee::set_neighbours(Span<std::int32_t> types, Span<std::int64_t> offsets,
                               Span<std::int32_t> indices) {
  for (std::size_t m = 0; m < evaluator_->members.size(); ++m)
    evaluator_->members[m].set_neighbours(mapped(types, evaluator_->member_types[m]), offsets,
                                          indices);
}

const Results& Committee::evaluate(int member, const Request& request) {
  return evaluator_->members.at(member).evaluate(request);
}

}  // namespace dptab::potential
