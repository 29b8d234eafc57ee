#include <algorithm>
#include <dptab/io/frame_writer.hpp>
#include <dptab/io/writer.hpp>
#include <dptab/version.hpp>
#include <filesystem>

#include "io/cases/case_format.hpp"
#include "io/frames/frame_sink.hpp"
#include "io/frames/frame_source.hpp"
#include "io/text.hpp"

namespace dptab::io {

namespace {

using potential::Results;

class Hdf5Sink : public detail::FrameSink {
 public:
  Hdf5Sink(const std::string& path, const std::vector<std::string>& type_map) : writer_(path) {
    writer_.set_integer("/", detail::format_attribute, detail::frames_version);
    writer_.set_text("/", "dptab_version", version);
    writer_.set_text("/", "type_map", detail::joined(type_map, " "));
  }

  void write(const std::string& name, std::size_t /*index*/, const Frame& frame,
             const Results& results) override {
    const std::string folder = name == "/" ? name : name + "/";
    const auto put = [&](const char* dataset, const Extents& shape, const auto& values) {
      using Value = typename std::decay_t<decltype(values)>::value_type;
      writer_.write(folder + dataset, type_of<Value>, shape, values.data(), values.size());
    };
    const auto atoms = static_cast<std::int64_t>(frame.atoms());
    const auto count = [](const auto& values) { return static_cast<std::int64_t>(values.size()); };
    const std::array<bool, 3>& periodic = frame.cell.periodic;
    const auto axes = std::count(periodic.begin(), periodic.end(), true);
    writer_.set_integer(name, "periodic", axes > 0 ? 1 : 0);
    if (axes % 3 != 0) put("pbc", {3}, std::vector<std::int32_t>(periodic.begin(), periodic.end()));
    put("type", {atoms}, frame.types);
    put("coord", {atoms, 3}, frame.positions);
    put("box", {3, 3}, frame.cell.vectors);
    if (!frame.fparam.empty()) put("fparam", {count(frame.fparam)}, frame.fparam);
    if (!frame.aparam.empty()) put("aparam", {atoms, count(frame.aparam) / atoms}, frame.aparam);
    if (!results.tensor.empty()) {
      Extents shape(results.tensor.size() == 9 ? 2 : 1, 3);
      put("tensor", shape, results.tensor);
      shape.insert(shape.begin(), atoms);
      put("atom_tensor", shape, results.atom_tensor);
      return;
    }
    put("energy", {}, std::array<double, 1>{results.energy});
    put("atom_energy", {atoms}, results.atom_energy);
    put("force", {atoms, 3}, results.forces);
    put("virial", {3, 3}, results.virial);
    if (!results.atom_virial.empty()) put("atom_virial", {atoms, 9}, results.atom_virial);
  }

  void commit(const std::string& instead) override { writer_.commit(instead); }
  const std::string& temporary_path() const override { return writer_.temporary_path(); }

 private:
  Writer writer_;
};

void check_sizes(const Frame& frame, const Results& results, std::size_t types) {
  const std::size_t atoms = frame.atoms();
  const auto require = [&](const char* name, const std::vector<double>& values, std::size_t each) {
    if (values.size() == atoms * each) return;
    dptab::detail::fail("dptab::io::FrameWriter", name, " must hold ", each, " values for each of ",
                        atoms, " atoms, got ", values.size());
  };
  require("positions", frame.positions, 3);
  require("aparam", frame.aparam, frame.aparam.size() / std::max<std::size_t>(atoms, 1));
  if (results.tensor.empty()) {
    require("forces", results.forces, 3);
    require("atom_energy", results.atom_energy, 1);
  } else {
    require("atom_tensor", results.atom_tensor, results.tensor.size());
  }
  if (!results.atom_virial.empty()) require("atom_virial", results.atom_virial, 9);
  for (const std::int32_t type : frame.types) {
    if (type == potential::no_type || static_cast<std::size_t>(type) < types) continue;
    dptab::detail::fail("dptab::io::FrameWriter", "type ", type, " is not in type_map");
  }
}

}  // namespace

FrameWriter::FrameWriter(const std::string& path, const std::vector<std::string>& type_map,
                         FrameFormat format)
    : types_(type_map.size()) {
  for (const std::string& name : type_map) {
    if (name.empty() || name.find_first_of(" \t\r\n,") != std::string::npos) {
      throw Error(path + ": cannot write the type name '" + detail::printable(name) +
                  "', which is not one word");
    }
  }
  const std::string suffix = detail::lower_case(std::filesystem::path(path).extension().string());
  if (format != FrameFormat::by_suffix) {
    sink_ = detail::open_system_sink(path, type_map, format);
  } else if (suffix == ".h5" || suffix == ".hdf5") {
    sink_ = std::make_unique<Hdf5Sink>(path, type_map);
  } else if (suffix == ".xyz" || suffix == ".extxyz") {
    sink_ = detail::open_xyz_sink(path, type_map);
  } else {
    throw Error(path +
                ": the name must end in .h5 or .hdf5, or in .xyz or .extxyz; for a folder, use "
                "--format deepmd/npy");
  }
}

FrameWriter::~FrameWriter() = default;

void FrameWriter::write(const Frame& frame, const Results& results) {
  if (committed_) dptab::detail::fail("dptab::io::FrameWriter", "the file is already committed");
  check_sizes(frame, results, types_);
  const std::string name = frame.name.empty() ? detail::numbered_name(written_) : frame.name;
  sink_->write(name.front() == '/' ? name : "/" + name, written_, frame, results);
  ++written_;
}

void FrameWriter::commit(const std::string& instead) {
  sink_->commit(instead);
  committed_ = true;
}

const std::string& FrameWriter::temporary_path() const { return sink_->temporary_path(); }

}  // namespace dptab::io
