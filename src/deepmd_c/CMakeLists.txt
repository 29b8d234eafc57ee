# DeePMD-kit's C interface; see docs/drop-in.md.

target_sources(dptab_engine PRIVATE engine/compute.cpp engine/neighbours.cpp engine/open.cpp)

# It has the name of DeePMD-kit's own library, so once it is preloaded the loader looks for no other.
# For the same reason it stays in a folder of ours, where it can overwrite nothing.
dptab_add_front(dptab_deepmd_c "" front/compute.c front/handle.c front/helpers.c front/refused.c
                front/tensor.c)
add_library(dptab::deepmd_c ALIAS dptab_deepmd_c)
set_target_properties(dptab_deepmd_c PROPERTIES OUTPUT_NAME deepmd_c EXPORT_NAME deepmd_c
                      C_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/src/c_api/dptab)
