#include "options.hpp"

#include <CLI/CLI.hpp>
#include <tuple>

namespace dptab::benchmark {

std::optional<int> parse_options(int argc, char** argv, bool has_gpu, Settings& settings) {
  CLI::App app("Checks and times dptab beside its peers and a copy, and prints CSV.");
  std::string where = has_gpu ? "gpu" : "cpu";
  std::vector<std::tuple<int, int, int, int>> launches;
  app.add_option("--cases", settings.cases, "Descriptor inputs, laid out as water_kernel_input.h5")
      ->check(CLI::ExistingFile);
  app.add_option("--peer", settings.peer, "DeePMD-kit's libdeepmd.so")->check(CLI::ExistingFile);
  CLI::Option* model = app.add_option("--model", settings.model, "A model, for the water rows")
                           ->check(CLI::ExistingFile);
  model->needs(app.add_option("--frames", settings.frames, "A file with a periodic system for it")
                   ->check(CLI::ExistingFile));
  app.add_option("--frame", settings.frame,
                 "The system's group in that file; by default the first");
  app.add_option("--model-peer", settings.model_peer, "The command that runs deepmd_model.py");
  app.add_option("--models", settings.models, "A folder with the models of docs/performance.md")
      ->check(CLI::ExistingDirectory);
  app.add_option("--lammps-peer", settings.lammps_peer, "The command that runs deepmd_lammps.py");
  app.add_option("--copies", settings.copies,
                 "Copies of the system along each axis, in place of 1, 4 and 8")
      ->check(CLI::PositiveNumber);
  app.add_option("--chunk", settings.chunk_atoms,
                 "The most atoms that the evaluator takes at once");
  app.add_flag("--plain-launches", settings.plain_launches,
               "Do not replay the evaluator's steps as graphs");
  app.add_flag("--no-dependent-launch", settings.no_dependent_launch,
               "Start no kernel before the previous one has ended");
  app.add_option("--where", where, "The GPU, or one CPU thread")
      ->check(has_gpu ? CLI::IsMember({"gpu", "cpu"}) : CLI::IsMember({"cpu"}))
      ->capture_default_str();
  app.add_option("--filter", settings.filter, "Only rows whose name matches this expression");
  app.add_flag("--small", settings.small, "Small and odd shapes in place of the large ones");
  app.add_option("--repeats", settings.repeats, "Timings per row, of which the median counts")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("--calls", settings.calls, "Calls in a row within each timing, as in a loop")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("--launch", launches,
                 "Also time these launches, each SHAPE:TEAM:LANES:ITEMS; 0 is the default, and "
                 "shapes are 1 waves, 2 tiled, 3 contracted, 4 channels")
      ->delimiter(':');
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  settings.on_gpu = where == "gpu";
  for (const auto& [shape, team_size, lanes, items] : launches) {
    settings.launches.push_back({static_cast<Shape>(shape), team_size, lanes, items});
  }
  return std::nullopt;
}

}  // namespace dptab::benchmark
