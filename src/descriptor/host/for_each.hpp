#pragma once

#include "core/host_loop.hpp"
#include "descriptor/arrays.hpp"

namespace dptab::detail {

template <class Space, class Body>
void for_each_index(const Space& space, const char* label, Index count, Index work_per_item,
                    const Body& body) {
  for_each_block(space, label, count, work_per_item, [=](Index begin, Index end) {
    for (Index index = begin; index < end; ++index) body(index);
  });
}

template <class Space, class Real, class Body>
void for_each_atom(const Space& space, const char* label, const Lookups<Real>& in,
                   const Body& body) {
  for_each_index(space, label, in.atoms, Index{in.per_atom} * in.table.width, body);
}

template <class Space, class Real, class Body>
void for_each_input(const Space& space, const char* label, const Lookups<Real>& in,
                    const Body& body) {
  for_each_index(space, label, in.count(), in.table.width, body);
}

}  // namespace dptab::detail
