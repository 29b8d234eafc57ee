#pragma once

namespace dptab::lammps {

/// What a plugin hands to LAMMPS. Its own declaration is not among the installed headers.
struct Plugin {
  using Factory = void*(void* lmp);
  using Register = void(Plugin* plugin, void* lmp);

  const char* version;
  const char* kind;
  const char* name;
  const char* description;
  const char* author;
  Factory* create;
  void* handle;
};

}  // namespace dptab::lammps
