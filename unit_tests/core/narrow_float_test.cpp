// The conversions against checksums of what ml_dtypes gives; see make_conversion_checksums.py.

#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <dptab/core/narrow_float.hpp>
#include <dptab/reference/blocks.hpp>
#include <fstream>

namespace dptab::test {

using detail::bit_cast;
using Word = std::uint32_t;

template <class T>
using Code = std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint16_t>;

/// Adds up the weighted results of widening codes, or of narrowing floats.
template <class T, bool Widens>
struct Checksum {
  Word first;

  KOKKOS_INLINE_FUNCTION void operator()(int i, Word& sum) const {
    const Word input = first + i;
    const T code =
        Widens ? bit_cast<T>(static_cast<Code<T>>(input)) : narrow<T>(bit_cast<float>(input));
    const auto value = bit_cast<Word>(widen(code));
    Word result = Widens ? value : bit_cast<Code<T>>(code);
    if ((value & 0x7fffffffU) > 0x7f800000U) result = ~Word{0};
    if (Widens) result ^= result >> 16;
    Word weight = input * 2654435761U;
    weight = (weight ^ weight >> 15) * 2246822519U;
    sum += result * ((weight ^ weight >> 13) | 1U);
  }
};

namespace {

template <class T, bool Widens>
Word checksum(Word first, int count) {
  Word sum = 0;
  Kokkos::parallel_reduce(Kokkos::RangePolicy<Kokkos::IndexType<int>>(0, count),
                          Checksum<T, Widens>{first}, sum);
  return sum;
}

using Row = std::array<Word, 4>;

std::vector<Row> stored_checksums() {
  std::ifstream file(DPTAB_DATA_DIR "/conversion_checksums.txt");
  file.ignore(1000, '\n');
  std::vector<Row> rows;
  for (Row row; file >> row[0] >> row[1] >> row[2] >> row[3];) rows.push_back(row);
  return rows;
}

TEST(NarrowFloat, WidensEveryCodeAsMlDtypesDoes) {
  const Row sums{checksum<Half, true>(0, 65536), checksum<BFloat16, true>(0, 65536),
                 checksum<Float8, true>(0, 256), checksum<std::int8_t, true>(0, 256)};
  EXPECT_EQ(sums, stored_checksums().at(0));
}

TEST(NarrowFloat, NarrowsEveryFloatAsMlDtypesDoes) {
  // All 2^32 take a CPU most of a minute. These hold the subnormals, the limits and the NaNs.
  std::vector<Word> blocks{0x33, 0xb8, 0x3c, 0xc3, 0x47, 0xff};
  if (!std::is_same_v<Kokkos::DefaultExecutionSpace, Kokkos::DefaultHostExecutionSpace> ||
      std::getenv("DPTAB_LARGE_TESTS") != nullptr) {  // NOLINT(concurrency-mt-unsafe)
    blocks.resize(256);
    for (Word block = 0; block < 256; ++block) blocks[block] = block;
  }
  const std::vector<Row> stored = stored_checksums();
  for (const Word block : blocks) {
    constexpr int count = 1 << 24;
    const Word first = block << 24;
    const Row sums{checksum<Half, false>(first, count), checksum<BFloat16, false>(first, count),
                   checksum<Float8, false>(first, count),
                   checksum<std::int8_t, false>(first, count)};
    EXPECT_EQ(sums, stored.at(1 + block)) << "floats from 0x" << std::hex << first;
  }
}

template <class T>
void expect_right_around_every_tie(reference::Format format, Word largest_code) {
  const auto value_of = [](Word code) { return widen(bit_cast<T>(static_cast<Code<T>>(code))); };
  for (Word code = 0; code <= largest_code; ++code) {
    const float step = code < largest_code ? value_of(code + 1) - value_of(code)
                                           : value_of(code) - value_of(code - 1);
    const auto tie = bit_cast<Word>(value_of(code) + step / 2);
    for (const Word bits : {bit_cast<Word>(value_of(code)), tie - 1, tie, tie + 1}) {
      for (const float value : {bit_cast<float>(bits), -bit_cast<float>(bits)}) {
        ASSERT_EQ(widen(narrow<T>(value)), reference::round_to(format, value)) << value;
      }
    }
  }
}

TEST(NarrowFloat, RoundsLikeTheReferenceAroundEveryTie) {
  expect_right_around_every_tie<Half>(reference::Format::f16, 0x7bff);
  expect_right_around_every_tie<BFloat16>(reference::Format::bf16, 0x7f7f);
  expect_right_around_every_tie<Float8>(reference::Format::fp8, 0x7e);
  expect_right_around_every_tie<std::int8_t>(reference::Format::int8, 127);
}

}  // namespace
}  // namespace dptab::test
