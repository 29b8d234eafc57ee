#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <dptab/core/error.hpp>
#include <filesystem>
#include <random>
#include <utility>

namespace dptab::detail {

inline std::string temporary_beside(const std::filesystem::path& target) {
  const std::string name = concat(".dptab-", getpid(), "-", std::random_device()(), ".tmp");
  return (target.parent_path() / name).string();
}

/// A new file beside `path` that takes its place on request and is removed otherwise.
class Replacement {
 public:
  explicit Replacement(const std::string& path) : path_(path) {
    // Write through a symbolic link rather than replace it.
    std::error_code error;
    target_ = std::filesystem::weakly_canonical(path, error);
    if (error) fail(error.message());
    struct stat old {};
    const bool exists = lstat(target_.c_str(), &old) == 0;
    if (exists && S_ISLNK(old.st_mode)) fail("the link's target is missing");
    if (!target_.has_filename() || (exists && !S_ISREG(old.st_mode))) fail("not a regular file");
    if (exists) check(access(target_.c_str(), W_OK));

    temporary_ = temporary_beside(target_);
    const mode_t mode = exists ? (old.st_mode & 0777U) | S_IRUSR | S_IWUSR : 0666U;
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    check(descriptor_);
    // Undoes the umask. Some file systems have no modes, which is no reason to fail.
    if (exists) fchmod(descriptor_, mode);
  }
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;

  ~Replacement() {
    if (descriptor_ >= 0) close(descriptor_);
    if (!in_place_) unlink(temporary_.c_str());
  }

  void reserve(off_t bytes) const {
    const int error = posix_fallocate(descriptor_, 0, bytes);
    if (error == ENOSPC || error == EDQUOT || error == EFBIG) fail(std::strerror(error));
  }

  void append(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) fail(std::strerror(errno));
      if (written > 0) bytes.remove_prefix(written);
    }
  }

  /// Ends the writing, so that many files may wait for their place without a descriptor each.
  void finish() {
    if (descriptor_ < 0) return;
    check(fsync(descriptor_));
    check(close(std::exchange(descriptor_, -1)));
  }

  /// The file takes the name `instead`, if that is given.
  void put_in_place(const std::string& instead = "") {
    finish();
    check(std::rename(temporary_.c_str(), instead.empty() ? target_.c_str() : instead.c_str()));
    in_place_ = true;
  }

  const std::string& path() const { return path_; }
  const std::string& temporary() const { return temporary_; }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw Error(path_ + ": cannot write: " + cause);
  }
  void check(int status) const {
    if (status < 0) fail(std::strerror(errno));
  }

  std::string path_;
  std::filesystem::path target_;
  std::string temporary_;
  int descriptor_ = -1;
  bool in_place_ = false;
};

}  // namespace dptab::detail
