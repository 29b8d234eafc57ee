#include "core/instantiate.hpp"
#include "potential/host_evaluator_on.hpp"
#include "util/text.hpp"

namespace dptab::potential {
namespace {

using Members = std::vector<Potential>;

struct Choice {
  std::string name;
  std::unique_ptr<detail::HostEvaluator> (*make)(const Members&);
};

template <class Space>
Choice choice_of() {
  return {detail::lower_case(Space::name()),
          [](const Members& members) -> std::unique_ptr<detail::HostEvaluator> {
            return std::make_unique<detail::HostEvaluatorOn<Space>>(Space(), members);
          }};
}

std::unique_ptr<detail::HostEvaluator> on_borrowed_threads(const Members& members) {
  using Space = detail::PlainHostSpace;
  return std::make_unique<detail::HostEvaluatorOn<Space>>(Space(), members,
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

std::unique_ptr<detail::HostEvaluator> make_on(const std::string& space, const Members& members) {
  const char* name = detail::calculator_name;
  if (!Kokkos::is_initialized()) detail::fail(name, "Kokkos is not initialised");
  for (const Choice& choice : choices()) {
    if (space.empty() || space == choice.name) return choice.make(members);
  }
  detail::fail(name, "this build has no space \"", space, "\"; it has ",
               detail::joined(Calculator::spaces()));
}

}  // namespace

std::vector<std::string> Calculator::spaces() {
  std::vector<std::string> names;
  for (const Choice& choice : choices()) names.push_back(choice.name);
  return names;
}

Calculator::Calculator(const Potential& potential, const std::string& space)
    : evaluator_(make_on(space, {potential})) {}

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
  return evaluator_->evaluate_batch(batch)[0];
}

const BatchDescriptors& Calculator::describe(const Batch& batch) {
  return evaluator_->describe(batch);
}

Committee::Committee(const std::vector<Potential>& members, const std::string& space,
                     const MemberTypes& types)
    : evaluator_(make_on(space, members)) {
  map_types(types);
}

Committee::~Committee() = default;
Committee::Committee(Committee&&) noexcept = default;
Committee& Committee::operator=(Committee&&) noexcept = default;

void Committee::map_types(const MemberTypes& types) { evaluator_->map_types(types); }

const std::vector<BatchResults>& Committee::evaluate_batch(const Batch& batch) {
  return evaluator_->evaluate_batch(batch);
}

void Committee::set_neighbours(Span<std::int32_t> types, Span<std::int64_t> offsets,
                               Span<std::int32_t> indices) {
  evaluator_->set_neighbours(types, offsets, indices);
}

void Committee::find_neighbours(Span<std::int32_t> types, const Cell& cell,
                                Span<double> positions) {
  evaluator_->find_neighbours(types, cell, positions);
}

const Results& Committee::evaluate(int member, const Request& request) {
  return evaluator_->evaluate(member, request);
}

}  // namespace dptab::potential
