#pragma once

#include <string>
#include <string_view>

namespace dptab::io::detail {

/// Text from a file, made fit for a one-line message.
inline std::string printable(std::string_view text, std::size_t most = 60) {
  std::string result(text.substr(0, most));
  for (char& character : result) {
    if (character < ' ' || character > '~') character = '?';
  }
  return text.size() > most ? result + "..." : result;
}

/// ASCII only, whatever the locale.
inline std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& character : result) {
    if (character >= 'A' && character <= 'Z') character += 'a' - 'A';
  }
  return result;
}

}  // namespace dptab::io::detail
