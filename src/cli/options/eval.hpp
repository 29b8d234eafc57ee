#pragma once

#include "cli/eval_settings.hpp"
#include "cli/options/shared.hpp"

namespace dptab::cli {

/// The options of every subcommand that takes frames through a model.
struct ModelOptions {
  ModelSettings chosen;
  ReadingOptions reading;
  TableOptions tables;
  std::vector<std::string> cell;
  bool cluster = false;

  void add_to(CLI::App& command) {
    reading.add_to(command);
    command
        .add_option("--cell", cell,
                    "The cell of every frame, in Å: 3 edges, 3 edges and 3 angles, or 3 vectors")
        ->type_name("X");
    command.add_flag("--cluster", cluster, "Take every frame as not periodic")->excludes("--cell");
    add_space_option(command, chosen.space);
    tables.add_to(command);
    command
        .add_flag("--exact", tables.chosen.exact, "Evaluate the networks plainly, without tables")
        ->excludes("--tolerance");
    command.add_option("--fparam", chosen.fparam, "The frame parameters, in place of the frames'")
        ->delimiter(',');
    command.add_option("--aparam", chosen.aparam, "The atom parameters, the same for every atom")
        ->delimiter(',');
  }

  /// The numbers may come as one word, as they stand in a file.
  potential::Cell given_cell() const {
    const std::string text = detail::joined(cell, " ");
    std::vector<double> numbers;
    for (const std::string_view word : detail::split(text, " ,")) {
      if (!CLI::detail::lexical_cast(std::string(word), numbers.emplace_back()))
        numbers.back() = NAN;
    }
    if (const std::optional<potential::Cell> found = io::cell_from_numbers(numbers)) return *found;
    throw Error(
        "--cell takes 3 edges, 3 edges and 3 angles in degrees, or the 9 numbers of 3 "
        "vectors, that enclose a volume; got " +
        text);
  }

  ModelSettings settings(const CLI::App& command) const {
    ModelSettings result = chosen;
    result.space = choose_space(chosen.space, model_spaces());
    result.reading = reading.options();
    result.options = tables.options();
    if (cluster) result.cell.emplace();
    if (command.count("--cell") > 0) result.cell = given_cell();
    return result;
  }
};

struct EvalOptions {
  EvalSettings chosen;
  ModelOptions model;
  std::string format;
  std::vector<int> copies;

  void add_to(CLI::App& command) {
    command.add_option("MODEL", chosen.model, "The DeePMD-kit model")
        ->required()
        ->type_name("FILE");
    command.add_option("FRAMES", chosen.frames, "XYZ, a deepmd/npy or deepmd/raw folder, or HDF5")
        ->required()
        ->type_name("PATH");
    command.add_option("-o,--output", chosen.output, "The .h5 or .xyz file for the results")
        ->type_name("FILE");
    command.add_option("--format", format, "Write the output as dpdata's systems instead")
        ->check(CLI::IsMember({"deepmd/npy", "deepmd/hdf5"}))
        ->needs("--output");
    model.add_to(command);
    command.add_option("--replicate", copies, "Repeat the cell: N, or NA NB NC times")
        ->delimiter(',')
        ->type_name("N");
    command.add_flag("--atom-virial", chosen.atom_virial, "Also write each atom's virial");
  }

  EvalSettings settings(const CLI::App& command) const {
    if (command.count("--output") > 0 && chosen.output.empty()) {
      throw Error("--output needs a file name");
    }
    if (chosen.atom_virial && chosen.output.empty()) throw Error("--atom-virial needs --output");
    EvalSettings result = chosen;
    static_cast<ModelSettings&>(result) = model.settings(command);
    result.atom_virial = chosen.atom_virial;
    if (format == "deepmd/npy") result.format = io::FrameFormat::deepmd_npy;
    if (format == "deepmd/hdf5") result.format = io::FrameFormat::deepmd_hdf5;
    if (command.count("--replicate") == 0) return result;
    if ((copies.size() != 1 && copies.size() != 3) ||
        *std::min_element(copies.begin(), copies.end()) < 1) {
      throw Error("--replicate takes one or three whole numbers above 0");
    }
    for (std::size_t axis = 0; axis < 3; ++axis) result.copies[axis] = copies[axis % copies.size()];
    return result;
  }
};

}  // namespace dptab::cli
