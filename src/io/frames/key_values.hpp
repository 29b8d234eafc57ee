#pragma once

#include <dptab/core/error.hpp>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

namespace dptab::io::detail {

/// The key=value pairs of XYZ's second line, which may also be a free comment.
class KeyValues {
 public:
  /// A pair as the line spells it. A free word has no value.
  struct Written {
    std::string key;
    std::optional<std::string_view> value;  ///< with its quotes or brackets
  };

  /// `where` and the line must outlive this.
  KeyValues(const std::string& where, std::string_view line);

  /// Keys are in lower case.
  const std::multimap<std::string, std::string>& all() const { return pairs_; }
  const std::vector<Written>& written() const { return written_; }
  bool has(const std::string& key) const { return pairs_.count(key) > 0; }
  /// Throws if the key has two different values.
  std::optional<std::string> find(const std::string& key) const;
  /// Empty if the key is absent. An empty `counts` allows any number of values.
  std::vector<double> numbers(const std::string& key, std::initializer_list<std::size_t> counts,
                              const char* expected) const;

  /// The words that are neither key nor value.
  const std::string& prose() const { return prose_; }
  /// Whether a quote or bracket ran to the end of the line.
  bool unclosed() const { return unclosed_; }
  /// Whether `key` stands outside quotes without being a key, as in `a=1,pbc=T` or `pbc: T`.
  bool is_stray(const std::string& key) const;

  const std::string& where() const { return where_; }
  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    throw Error(dptab::detail::concat(where_, ": ", parts...));
  }

 private:
  /// The part of the line from `start` up to what is still unread.
  std::string_view since(const char* start) const;
  bool skip_blanks();
  bool value_is_empty();
  std::string take_word(const char* ends);

  const std::string& where_;
  std::string_view rest_;
  std::multimap<std::string, std::string> pairs_;
  std::vector<Written> written_;
  std::string unquoted_;
  std::string prose_;
  bool unclosed_ = false;
};

/// The items of a list in any of its spellings, ASE's "_JSON [[1, 2], [3, 4]]" among them.
std::vector<std::string_view> list_items(std::string_view text);
std::optional<bool> parse_flag(std::string_view text);

}  // namespace dptab::io::detail
