# Turns on the project's warnings for one of its own targets.
function(dptab_enable_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow)
  # Clang warns of each `omp simd` loop that it leaves scalar, such as one that calls log1p.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-pass-failed>)
  if(DPTAB_WARNINGS_AS_ERRORS)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
endfunction()
