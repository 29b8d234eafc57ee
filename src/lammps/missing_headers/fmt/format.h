#pragma once

// Debian's LAMMPS headers include a copy of {fmt} that Debian does not install. dptab formats
// nothing through them, so it is enough that the names exist; using one fails to compile or link.

#include <string>

namespace fmt {

struct string_view {};
struct format_args {};

template <class... Types, class... Arguments>
format_args make_args_checked(const Arguments&... arguments);

}  // namespace fmt
