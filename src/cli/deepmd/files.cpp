#include "cli/deepmd/files.hpp"

#include <fnmatch.h>
#include <sys/file.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "cli/console.hpp"
#include "cli/output_file.hpp"
#include "util/json.hpp"
#include "util/text.hpp"

namespace dptab::cli {
namespace {

namespace fs = std::filesystem;
using detail::concat;
using detail::Json;
using Words = std::vector<std::string_view>;

std::string read_text(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 4096> piece{};
  constexpr std::size_t most = 64 << 20;
  while (text.size() <= most && file.read(piece.data(), piece.size()).gcount() > 0) {
    text.append(piece.data(), file.gcount());
  }
  if (text.size() > most) throw Error(concat(path, ": is longer than ", most, " bytes"));
  if (!file.eof()) throw Error(path + ": cannot read: " + std::strerror(errno));
  return text.rfind("\xEF\xBB\xBF", 0) == 0 ? text.substr(3) : text;
}

/// Whether the last `count` names of a path match the first `parts` of a pattern, as in Python's
/// rglob.
bool ends_with(const Words& names, std::size_t count, const Words& pattern, std::size_t parts) {
  if (parts == 0) return true;
  const std::string part(pattern[parts - 1]);
  if (part == "**" && ends_with(names, count, pattern, parts - 1)) return true;
  return count > 0 && fnmatch(part.c_str(), std::string(names[count - 1]).c_str(), 0) == 0 &&
         ends_with(names, count - 1, pattern, part == "**" ? parts : parts - 1);
}

std::vector<std::string> matching_systems(const fs::path& root, const std::vector<Json>& patterns) {
  std::vector<std::string> found;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
    if (!entry.is_directory() || !fs::exists(entry.path() / "type.raw")) continue;
    const std::string relative = entry.path().lexically_relative(root).string();
    const Words names = detail::split(relative, "/");
    const auto matches = [&](const Json& each) {
      const std::string text = each.text();
      Words pattern = detail::split(text, "/");
      pattern.erase(std::remove(pattern.begin(), pattern.end(), "."), pattern.end());
      return ends_with(names, names.size(), pattern, pattern.size());
    };
    if (std::any_of(patterns.begin(), patterns.end(), matches)) {
      found.push_back(entry.path().string());
    }
  }
  std::sort(found.begin(), found.end());
  return found;
}

/// `section` is training_data or validation_data. Paths count from the file's own folder.
SystemList systems_of_training(const std::string& path, const char* section) {
  const std::string suffix = detail::lower_case(fs::path(path).extension().string());
  if (suffix == ".yaml" || suffix == ".yml") {
    throw Error(path + ": YAML is not read; give the input as JSON, or its systems with -s or -f");
  }
  const Json training = Json::parse(path, read_text(path), 64)["training"];
  // The input of DeePMD-kit 1 has its training systems one level up.
  const bool is_old = training["training_data"].is_null() && section[0] == 't';
  const Json data = is_old ? training : training[section];
  const Json systems = data["systems"];
  if (systems.is_null()) throw Error(concat(path, ": has no training.", section, ".systems"));
  constexpr std::size_t most = 1 << 20;
  const Json patterns = data["rglob_patterns"];
  SystemList list{{}, patterns.is_null()};
  for (const Json& each : systems.is_list() ? systems.items(most) : std::vector{systems}) {
    const fs::path root = fs::weakly_canonical(fs::absolute(path).parent_path() / each.text());
    const std::vector<std::string> more = patterns.is_null()
                                              ? std::vector{root.string()}
                                              : matching_systems(root, patterns.items(most));
    list.paths.insert(list.paths.end(), more.begin(), more.end());
  }
  return list;
}

SystemList systems_of_datafile(const std::string& path) {
  SystemList list{{}, false};
  const std::string text = read_text(path);
  for (const std::string_view line : detail::split(text, "\r\n")) {
    const std::size_t first = line.find_first_not_of(" \t");
    if (first == line.npos) continue;
    list.paths.emplace_back(line.substr(first, line.find_last_not_of(" \t") + 1 - first));
  }
  return list;
}

}  // namespace

std::string find_model(const std::string& path, const DeepmdSettings& settings) {
  std::error_code ignored;
  if (fs::exists(path, ignored) && !fs::is_directory(path, ignored)) return path;
  std::vector<std::string> found;
  for (const std::string suffix : {".pb", ".pth", ".pt", ".pte", ".pt2", ".dp"}) {
    if (!fs::exists(path + suffix, ignored)) continue;
    if (suffix == settings.suffix) return path + suffix;
    if (settings.suffix.empty()) found.push_back(path + suffix);
  }
  if (found.size() > 1)
    throw Error(path + ": may be " + detail::joined(found, " or ") + "; say which");
  return found.empty() ? path : found.front();
}

SystemList list_systems(const TestSettings& settings) {
  const std::string file = settings.datafile + settings.train_data + settings.valid_data;
  if (file.empty()) return {{settings.system}};
  const char* const section = settings.valid_data.empty() ? "training_data" : "validation_data";
  SystemList list =
      settings.datafile.empty() ? systems_of_training(file, section) : systems_of_datafile(file);
  if (list.paths.empty()) throw Error(file + ": names no system");
  // A missing one must not show only after hours of work on those before it.
  for (const std::string& path : list.paths) {
    std::error_code ignored;
    if (!fs::exists(path, ignored) && !fs::exists(path.substr(0, path.rfind('#')), ignored)) {
      throw Error(concat(file, ": the system ", detail::printable(path, 400), " does not exist"));
    }
  }
  return list;
}

std::string system_label(const io::Frame& frame) {
  std::string label = frame.system;
  if (label.find("#/") == label.npos) {
    Words names = detail::split(frame.system, "/");
    names.erase(std::remove(names.begin(), names.end(), "."), names.end());
    label = (label.rfind('/', 0) == 0 ? "/" : "") + detail::joined(names, "/");
  }
  const auto ends_line = [](char letter) { return letter == '\n' || letter == '\r'; };
  std::replace_if(label.begin(), label.end(), ends_line, ' ');
  return label.empty() ? "." : label;
}

void TableFile::add_text(std::string_view text) {
  text_ += text;
  if (text_.size() < 1 << 16) return;
  file_.append(text_);
  text_.clear();
}

void TableFile::add_number(double value, int digits, std::size_t width) {
  std::array<char, 40> buffer{};
  // NumPy gives a NaN no sign.
  const char* const end =
      std::to_chars(buffer.data(), buffer.data() + buffer.size(), std::isnan(value) ? NAN : value,
                    std::chars_format::scientific, digits)
          .ptr;
  const std::size_t length = end - buffer.data();
  text_.append(width - std::min(width, length), ' ').append(buffer.data(), length);
}

void TableFile::finish() {
  file_.append(text_);
  std::string().swap(text_);
  file_.finish();
}

void TableFile::commit(const std::string& instead) {
  finish();
  file_.put_in_place(instead);
}

bool TableFile::append_to_target() {
  finish();
  const int target = open(file_.path().c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  if (target < 0) throw Error(file_.path() + ": cannot write: " + std::strerror(errno));
  // Some file systems have no locks, which is no reason to fail.
  flock(target, LOCK_EX);
  const off_t earlier = lseek(target, 0, SEEK_END);
  const auto put = [&](const char* bytes, ssize_t count) {
    for (ssize_t written = 0; count > 0; bytes += written, count -= written) {
      written = write(target, bytes, count);
      if (written < 0) return false;
    }
    return true;
  };
  char last = '\n';
  bool is_good =
      (earlier == 0 || pread(target, &last, 1, earlier - 1) == 1) && (last == '\n' || put("\n", 1));
  std::ifstream rows(file_.temporary(), std::ios::binary);
  std::vector<char> piece(1 << 16);
  while (is_good && rows.read(piece.data(), std::streamsize(piece.size())).gcount() > 0) {
    is_good = put(piece.data(), rows.gcount());
  }
  is_good = is_good && rows.eof() && fsync(target) == 0;
  std::string cause = std::strerror(errno);
  if (!is_good && ftruncate(target, earlier) != 0) cause += "; some of the new rows remain";
  close(target);
  if (!is_good) throw Error(file_.path() + ": cannot write: " + cause);
  return earlier > 0;
}

Log::Log(const DeepmdSettings& settings, const std::vector<std::string>& inputs)
    : settings_(settings) {
  if (settings.log_path.empty()) return;
  refuse_to_overwrite(settings.log_path, inputs);
  std::error_code ignored;
  fs::create_directories(fs::path(settings.log_path).parent_path(), ignored);
  file_.open(settings.log_path);
  if (!file_) throw Error(settings.log_path + ": cannot write: " + std::strerror(errno));
}

void Log::print(const std::string& line) {
  if (settings_.is_quiet) return;
  print_line(line);
  if (file_.is_open() && !(file_ << line << '\n').flush()) {
    throw Error(settings_.log_path + ": cannot write: " + std::strerror(errno));
  }
}

}  // namespace dptab::cli
