#include "potential/dense/panel_product.hpp"

#include "core/host_vector.hpp"
#include "core/integer_math.hpp"
#include "potential/model/from_core.hpp"

namespace dptab::potential::detail {
namespace {

/// The width of a panel, except the last. With it, 24 of 32 registers hold sums, or 12 of 16.
constexpr int panel_vectors = 3;

template <int Bytes, int Vectors, class Real>
class PanelProduct {
  using Vector = HostVector<Real, Bytes>;
  static constexpr int lanes = Bytes / sizeof(Real);
  static constexpr int width = Vectors * lanes;
#ifdef __aarch64__
  static constexpr int tile_rows = host_tile_rows;
#else
  static constexpr int tile_rows = Bytes == 64 ? host_tile_rows : host_tile_rows / 2;
#endif

 public:
  PanelProduct(const Product<Real>& p, int first_column, const IdleColumns& zero_in_a)
      : p_(p),
        first_column_(first_column),
        panel_(p.b + std::ptrdiff_t{first_column} * p.depth),
        zero_in_a_(zero_in_a) {}

  DPTAB_HOST_INLINE void run() const {
    // The next panel is in a far cache. Each tile fetches a share of it, a line for each step.
    const char* next = reinterpret_cast<const char*>(panel_ + std::ptrdiff_t{width} * p_.depth);
    for (int row = 0; row < p_.rows; row += tile_rows) {
      const int turn = std::min(row / tile_rows, divide_up(Vectors * Bytes, 64) - 1);
      multiply_tile(row, next + std::ptrdiff_t{turn} * 64 * p_.depth);
    }
  }

 private:
  DPTAB_HOST_INLINE void multiply_tile(int first_row, const char* ahead) const {
    const Real* a[tile_rows];
    for (int r = 0; r < tile_rows; ++r)
      a[r] = p_.a + std::ptrdiff_t{std::min(first_row + r, p_.rows - 1)} * p_.depth;
    Vector sums[tile_rows][Vectors] = {};
    for (int gap = 0; gap <= zero_in_a_.count; ++gap) {
      const std::ptrdiff_t end = gap < zero_in_a_.count ? zero_in_a_.begin[gap] : p_.depth;
      for (std::ptrdiff_t k = gap > 0 ? zero_in_a_.end[gap - 1] : 0; k < end; ++k) {
        __builtin_prefetch(ahead + k * 64, 0, 2);
        Vector b[Vectors];
        for (int v = 0; v < Vectors; ++v) b[v] = load_vector<Bytes>(panel_ + k * width + v * lanes);
        for (int r = 0; r < tile_rows; ++r) {
          for (int v = 0; v < Vectors; ++v) sums[r][v] += a[r][k] * b[v];
        }
      }
    }
    Real tile[tile_rows][width];
    for (int r = 0; r < tile_rows; ++r) {
      for (int v = 0; v < Vectors; ++v) store_vector(tile[r] + v * lanes, sums[r][v]);
    }
    for (int r = 0; r < std::min(tile_rows, p_.rows - first_row); ++r)
      put_row(first_row + r, tile[r]);
  }

  DPTAB_HOST_INLINE void put_row(int row, const Real* sums) const {
    Real* c = p_.c + std::ptrdiff_t{row} * p_.columns + first_column_;
    const int count = std::min(width, p_.columns - first_column_);
    int n = 0;
    for (; n + lanes <= count; n += lanes) {
      const Vector sum = load_vector<Bytes>(sums + n);
      store_vector(c + n, p_.add ? sum + load_vector<Bytes>(c + n) : sum);
    }
    for (; n < count; ++n) c[n] = p_.add ? sums[n] + c[n] : sums[n];
  }

  const Product<Real> p_;
  int first_column_;
  const Real* panel_;
  const IdleColumns& zero_in_a_;
};

bool holds(const IdleColumns& idle, int begin, int end) {
  for (int i = 0; i < idle.count; ++i) {
    if (idle.begin[i] <= begin && end <= idle.end[i]) return true;
  }
  return false;
}

}  // namespace

template <class Real>
std::vector<Real> in_panels(const std::vector<double>& matrix, int depth, int vector_bytes) {
  const int columns = static_cast<int>(matrix.size() / depth);
  const int lanes = vector_bytes / static_cast<int>(sizeof(Real));
  std::vector<Real> panels(std::size_t{1} * depth * round_up(columns, lanes));
  for (int first = 0; first < columns; first += panel_vectors * lanes) {
    const int count = std::min(panel_vectors * lanes, columns - first);
    for (std::ptrdiff_t k = 0; k < depth; ++k) {
      std::copy_n(&matrix[k * columns + first], count,
                  &panels[std::ptrdiff_t{first} * depth + k * round_up(count, lanes)]);
    }
  }
  return panels;
}

template <class Real>
void multiply_by_panels(const Product<Real>& product, int vector_bytes,
                        const IdleColumns& zero_in_a, const IdleColumns& unread_in_c) {
  with_vectors_of(vector_bytes, [&](auto bytes) {
    constexpr int size = decltype(bytes)::value;
    constexpr int lanes = size / sizeof(Real);
    for (int first = 0; first < product.columns; first += panel_vectors * lanes) {
      const int count = std::min(panel_vectors * lanes, product.columns - first);
      if (holds(unread_in_c, first, first + count)) continue;
      if (count > 2 * lanes) {
        PanelProduct<size, 3, Real>(product, first, zero_in_a).run();
      } else if (count > lanes) {
        PanelProduct<size, 2, Real>(product, first, zero_in_a).run();
      } else {
        PanelProduct<size, 1, Real>(product, first, zero_in_a).run();
      }
    }
  });
}

template decltype(in_panels<float>) in_panels<float>;
template decltype(in_panels<double>) in_panels<double>;
template decltype(multiply_by_panels<float>) multiply_by_panels<float>;
template decltype(multiply_by_panels<double>) multiply_by_panels<double>;

}  // namespace dptab::potential::detail
