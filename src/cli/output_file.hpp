#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace dptab::cli {

/// Throws `Error` if `output` is one of `inputs` under any name.
void refuse_to_overwrite(const std::string& output, const std::vector<std::string>& inputs);

/// `create` makes a file or folder and returns its path. Until `keep_on_signals`, SIGINT, SIGTERM
/// and SIGHUP remove it.
std::string remove_on_signals(const std::function<std::string()>& create);
void keep_on_signals(const std::string& path);
/// Such a signal takes effect only after `work`.
void without_signals(const std::function<void()>& work);
/// Never returns once such a signal has come.
void halt_if_signalled();

/// A free name beside `path`, such as out.partial.xyz, or "" if nothing would be lost at `path`.
std::string name_for_partial(const std::string& path);

/// A writer whose temporary file also goes when a signal ends the program.
template <class Writer>
class OutputFile {
 public:
  template <class... Arguments>
  explicit OutputFile(const std::string& path, const Arguments&... arguments) : path_(path) {
    temporary_ =
        remove_on_signals([&] { return writer_.emplace(path, arguments...).temporary_path(); });
  }
  ~OutputFile() {
    writer_.reset();
    keep_on_signals(temporary_);
  }
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  Writer& writer() {
    halt_if_signalled();
    return *writer_;
  }

  /// Results that lack frames never replace an earlier output. Returns the name that they got.
  std::string commit(bool is_complete) {
    const std::string instead = is_complete ? "" : name_for_partial(path_);
    writer().commit(instead);
    return instead.empty() ? path_ : instead;
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
  std::string temporary_;
  std::optional<Writer> writer_;
};

}  // namespace dptab::cli
