#pragma once

#include <dptab/potential/evaluator.hpp>
#include <optional>

#include "core/borrowed_threads.hpp"
#include "core/buffer.hpp"
#include "potential/host_batches.hpp"
#include "potential/host_evaluator.hpp"

namespace dptab::potential::detail {

template <class Space>
class HostEvaluatorOn : public HostEvaluator {
  using Memory = typename Space::memory_space;
  static constexpr const char* name = calculator_name;

 public:
  using HostEvaluator::evaluate;

  HostEvaluatorOn(const Space& space, const std::vector<Potential>& members,
                  const BorrowedThreads& threads = {})
      : space_(space),
        threads_(threads),
        members_(members),
        demands_(demands_of(name, members)),
        evaluator_(space, members),
        results_(members.size()),
        batches_(space) {}

  void map_types(const MemberTypes& types) override {
    evaluator_.map_types(types);
    has_list_ = false;
  }

  const Results& evaluate(Span<std::int32_t> types, const Cell& cell,
                          const Request& request) override {
    const ThreadLoan loan(threads_);
    has_list_ = false;
    atoms_ = centres_ = static_cast<Index>(types.size);
    const Inputs<Memory> inputs = upload(0, request);
    evaluator_.prepare(space_, upload(types_, types), inputs.positions, cell);
    return compute(0, inputs, request.atom_virial);
  }

  void set_neighbours(Span<std::int32_t> types, Span<std::int64_t> offsets,
                      Span<std::int32_t> indices) override {
    const ThreadLoan loan(threads_);
    has_list_ = false;
    if (offsets.size == 0) fail(name, "offsets needs an entry for each centre and one more");
    atoms_ = static_cast<Index>(types.size);
    centres_ = static_cast<Index>(offsets.size) - 1;
    NeighbourList<Memory> list;
    list.offsets = upload(offsets_, offsets);
    list.indices = upload(indices_, indices);
    evaluator_.prepare(space_, upload(types_, types), list);
    has_list_ = true;
  }

  void find_neighbours(Span<std::int32_t> types, const Cell& cell,
                       Span<double> positions) override {
    const ThreadLoan loan(threads_);
    has_list_ = false;
    atoms_ = centres_ = static_cast<Index>(types.size);
    evaluator_.prepare(space_, upload(types_, types), upload_positions(positions), cell);
    has_list_ = true;
  }

  const Results& evaluate(int member, const Request& request) override {
    const ThreadLoan loan(threads_);
    check_member(name, member, members_.size());
    if (!has_list_) fail(name, "set_neighbours has not been called, or has failed");
    return compute(member, upload(member, request), request.atom_virial);
  }

  const std::vector<BatchResults>& evaluate_batch(const Batch& batch) override {
    const ThreadLoan loan(threads_);
    has_list_ = false;
    batches_.evaluate(evaluator_, members_, batch, batch_results_);
    return batch_results_;
  }

  const BatchDescriptors& describe(const Batch& batch) override {
    const ThreadLoan loan(threads_);
    if (!descriptors_) descriptors_ = descriptors_of(members_[0]);
    if (!describer_) describer_.emplace(space_, *descriptors_);
    batches_.describe(*describer_, *descriptors_, batch, described_);
    return described_;
  }

 private:
  template <class T>
  ArrayRef<const T, 1, Memory> upload(Buffer<T, Space>& buffer, Span<T> values) {
    const auto count = static_cast<Index>(values.size);
    if (count > 0 && values.data == nullptr) fail(name, "an array of ", count, " values is null");
    return {buffer.upload(space_, values.data, count), {count}};
  }

  ArrayRef<const double, 2, Memory> upload_positions(Span<double> positions) {
    if (static_cast<Index>(positions.size) != 3 * atoms_) {
      fail(name, "positions must hold 3 values for each of ", atoms_, " atoms, got ",
           positions.size);
    }
    return {upload(positions_, positions).data(), {atoms_, 3}};
  }

  Inputs<Memory> upload(int member, const Request& request) {
    const Model& model = members_[member].model();
    const Index aparams = demands_.aparams;
    Inputs<Memory> inputs{upload_positions(request.positions)};
    if (static_cast<Index>(request.aparam.size) != aparams * centres_) {
      fail(name, "aparam must hold ", aparams, " values for each of ", centres_, " atoms, got ",
           request.aparam.size);
    }
    // Parameters that only other members take are not this one's concern.
    if (model.fparams() == demands_.fparams) inputs.fparam = upload(fparam_, request.fparam);
    if (model.aparams() == aparams)
      inputs.aparam = {upload(aparam_, request.aparam).data(), {centres_, aparams}};
    return inputs;
  }

  const Results& compute_tensor(int member, const Inputs<Memory>& inputs, bool atom_virial) {
    const Index size = members_[member].model().tensor_size();
    Results& results = results_[member];
    results.virial.fill(results.energy = NAN);
    results.tensor.resize(size);
    resize_results(results.atom_tensor, centres_ * size);
    Outputs<Memory> out;
    out.tensor = {outputs_.reserve((1 + centres_) * size), {size}};
    out.atom_tensor = {outputs_.data() + size, {centres_, size}};
    if (atom_virial) refuse_derivatives(name, members_[member].model());
    evaluator_.compute(space_, inputs, out, member);
    results.status = evaluator_.check(space_);
    download(space_, out.tensor.data(), size, results.tensor.data());
    if (centres_ > 0)
      download(space_, out.atom_tensor.data(), centres_ * size, results.atom_tensor.data());
    return results;
  }

  const Results& compute(int member, const Inputs<Memory>& inputs, bool atom_virial) {
    if (members_[member].model().tensor_size() > 0)
      return compute_tensor(member, inputs, atom_virial);
    Results& results = results_[member];
    resize_results(results.forces, 3 * atoms_);
    resize_results(results.atom_energy, centres_);
    resize_results(results.atom_virial, atom_virial ? 9 * atoms_ : 0);
    double* totals = outputs_.reserve(10 + centres_ + (atom_virial ? 12 : 3) * atoms_);
    Outputs<Memory> out;
    out.energy = {totals, {}};
    out.virial = {totals + 1, {3, 3}};
    out.atom_energy = {totals + 10, {centres_}};
    out.forces = {totals + 10 + centres_, {atoms_, 3}};
    if (atom_virial) out.atom_virial = {out.forces.data() + 3 * atoms_, {atoms_, 9}};
    evaluator_.compute(space_, inputs, out, member);
    results.status = evaluator_.check(space_);

    std::array<double, 10> sums{};
    download(space_, totals, 10, sums.data());
    results.energy = sums[0];
    std::copy(sums.begin() + 1, sums.end(), results.virial.begin());
    const auto take = [&](const double* from, std::vector<double>& to) {
      if (!to.empty()) download(space_, from, static_cast<Index>(to.size()), to.data());
    };
    take(out.atom_energy.data(), results.atom_energy);
    take(out.forces.data(), results.forces);
    take(out.atom_virial.data(), results.atom_virial);
    return results;
  }

  Space space_;
  BorrowedThreads threads_;
  std::vector<Potential> members_;
  Demands demands_;
  Evaluator<Space> evaluator_;
  Index atoms_ = 0;
  Index centres_ = 0;
  bool has_list_ = false;
  Buffer<std::int32_t, Space> types_{"dptab::calculator::types"};
  Buffer<std::int64_t, Space> offsets_{"dptab::calculator::offsets"};
  Buffer<std::int32_t, Space> indices_{"dptab::calculator::indices"};
  Buffer<double, Space> positions_{"dptab::calculator::positions"};
  Buffer<double, Space> fparam_{"dptab::calculator::fparam"};
  Buffer<double, Space> aparam_{"dptab::calculator::aparam"};
  Buffer<double, Space> outputs_{"dptab::calculator::outputs"};
  std::vector<Results> results_;

  HostBatches<Space> batches_;
  std::vector<BatchResults> batch_results_;
  std::optional<Potential> descriptors_;
  std::optional<Evaluator<Space>> describer_;
  BatchDescriptors described_;
};

}  // namespace dptab::potential::detail
