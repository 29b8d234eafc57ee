#pragma once

// The small graphs in data/, ready to be changed.

#include <dptab/core/error.hpp>
#include <dptab/io/model.hpp>

#include "io/models/pb/graph_editor.hpp"
#include "io/models/pb/graph_model.hpp"

namespace dptab::test {

using io::detail::read_graph;

inline std::string bytes_of(const std::string& name) {
  return io::read_model_bytes(DPTAB_GRAPHS "/" + name + ".pb");
}

inline GraphEditor load(const std::string& name) {
  GraphEditor graph(bytes_of(name));
  graph.drop_derivatives();
  return graph;
}

/// The message that the reader refuses a graph with, or nothing.
inline std::string refusal(const std::string& bytes) {
  try {
    read_graph(bytes);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace dptab::test
