#pragma once

// The arguments of dptab.h as the evaluator takes them. `call` names the function in an error.

#include <algorithm>
#include <optional>

#include "c_api/calls.hpp"
#include "c_api/open_model.hpp"

struct dptab_model : dptab::c_api::OpenModel {
  struct Sizes {
    std::size_t atoms;
    std::size_t centres;
  };

  using OpenModel::OpenModel;

  std::optional<Sizes> list;  ///< of dptab_set_neighbours, while it serves
};

namespace dptab::c_api {

inline dptab_model& usable(const char* call, dptab_model* model) {
  required(call, "model", model);
  require_kokkos(call);
  return *model;
}

template <class T>
potential::Span<T> span(const char* call, const char* name, const T* data, std::size_t size) {
  if (size > 0) required(call, name, data);
  return {data, size};
}

inline potential::Cell make_cell(const char* call, const double* vectors, const int* periodic) {
  potential::Cell cell;
  for (int axis = 0; axis < 3; ++axis) {
    cell.periodic[axis] = periodic != nullptr ? periodic[axis] != 0 : vectors != nullptr;
    if (cell.periodic[axis]) required(call, "the cell of a periodic system", vectors);
  }
  if (vectors != nullptr) std::copy_n(vectors, 9, cell.vectors.begin());
  return cell;
}

}  // namespace dptab::c_api
