#include <cstdlib>
#include <cstring>
#include <map>
#include <random>

#include "blocks/arrays.hpp"

namespace dptab::test {
namespace {

using detail::concat;

Affine operator+(Affine first, Affine then) {
  return {then.a * first.a, then.a * first.b + then.b};
}

Triangle operator+(Triangle x, Triangle y) { return {x.a * y.a, x.a * y.b + x.b * y.c, x.c * y.c}; }

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// An input and, with the total appended, its exclusive scan, which holds the inclusive one too.
struct Known {
  Element element;
  Count length;
  std::size_t size;
  std::string x;
  std::string results;
};

/// Every order of operations gives the same result: floats are small whole numbers.
template <class T>
Known known(Element element, Count length, unsigned seed, T identity) {
  std::minstd_rand engine(seed);
  std::vector<T> x(length);
  for (T& value : x) {
    if constexpr (std::is_floating_point_v<T>) {
      value = static_cast<T>(engine() % 17) - 8;
    } else {
      // Odd factors keep a product from collapsing to zero.
      std::uint32_t words[sizeof(T) / 4];
      for (auto& word : words) word = static_cast<std::uint32_t>(2 * engine() + 1);
      std::memcpy(&value, words, sizeof(T));
    }
  }
  const std::string input = bytes_of(x);
  x.push_back(identity);
  const auto op = [](T a, T b) -> T { return a + b; };
  return {element, length, sizeof(T), input, bytes_of(reference::scan(x, true, op, identity))};
}

Known known(Element element, Count length, unsigned seed = 1) {
  if (element == Element::i32) return known(element, length, seed, std::uint32_t{});
  if (element == Element::i64) return known(element, length, seed, std::uint64_t{});
  if (element == Element::f32) return known(element, length, seed, float{});
  if (element == Element::f64) return known(element, length, seed, double{});
  if (element == Element::affine) return known(element, length, seed, Affine{1, 0});
  return known(element, length, seed, Triangle{1, 0, 1});
}

struct Mode {
  bool exclusive = false;
  bool in_place = false;
  Count x_offset = 0;
  Count out_offset = 0;
  int team_size = 0;
};

void expect_scan(const Backend& backend, const Scanner& scanner, const Known& k, const Mode& mode) {
  SCOPED_TRACE(concat(backend.name, ", element ", static_cast<int>(k.element), ", length ",
                      k.length, mode.exclusive ? ", exclusive" : "",
                      mode.in_place ? ", in place" : "", ", team size ", mode.team_size));
  const Array x(backend, k.element, {k.length}, Placement{mode.x_offset});
  const Array separate(backend, k.element, {k.length}, Placement{mode.out_offset});
  const Array& out = mode.in_place ? x : separate;
  const Array total(backend, k.element, {});
  x.write_bytes(k.x.data());
  scanner.run(mode.exclusive, x, out, total, {Shape::automatic, mode.team_size});
  EXPECT_TRUE(out.bytes() == k.results.substr(mode.exclusive ? 0 : k.size, k.x.size()));
  EXPECT_TRUE(total.bytes() == k.results.substr(k.x.size()));
}

constexpr Element scan_elements[] = {Element::i32, Element::i64,    Element::f32,
                                     Element::f64, Element::affine, Element::triangle};

TEST(Scan, MatchesTheReferenceAtEveryLengthAndAlignmentOnOneWorkspace) {
  const Mode modes[] = {{false, false, 0, 0}, {true, true, 0, 0},        {true, false, 1, 0, 64},
                        {false, true, 3, 0},  {false, false, 0, 1, 192}, {true, false, 0, 0, 512}};
  for_each_backend([&](const Backend& backend) {
    for (const Element element : scan_elements) {
      const Scanner scanner = backend.scanner(element, 300000);
      std::vector<Count> lengths{0, 1, 2, 5, 1023, 1024, 1025, 8192, 8193, 0, 16385, 4096};
      if (!backend.is_checker) lengths.insert(lengths.end(), {300000, 24576, 70001});
      for (const Count length : lengths) {
        const Known k = known(element, length);
        for (std::size_t i = 0; i < std::size(modes); ++i) {
          if (backend.is_checker && length > 5 && (i + length) % 3 != 0) continue;
          expect_scan(backend, scanner, k, modes[i]);
        }
      }
    }
  });
}

TEST(Scan, KeepsTheOrderOfItsOperandsUnderHostileSchedules) {
  const Backends backends = hostile_backends();
  if (backends.empty()) GTEST_SKIP() << "needs the team checker";
  for (const auto& backend : backends) {
    // Tiles of one wave, in three groups of the look-back and a bit.
    const Count length = (3 * backend->wave_size + 2) * backend->wave_size * 8 - 3;
    const Scanner scanner = backend->scanner(Element::triangle, length);
    for (const unsigned seed : {1, 2}) {
      expect_scan(*backend, scanner, known(Element::triangle, length, seed),
                  {seed == 1, false, 0, 0, backend->wave_size});
    }
  }
}

TEST(Scan, LooksBackOverMoreGroupsThanAWaveHasLanes) {
  for_each_backend([](const Backend& backend) {
    if (backend.is_checker && backend.wave_size > 32) return;
    const Count wave = std::max(backend.wave_size, 32);
    const Count length = (wave + 3) * wave * wave * 8;
    expect_scan(backend, backend.scanner(Element::triangle, length),
                known(Element::triangle, length), {false, false, 0, 0, backend.wave_size});
  });
}

TEST(Scan, FloatSumsHaveTheSameBitsUnderEveryScheduleAndAlignment) {
  Backends backends = all_backends();
  for (auto& backend : hostile_backends()) backends.push_back(std::move(backend));
  const Count length = 170000;
  const Values input = random_values(Element::f32, length, 1, 0.1);
  const Values expected = reference::scan(input, false, std::plus<>(), 0.0);
  std::map<int, std::string> by_wave_size;
  for (const auto& backend : backends) {
    SCOPED_TRACE(backend->name);
    const Count offset = static_cast<Count>(backend->name.size()) % 2;
    const Array x(*backend, Element::f32, {length}, input, Placement{offset});
    const Array total(*backend, Element::f32, {});
    backend->scanner(Element::f32, length)
        .run(false, x, x, total, {Shape::automatic, backend->wave_size});
    const auto [first, is_first] = by_wave_size.try_emplace(backend->wave_size, x.bytes());
    if (is_first) {
      const Values got = x.values();
      EXPECT_TRUE(close(got, expected, Element::f32));
      EXPECT_EQ(total.values().front(), got.back());
    }
    EXPECT_TRUE(first->second == x.bytes());
  }
}

TEST(Scan, TenThousandCallsOnOneWorkspaceGiveTheSameBits) {
  for_each_backend([](const Backend& backend) {
    if (backend.is_checker) return;
    // Hundreds of tiles on a GPU, three blocks on a CPU.
    const Count length = backend.wave_size > 0 ? 300001 : 16390;
    const LaunchParams params{Shape::automatic, backend.wave_size};
    const Scanner scanner = backend.scanner(Element::f32, length);
    const Array inputs[] = {
        {backend, Element::f32, {length}, random_values(Element::f32, length, 1)},
        {backend, Element::f32, {length}, random_values(Element::f32, length, 2)}};
    const Array out(backend, Element::f32, {length});
    std::string first[2];
    std::string latest(length * sizeof(float), 0);
    // Two inputs take turns, so that state left by the last call would be the wrong state.
    for (int call = 0; call < 10000; ++call) {
      scanner.run(false, inputs[call % 2], out, {}, params);
      backend.download(latest.data(), Operand(out).data, latest.size());
      if (call < 2) first[call] = latest;
      ASSERT_TRUE(latest == first[call % 2]) << "call " << call;
    }
    EXPECT_TRUE(first[0] != first[1]);
  });
}

TEST(Scan, ForgetsOldTilesBeforeTheCallNumberComesRoundAgain) {
  Backends backends = hostile_backends();
  for (auto& backend : all_backends()) backends.push_back(std::move(backend));
  for (const auto& backend : backends) {
    if (backend->wave_size == 0) continue;
    const Count tile = backend->wave_size * 32;
    const Mode mode{false, false, 0, 0, backend->wave_size};
    const Scanner scanner = backend->scanner(Element::i32, 6 * tile);
    const std::uint64_t just_before_wrapping = std::uint64_t{0xfffffffe} << 32;
    backend->upload(scanner.counter, &just_before_wrapping, sizeof(std::uint64_t));
    expect_scan(*backend, scanner, known(Element::i32, 6 * tile, 1), mode);
    const Known two_tiles = known(Element::i32, tile + 1);
    for (Count call = 0; call <= scanner.state_words; ++call) {
      expect_scan(*backend, scanner, two_tiles, mode);
    }
    backend->upload(scanner.counter, &just_before_wrapping, sizeof(std::uint64_t));
    expect_scan(*backend, scanner, known(Element::i32, 6 * tile, 2), mode);
  }
}

TEST(Scan, GoesBeyondTwoToThe31Values) {
  const bool asked = std::getenv("DPTAB_LARGE_TESTS") != nullptr;  // NOLINT(concurrency-mt-unsafe)
  bool ran = false;
  for_each_backend([&](const Backend& backend) {
    if (backend.is_checker || (backend.wave_size == 0 && !asked)) return;
    ran = true;
    constexpr Count period = (Count{1} << 22) + 1;
    constexpr Count periods = 513;
    const Known part = known(Element::i32, period);
    const auto memory = backend.allocate(periods * part.x.size());
    for (Count i = 0; i < periods; ++i) {
      backend.upload(memory.get() + i * part.x.size(), part.x.data(), part.x.size());
    }
    const Operand x{memory.get(), 1, 1, periods * period, 0, Element::i32};
    const Array total(backend, Element::i32, {});
    backend.scanner(Element::i32, x.width).run(true, x, x, total, {});

    std::vector<std::uint32_t> within(period + 1);
    std::memcpy(within.data(), part.results.data(), part.results.size());
    std::vector<std::uint32_t> got(period);
    for (const std::uint32_t i : {0, 255, 256, 511, 512}) {
      backend.download(got.data(), memory.get() + i * part.x.size(), part.x.size());
      Count wrong = 0;
      for (Count j = 0; j < period; ++j) wrong += got[j] != i * within[period] + within[j];
      EXPECT_EQ(wrong, 0) << "in period " << i;
    }
    EXPECT_EQ(total.values().front(), static_cast<std::int32_t>(periods * within[period]));
  });
  if (!ran) GTEST_SKIP() << "takes 8.6 GB; set DPTAB_LARGE_TESTS to run it without a GPU";
}

TEST(Scan, RefusesBadArguments) {
  for_each_backend([](const Backend& backend) {
    const Scanner scanner = backend.scanner(Element::i32, 10);
    const Array ten(backend, Element::i32, {10});
    const Array eleven(backend, Element::i32, {11});
    Operand shifted = eleven;
    shifted.data = static_cast<std::int32_t*>(shifted.data) + 1;
    shifted.width = 10;
    Operand start = eleven;
    start.width = 10;
    DPTAB_EXPECT_ERROR(scanner.run(false, ten, eleven, {}, {}), "out must have extents (10)");
    DPTAB_EXPECT_ERROR(scanner.run(false, eleven, eleven, {}, {}), "made for at most 10");
    DPTAB_EXPECT_ERROR(scanner.run(false, start, shifted, {}, {}), "out overlaps x");
    DPTAB_EXPECT_ERROR(scanner.run(true, ten, ten, ten, {}), "total overlaps");
    DPTAB_EXPECT_ERROR(backend.scanner(Element::f32, -1), "max_length must be between");
    if (backend.wave_size == 0) return;
    DPTAB_EXPECT_ERROR(scanner.run(false, ten, ten, {}, {Shape::automatic, 48}), "team_size");
    DPTAB_EXPECT_ERROR(scanner.run(false, ten, ten, {}, {Shape::automatic, 0, 0, 3}),
                       "items_per_thread must be 32");
  });
}

TEST(TeamScan, ScansInRankOrderTwiceOnOneSlot) {
  for_each_backend([](const Backend& backend) {
    if (backend.wave_size == 0) return;
    for (const int team_size : {backend.wave_size, 192, 256}) {
      const Known k = known(Element::affine, 2 * team_size);
      std::vector<Affine> values(k.length);
      std::memcpy(values.data(), k.x.data(), k.x.size());
      std::vector<Affine> expected(6 * k.length);
      for (Count begin = 0; begin < k.length; begin += team_size) {
        for (const int round : {0, 3}) {
          Affine running{1, 0};
          for (Count i = begin; i < begin + team_size; ++i) {
            expected[6 * i + round] = running;
            expected[6 * i + round + 1] = values[i] = running = running + values[i];
          }
          for (Count i = begin; i < begin + team_size; ++i) expected[6 * i + round + 2] = running;
        }
      }
      const Array x(backend, Element::affine, {k.length});
      const Array out(backend, Element::affine, {6 * k.length});
      x.write_bytes(k.x.data());
      backend.team_scan(x, out, team_size);
      EXPECT_TRUE(out.bytes() == bytes_of(expected)) << "team size " << team_size;
    }
  });
}

}  // namespace
}  // namespace dptab::test
