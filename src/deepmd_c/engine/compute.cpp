#include <algorithm>
#include <type_traits>
#include <utility>

#include "c_api/calls.hpp"
#include "deepmd_c/engine/models.hpp"

namespace dptab::deepmd_c {
namespace {

using detail::concat;
using detail::fail;

constexpr const char* call_name = "computing";

/// Negative types are virtual atoms. Under a list, so are types that the model lacks: LAMMPS passes
/// those on for atoms that another pair style serves.
std::vector<std::int32_t> types_of(dptab_deepmd& opened, const dptab_deepmd_call& call,
                                   std::size_t frame) {
  const int* first = call.types + (call.types_for_each_frame ? frame * call.atoms : 0);
  std::vector<std::int32_t> types(first, first + call.atoms);
  const int known = opened.models.front().model().types();
  for (std::int32_t& type : types) {
    if (type >= known && !call.is_listed) {
      fail(call_name, "an atom has type ", type, ", but the model's are 0 to ", known - 1);
    }
    if (type >= known && !std::exchange(opened.told_of_unknown_types, true)) {
      tell_user(concat(opened.paths.front(), ": the model has ", known,
                       " types and does not see atoms of any later type"));
    }
    if (type < 0 || type >= known) type = potential::no_type;
  }
  return types;
}

void update_list(dptab_deepmd& opened, const dptab_deepmd_call& call,
                 const std::vector<std::int32_t>& types) {
  const bool had_list = std::exchange(opened.models_have_list, false);
  if (opened.neighbours.update(call, types) || !had_list) {
    opened.committee->set_neighbours(types, opened.neighbours.offsets(),
                                     opened.neighbours.indices());
  }
  opened.models_have_list = true;
}

/// Part `part` of an array that has `size` values in each, as doubles. Empty for a null array.
template <class Real>
class Input {
 public:
  Input(const void* array, std::size_t part, std::size_t size) {
    if (array == nullptr) return;
    const Real* first = static_cast<const Real*>(array) + part * size;
    if constexpr (std::is_same_v<Real, double>) {
      values_ = {first, size};
    } else {
      widened_.assign(first, first + size);
      values_ = widened_;
    }
  }

  potential::Span<double> values() const { return values_; }

 private:
  std::vector<double> widened_;
  potential::Span<double> values_;
};

template <class Real>
potential::Cell cell_of(const dptab_deepmd_call& call, std::size_t frame) {
  potential::Cell cell;
  const Input<Real> vectors(call.cells, frame, 9);
  std::copy_n(vectors.values().data, vectors.values().size, cell.vectors.begin());
  cell.periodic.fill(call.cells != nullptr);
  return cell;
}

void warn(dptab_deepmd& opened, std::size_t model, const potential::Status& status) {
  for (const std::string& warning : opened.models[model].new_warnings(status, false))
    tell_user(concat(opened.paths[model], ": ", warning));
}

/// Fills part `part` of `array` with `values` and then zeros.
template <class Real, class Values>
void store(const Values& values, void* array, std::size_t part, std::size_t size) {
  if (array == nullptr) return;
  Real* first = static_cast<Real*>(array) + part * size;
  const auto narrow = [](double value) { return static_cast<Real>(value); };
  std::fill(std::transform(values.begin(), values.end(), first, narrow), first + size, Real{0});
}

template <class Real>
void store_tensors(const dptab_deepmd& opened, const dptab_deepmd_call& call,
                   const std::vector<std::int32_t>& types, const potential::Results& results) {
  const std::vector<int>& selected = opened.selected_types;
  const auto size = static_cast<std::ptrdiff_t>(results.tensor.size());
  std::vector<double> values;
  for (int atom = 0; atom < call.atoms - call.ghosts; ++atom) {
    const auto first = results.atom_tensor.begin() + atom * size;
    if (std::binary_search(selected.begin(), selected.end(), types[atom]))
      values.insert(values.end(), first, first + size);
  }
  *call.atom_tensor_size =
      static_cast<int>(c_api::count(call_name, "the size of the atomic tensor",
                                    static_cast<std::int64_t>(values.size()), INT32_MAX));
  store<Real>(results.tensor, call.tensor, 0, size);
  store<Real>(values, call.atom_tensor, 0, values.size());
}

template <class Real>
void compute_frame(dptab_deepmd& opened, const dptab_deepmd_call& call, std::size_t frame) {
  const potential::Model& first = opened.models.front().model();
  const std::size_t atoms = call.atoms;
  const std::vector<std::int32_t> types = types_of(opened, call, frame);
  const Input<Real> positions(call.positions, frame, 3 * atoms);
  const Input<Real> fparam(call.fparam, frame, first.fparams());
  const Input<Real> aparam(call.aparam, frame, (atoms - call.ghosts) * first.aparams());
  const potential::Request request{positions.values(), fparam.values(), aparam.values(),
                                   call.atom_virial != nullptr};
  if (call.is_listed) {
    update_list(opened, call, types);
  } else {
    opened.models_have_list = false;
    opened.committee->find_neighbours(types, cell_of<Real>(call, frame), request.positions);
  }

  for (std::size_t index = 0; index < opened.models.size(); ++index) {
    const potential::Results& results =
        opened.committee->evaluate(static_cast<int>(index), request);
    const std::size_t part = frame * opened.models.size() + index;
    if (call.atom_tensor_size != nullptr) store_tensors<Real>(opened, call, types, results);
    if (call.energy != nullptr) call.energy[part] = results.energy;
    store<Real>(results.forces, call.forces, part, 3 * atoms);
    store<Real>(results.virial, call.virial, part, 9);
    store<Real>(results.atom_energy, call.atom_energy, part, atoms);
    store<Real>(results.atom_virial, call.atom_virial, part, 9 * atoms);
    warn(opened, index, results.status);
  }
}

/// Several frames of one model, without a list.
template <class Real>
void compute_batch(dptab_deepmd& opened, const dptab_deepmd_call& call) {
  const potential::Model& model = opened.models.front().model();
  const std::size_t frames = call.frames;
  const std::size_t atoms = frames * call.atoms;
  std::vector<std::int64_t> first_atom{0};
  std::vector<std::int32_t> types;
  std::vector<potential::Cell> cells;
  for (std::size_t frame = 0; frame < frames; ++frame) {
    const std::vector<std::int32_t> own = types_of(opened, call, frame);
    types.insert(types.end(), own.begin(), own.end());
    first_atom.push_back(first_atom.back() + call.atoms);
    cells.push_back(cell_of<Real>(call, frame));
  }
  const Input<Real> positions(call.positions, 0, 3 * atoms);
  const Input<Real> fparam(call.fparam, 0, frames * model.fparams());
  const Input<Real> aparam(call.aparam, 0, atoms * model.aparams());
  opened.models_have_list = false;
  const potential::BatchResults& results = opened.committee->evaluate_batch(
      {first_atom, types, positions.values(), cells, fparam.values(), aparam.values(),
       call.atom_virial != nullptr})[0];
  if (!results.errors.empty())
    fail(call_name, "frame ", results.errors[0].frame, ": ", results.errors[0].message);
  store<double>(results.energy, call.energy, 0, frames);
  store<Real>(results.forces, call.forces, 0, 3 * atoms);
  store<Real>(results.virial, call.virial, 0, 9 * frames);
  store<Real>(results.atom_energy, call.atom_energy, 0, atoms);
  store<Real>(results.atom_virial, call.atom_virial, 0, 9 * atoms);
  for (const potential::Status& status : results.status) warn(opened, 0, status);
}

void compute(dptab_deepmd& opened, const dptab_deepmd_call& call) {
  c_api::require_kokkos(call_name);
  if (call.atom_tensor_size == nullptr)
    potential::require_energy(opened.paths.front(), opened.models.front().model());
  if (c_api::count(call_name, "natoms", call.atoms) > 0) {
    c_api::required(call_name, "atype", call.types);
    c_api::required(call_name, "coord", static_cast<const char*>(call.positions));
  }
  c_api::count(call_name, "nghost", call.ghosts, call.atoms);
  // The interface gives the outputs of several models room for one frame.
  const std::size_t frames =
      c_api::count(call_name, "nframes", call.frames, opened.models.size() > 1 ? 1 : INT32_MAX);
  if (frames > 1 && !call.is_listed)
    return (call.is_float ? compute_batch<float> : compute_batch<double>)(opened, call);
  for (std::size_t frame = 0; frame < frames; ++frame) {
    (call.is_float ? compute_frame<float> : compute_frame<double>)(opened, call, frame);
  }
}

}  // namespace
}  // namespace dptab::deepmd_c

int dptab_deepmd_compute(dptab_deepmd* models, const dptab_deepmd_call* call) {
  return dptab::c_api::guarded([&] {
    dptab::deepmd_c::compute(*models, *call);
    return std::string();
  });
}
