# Compiles tuning files into the library, which then needs neither their path nor a JSON parser.
# It takes them as `dptab tune` writes them, with a device or a rule on each line.

function(_dptab_json_field result line key absent)
  set(${result} "${absent}" PARENT_SCOPE)
  if(line MATCHES "\"${key}\": (\"([^\"]*)\"|([0-9a-z]+))")
    set(${result} "${CMAKE_MATCH_2}${CMAKE_MATCH_3}" PARENT_SCOPE)
  endif()
endfunction()

function(_dptab_entry_of result file)
  file(STRINGS ${file} lines REGEX "\"operation\":")
  set(rules "")
  foreach(line IN LISTS lines)
    foreach(key IN ITEMS operation scalar neighbours max_size team_size lanes_per_item
                         items_per_thread)
      _dptab_json_field(${key} "${line}" ${key} 0)
    endforeach()
    _dptab_json_field(variant "${line}" variant plain)
    _dptab_json_field(aligned "${line}" aligned true)
    _dptab_json_field(width "${line}" width 1)
    _dptab_json_field(shape "${line}" shape automatic)
    string(APPEND rules
           "        {{Operation::${operation}, Scalar::${scalar}, Variant::${variant}, ${aligned}}, "
           "${width}, ${neighbours}, ${max_size}, "
           "{Shape::${shape}, ${team_size}, ${lanes_per_item}, ${items_per_thread}}},\n")
  endforeach()
  file(READ ${file} text)
  foreach(key IN ITEMS name architecture compute_units)
    _dptab_json_field(${key} "${text}" ${key} "")
  endforeach()
  _dptab_json_field(nearby_only "${text}" nearby_only false)
  set(${result} "  {\n    static constexpr Rule rules[] = {\n${rules}    };
    book.push_back({\"${name}\", \"${architecture}\", ${compute_units},
                    {std::begin(rules), std::end(rules)}, ${nearby_only}});
  }\n" PARENT_SCOPE)
endfunction()

# dptab_compile_rules(<template> <output> <file of one device>...)
function(dptab_compile_rules template output)
  set(shipped_entries "")
  foreach(file IN LISTS ARGN)
    _dptab_entry_of(entry ${CMAKE_CURRENT_SOURCE_DIR}/${file})
    string(APPEND shipped_entries "${entry}")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  configure_file(${template} ${output} @ONLY)
endfunction()
