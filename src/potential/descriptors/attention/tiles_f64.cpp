#include "potential/descriptors/attention/launch_tiles.hpp"

namespace dptab::potential::detail {

#define DPTAB_INSTANTIATE(Space) template struct LayersOnTiles<Space, double>;
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab::potential::detail
