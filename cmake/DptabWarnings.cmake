# Turns on the project's warnings for one of its own targets.
function(dptab_enable_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow)
  if(DPTAB_WARNINGS_AS_ERRORS)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
endfunction()
