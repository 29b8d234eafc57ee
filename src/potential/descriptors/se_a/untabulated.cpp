#include "potential/descriptors/untabulated.hpp"

#include "core/instantiate.hpp"
#include "potential/descriptors/se_a/kind.hpp"

namespace dptab::potential::detail {

/// The arrays of the four passes below. In each, a wave takes a centre and a lane its channels.
struct SeAMoments : SlotArrays {
  Features<double> features;
  double* moments;  ///< (centres, 2, 4, channels): B, then dE/dB divided by the divisor

  KOKKOS_FORCEINLINE_FUNCTION double* moments_of(Index centre) const {
    return moments + centre * 8 * d.channels;
  }
  KOKKOS_FORCEINLINE_FUNCTION const double* strip_of(Index centre, const ChunkSlot& slot) const {
    return d.strip_of(chunk.type(centre), slot.type);
  }
};

struct SumMoments {
  SeAMoments a;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    using Channels = ColumnBatch<Team::wave_size>;
    const Index centre = item_of_wave(team);
    if (centre >= a.chunk.centres) return;
    for (Channels batch{team.lane(), a.d.channels}; batch.any(); batch.next()) {
      double sums[4][Channels::size] = {};
      for (int j = 0; j < a.d.slots; ++j) {
        const ChunkSlot& slot = a.slots_of(centre)[j];
        const SlotValues values = slot.values;
        const double* g = a.channels_of(slot);
        const double* strip = a.strip_of(centre, slot);
        const auto add = [&](int i, double value) {
          DPTAB_UNROLL
          for (int c = 0; c < 4; ++c) sums[c][i] += values.r[c] * value;
        };
        if (strip == nullptr) {
          batch.each([&](int i, int m) { add(i, g[m]); });
        } else {
          const double factor = a.d.strip_factor(values.gate);
          batch.each([&](int i, int m) { add(i, g[m] * (1 + factor * strip[m])); });
        }
      }
      DPTAB_UNROLL
      for (int c = 0; c < 4; ++c) {
        double* moments = a.moments_of(centre) + c * a.d.channels;
        batch.each_once([&](int i, int m) { moments[m] = sums[c][i] / a.d.divisor; });
      }
    }
  }
};

struct MultiplyMoments {
  SeAMoments a;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index centre = item_of_wave(team);
    if (centre >= a.chunk.centres) return;
    const int channels = a.d.channels;
    const double* b = a.moments_of(centre);
    for (int m = team.lane(); m < channels; m += Team::wave_size) {
      double* columns = a.columns_of(a.features, centre) + m * a.d.axis;
      DPTAB_SIMD
      for (int l = 0; l < a.d.axis; ++l) {
        columns[l] = b[m] * b[l] + b[channels + m] * b[channels + l] +
                     b[2 * channels + m] * b[2 * channels + l] +
                     b[3 * channels + m] * b[3 * channels + l];
      }
    }
  }
};

struct DifferentiateByMoments {
  SeAMoments a;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index centre = item_of_wave(team);
    if (centre >= a.chunk.centres) return;
    const int channels = a.d.channels;
    const int axis = a.d.axis;
    const double* dE_dD = a.columns_of(a.features, centre);
    for (int i = team.lane(); i < 4 * channels; i += Team::wave_size) {
      const int m = i % channels;
      const double* b = a.moments_of(centre) + (i - m);
      double sum = 0;
      DPTAB_SIMD_SUM(sum)
      for (int l = 0; l < axis; ++l) sum += dE_dD[m * axis + l] * b[l];
      for (int k = 0; m < axis && k < channels; ++k) sum += dE_dD[k * axis + m] * b[k];
      a.moments_of(centre)[4 * channels + i] = sum / a.d.divisor;
    }
  }
};

/// Puts dE/dg in place of each embedding g, and gives each slot its dE/dR and dE/dgate.
struct DifferentiateBySlots {
  SeAMoments a;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index centre = item_of_wave(team);
    if (centre >= a.chunk.centres) return;
    for (int j = 0; j < a.d.slots; ++j) {
      ChunkSlot& slot = a.slots_of(centre)[j];
      SlotValues sums = a.d.strips != nullptr ? of_lane<true>(team, centre, slot)
                                              : of_lane<false>(team, centre, slot);
      for (double& sum : sums.r) sum = wave_reduce(team, sum, Sum{});
      sums.gate = wave_reduce(team, sums.gate, Sum{});
      if (team.lane() == 0) slot.derivatives = sums;
    }
  }

  template <bool Gated, class Team>
  KOKKOS_FORCEINLINE_FUNCTION SlotValues of_lane(const Team& team, Index centre,
                                                 const ChunkSlot& slot) const {
    const int channels = a.d.channels;
    const SlotValues values = slot.values;
    const double* dE_dB = a.moments_of(centre) + 4 * channels;
    [[maybe_unused]] const double* strip = a.strip_of(centre, slot);
    [[maybe_unused]] const double factor = a.d.strip_factor(values.gate);
    double* g = a.channels_of(slot);
    double by_0 = 0;
    double by_1 = 0;
    double by_2 = 0;
    double by_3 = 0;
    double by_gate = 0;
    DPTAB_SIMD_SUM(by_0, by_1, by_2, by_3, by_gate)
    for (int m = team.lane(); m < channels; m += Team::wave_size) {
      const double dE_dscaled = values.r[0] * dE_dB[m] + values.r[1] * dE_dB[channels + m] +
                                values.r[2] * dE_dB[2 * channels + m] +
                                values.r[3] * dE_dB[3 * channels + m];
      double scale = 1;
      if constexpr (Gated) {
        scale += factor * strip[m];
        by_gate += dE_dscaled * g[m] * strip[m];
      }
      const double scaled = g[m] * scale;
      by_0 += scaled * dE_dB[m];
      by_1 += scaled * dE_dB[channels + m];
      by_2 += scaled * dE_dB[2 * channels + m];
      by_3 += scaled * dE_dB[3 * channels + m];
      g[m] = dE_dscaled * scale;
    }
    return {{by_0, by_1, by_2, by_3}, by_gate};
  }
};

template <class Space>
class SeAFromNetworks final : public DescriptorStage<Space, double> {
 public:
  explicit SeAFromNetworks(const StageSource& source) : slots_(source) {}

  int columns() const override { return channels() * slots_.environment().axis; }
  Index bytes_per_centre() const override {
    return slots_.bytes_per_centre() + channels() * Index{8 * sizeof(double)};
  }
  void reserve(int centres) override {
    slots_.reserve(centres);
    moments_.reserve(Index{centres} * 8 * channels());
  }

  void forward(const ChunkWork<Space>& work, const Features<double>& features) const override {
    slots_.forward(work);
    run<SumMoments>("dptab::potential::se_a_sum_moments", work, features);
    run<MultiplyMoments>("dptab::potential::se_a_multiply_moments", work, features);
  }

  void backward(const ChunkWork<Space>& work, const Features<double>& features,
                bool add) const override {
    run<DifferentiateByMoments>("dptab::potential::se_a_by_moments", work, features);
    run<DifferentiateBySlots>("dptab::potential::se_a_by_slots", work, features);
    slots_.backward(work, add);
  }

  StageMoments<double> moments() const override {
    return {moments_.data(), Index{8} * channels(), channels()};
  }

 private:
  int channels() const { return slots_.environment().channels; }

  template <class Kernel>
  void run(const char* label, const ChunkWork<Space>& work,
           const Features<double>& features) const {
    const Kernel kernel{{slots_.arrays(work.chunk), features, moments_.data()}};
    run_waves(work.space, label, work.chunk.centres, waves_of<Space>(4), 0, kernel);
  }

  ChunkSlots<Space> slots_;
  Buffer<double, Space> moments_{"dptab::se_a::moments"};
};

template <class Space>
StagePointer<Space, double> SeA::untabulated(const StageSource& source) {
  return std::make_unique<SeAFromNetworks<Space>>(source);
}

#define DPTAB_INSTANTIATE(Space) template decltype(SeA::untabulated<Space>) SeA::untabulated<Space>;
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab::potential::detail
