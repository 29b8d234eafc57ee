#include "cli/batches/frame_input.hpp"

#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <utility>

#include "cli/console.hpp"
#include "util/host_memory.hpp"
#include "util/text.hpp"

namespace dptab::cli {
namespace {

using detail::concat;

/// DeePMD-kit's label for how often a frame counts when the frames are shuffled.
constexpr const char* copies_label = "numb_copy";

std::size_t copies_of(const io::Frame& frame) {
  for (const io::Extra& extra : frame.extras) {
    if (detail::lower_case(extra.name) != copies_label) continue;
    const std::vector<double> count = extra.numbers();
    constexpr double most = 1e9;
    if (count.size() != 1 || !(count[0] >= 0 && count[0] <= most)) {
      throw Error(concat(frame.where, ": ", copies_label, " must be one number from 0 to ", most));
    }
    return static_cast<std::size_t>(count[0]);
  }
  return 1;
}

}  // namespace

/// The frames of one system in a random order. They wait in a file without a name, since they may
/// come from a pipe and need not fit in memory.
class ShuffledFrames {
 public:
  ShuffledFrames() {
    std::string path = (std::filesystem::temp_directory_path() / "dptab-XXXXXX").string();
    file_.reset(fdopen(mkstemp(path.data()), "w+b"));
    check(file_ != nullptr);
    unlink(path.c_str());
  }

  void add(io::Frame& frame) {
    const std::size_t copies = copies_of(frame);
    detail::require_host_memory(frame.where, static_cast<double>(copies * sizeof(off_t)));
    offsets_.insert(offsets_.end(), copies, ftello(file_.get()));
    transfer_frame(frame);
  }

  /// Draws as NumPy's RandomState does, so that a seed picks the same frames as in `dp test`.
  void shuffle(std::mt19937& generator) {
    for (std::size_t count = offsets_.size(); count > 1; --count) {
      std::size_t mask = 1;
      while (mask < count - 1) mask = 2 * mask + 1;
      std::size_t drawn = count;
      while (drawn >= count) drawn = generator() & mask;
      std::swap(offsets_[count - 1], offsets_[drawn]);
    }
    is_reading_ = true;
  }

  std::size_t size() const { return offsets_.size(); }

  InputFrame at(std::size_t index) {
    check(fseeko(file_.get(), offsets_[index], SEEK_SET) == 0);
    InputFrame frame;
    transfer_frame(frame);
    frame.index = index;
    return frame;
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  static void check(bool succeeded) {
    if (succeeded) return;
    throw Error(concat("--shuffle-test cannot keep the frames in a temporary file: ",
                       std::strerror(errno), "; TMPDIR chooses the folder"));
  }

  /// Writes the values, or reads them once the frames are shuffled.
  template <class T>
  void transfer(T* values, std::size_t count = 1) {
    if (count == 0) return;
    if constexpr (std::is_trivially_copyable_v<T>) {
      check(count == (is_reading_ ? std::fread(values, sizeof(T), count, file_.get())
                                  : std::fwrite(values, sizeof(T), count, file_.get())));
    } else if constexpr (std::is_same_v<T, io::Extra>) {
      for (T* extra = values; extra != values + count; ++extra) {
        transfer_all(extra->name, extra->columns, extra->type, extra->words);
      }
    } else {
      for (T* list = values; list != values + count; ++list) {
        std::size_t size = list->size();
        transfer(&size);
        list->resize(size);
        transfer(list->data(), size);
      }
    }
  }

  template <class... Fields>
  void transfer_all(Fields&... fields) {
    (transfer(&fields), ...);
  }

  void transfer_frame(io::Frame& frame) {
    auto& [name, where, types, positions, cell, fparam, aparam, labels, system, extras, fault] =
        frame;
    auto& [energy, forces, virial] = labels;
    transfer_all(name, where, types, positions, cell, fparam, aparam, system, extras, fault, energy,
                 forces, virial);
  }

  std::unique_ptr<std::FILE, Close> file_;
  std::vector<off_t> offsets_;
  bool is_reading_ = false;
};

FrameInput::FrameInput(std::vector<std::string> paths, std::vector<std::string> type_map,
                       io::FrameOptions options, const Selection& selection)
    : paths_(std::move(paths)),
      type_map_(std::move(type_map)),
      options_(std::move(options)),
      selection_(selection),
      generator_(selection.shuffle_seed.value_or(0)) {
  if (selection.shuffle_seed) options_.extras.emplace_back(copies_label);
  open_next_path();
}

FrameInput::~FrameInput() = default;

void FrameInput::open_next_path() {
  reader_.emplace(paths_.at(opened_++), type_map_, options_);
  files_.insert(files_.end(), reader_->files().begin(), reader_->files().end());
  read_ = 0;
}

std::optional<InputFrame> FrameInput::next_in_order() {
  while (reader_) {
    std::optional<io::Frame> frame = reader_->next();
    for (const std::string& warning : reader_->take_warnings()) warn(warning);
    if (frame) {
      if (frame->system != system_) read_ = 0;
      system_ = frame->system;
      if (++read_ == selection_.most && !selection_.shuffle_seed) reader_->skip_system();
      return InputFrame{std::move(*frame), read_ - 1};
    }
    reader_.reset();
    if (opened_ < paths_.size()) open_next_path();
  }
  return std::nullopt;
}

std::optional<InputFrame> FrameInput::next_shuffled() {
  while (!shuffled_ || taken_ == shuffled_->size() || (taken_ > 0 && taken_ == selection_.most)) {
    if (!ahead_) ahead_ = next_in_order();
    if (!ahead_) return std::nullopt;
    shuffled_ = std::make_unique<ShuffledFrames>();
    taken_ = 0;
    do {
      shuffled_->add(*ahead_);
      ahead_ = next_in_order();
    } while (ahead_ && ahead_->index > 0);
    shuffled_->shuffle(generator_);
  }
  return shuffled_->at(taken_++);
}

std::optional<InputFrame> FrameInput::next() {
  return selection_.shuffle_seed ? next_shuffled() : next_in_order();
}

std::optional<double> FrameInput::progress() const {
  const std::optional<double> part = reader_ ? reader_->progress() : 1;
  if (!part) return part;
  return (static_cast<double>(opened_ - 1) + *part) / static_cast<double>(paths_.size());
}

}  // namespace dptab::cli
