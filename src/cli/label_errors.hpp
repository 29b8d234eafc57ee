#pragma once

#include <dptab/io/frames.hpp>
#include <dptab/potential/calculator.hpp>

namespace dptab::cli {

/// The differences between results and the frames' labels, as DeePMD-kit's `dp test` sums them:
/// over all frames alike, and for forces and virials over all components alike.
class LabelErrors {
 public:
  void add(const io::Frame& frame, const potential::Results& results);
  /// Prints nothing if no frame had a label.
  void print() const;

 private:
  struct Sum {
    void add(double difference);

    double squares = 0;
    double values = 0;
    std::size_t frames = 0;
  };

  Sum energy_, energy_per_atom_, force_, virial_, virial_per_atom_;
};

}  // namespace dptab::cli
